// `pi-gemini deep-research`: starts a job at Google, and waits for its report.

import { Option } from "commander";
import { messagesOf } from "../../core/warning.ts";
import { UsageError } from "../../features/admin/words.ts";
import { deepResearchTool } from "../../features/deep-research/definition.ts";
import type { JobSummary } from "../../features/deep-research/describe.ts";
import { jobIn, waitForJob } from "../../features/deep-research/wait.ts";
import type { ToolResult } from "../../toolbox/envelope.ts";
import type { ToolCommand } from "./command.ts";
import { FRESH } from "./options.ts";

export const deepResearch: ToolCommand = {
  name: "deep-research",
  summary: "Have Google's agent write a long cited report, for some dollars. Alone, list the jobs",
  usage: "[question]",
  examples: ['"How do embedded databases lock?" > report.md', "--id 3f9a1c2e", "--cancel 3f9a1c2e", ""],
  options: [
    new Option("--id <id>", "Wait for this job's report"),
    new Option("--cancel <id>", "Cancel this job"),
    new Option("--no-wait", "Print how the job stands, and leave it running"),
    FRESH,
  ],
  async run({ words, options, signal, display }, use) {
    const { id, cancel, wait, fresh: bypassCache } = options;
    const query = words.length > 0 ? words.join(" ") : undefined;
    const named = [query, id, cancel].filter((given) => given !== undefined);
    if (named.length > 1) throw new UsageError("Give one of a question, --id and --cancel.");
    if (named.includes("")) throw new UsageError("The question or the id is empty. Is a variable not set?");
    const first = await use(deepResearchTool, {
      query,
      id: id ?? cancel,
      cancel: cancel ? true : undefined,
      bypassCache,
    });
    const job = runningJobIn(first);
    if (!job) return first;
    for (const note of messagesOf({ notes: first.details.notes })) display.note(`Note: ${note}`);
    if (!wait || cancel) return first;

    display.note(`Job ${job.id} runs at Google, and Ctrl+C does not stop it.\n${howToFetch(job)}\n`);
    return waitForJob(first, {
      check: () => use(deepResearchTool, { id: job.id }),
      onProgress: (progress) => display.progress(`Researching${progress ? ` (${progress})` : ""}`),
      signal,
    });
  },
  // The tool's own words for a running job are meant for a model.
  async formatted(result, { json }) {
    const job = json ? undefined : runningJobIn(result);
    return job && `Job ${job.id} is running${job.progress ? ` (${job.progress})` : ""}.\n${howToFetch(job)}`;
  },
};

const howToFetch = ({ id }: JobSummary): string => `For its report later, run pi-gemini deep-research --id ${id}`;

function runningJobIn({ details }: ToolResult): JobSummary | undefined {
  const job = jobIn(details);
  return job?.state === "running" ? job : undefined;
}
