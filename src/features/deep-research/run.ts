import { openResult } from "../../archive/results.ts";
import { ArgumentError, queryOf } from "../../core/arguments.ts";
import { formatDollars } from "../../core/prices.ts";
import { clip } from "../../core/text.ts";
import { ToolError } from "../../core/tool-error.ts";
import { projectOf } from "../../runtime/project.ts";
import type { Call, Report } from "../../toolbox/call.ts";
import { listLine, mayHaveStarted, summaryOf } from "./describe.ts";
import { jobsFolder } from "./folder.ts";
import { type Checked, cancelJob, checkJob } from "./follow.ts";
import { isUnsaved, type Job, jobsOf } from "./jobs.ts";
import type { Arguments } from "./schema.ts";
import { startJob } from "./start.ts";

export async function deepResearch(call: Call, args: Arguments): Promise<Report> {
  const { id, cancel } = args;
  if (id) return resultOf(call, await (cancel ? cancelJob : checkJob)(call, jobNamed(call, id.trim().toLowerCase())));
  if (cancel) throw new ArgumentError("id", "is required to cancel a job", { id: "3f9a1c2e", cancel: true });
  if (args.query === undefined) return listing(call);

  const { job, isNew } = await startJob(call, queryOf(args.query), args.bypassCache === true);
  if (isNew) return resultOf(call, { job });
  const result = resultOf(call, await checkJob(call, job));
  const note = `Job ${job.id} was already started for this question, so no other was.`;
  return { ...result, warnings: [note, ...(result.warnings ?? [])] };
}

const jobsHere = ({ runtime, cwd }: Call): Job[] => jobsOf(runtime, projectOf(cwd, runtime.home));

function jobNamed(call: Call, id: string): Job {
  const job = jobsHere(call).find((each) => each.id === id);
  if (job) return job;
  const message = `This project has no Deep Research job "${clip(id, 80)}". With no arguments, its jobs are listed.`;
  throw new ToolError("RESULT_NOT_FOUND", "storage", message);
}

function listing(call: Call): Report {
  const jobs = jobsHere(call).map((job) => summaryOf(call, job));
  return { text: jobs.map(listLine).join("\n") || "This project has no Deep Research jobs.", data: { jobs } };
}

function resultOf(call: Call, { job, progress }: Checked): Report {
  const data = { job: summaryOf(call, job, progress) };
  if (job.state === "unconfirmed") return { text: mayHaveStarted(job), data, needsAttention: true };
  if (job.state === "running") {
    const text =
      `Deep Research job ${job.id} is running${progress ? ` (${progress})` : ""}. It can take many minutes, so do not wait. ` +
      `While Pi is open, the report joins this conversation by itself. Elsewhere, ask again later with {"id":"${job.id}"}.`;
    const warning =
      `Job ${job.id} could not be saved in ${jobsFolder(call.runtime)}. Until it can be, only this process can fetch ` +
      `its report. Google's id for it is ${job.interactionId}.`;
    return { text, data, warnings: isUnsaved(call.runtime, job) ? [warning] : [] };
  }
  const cost = `Job ${job.id} is counted as ${formatDollars(job.dollars)} of spending.`;
  const stored = job.interactionId && openResult(call, job.responseId ?? "");
  if (!stored) return { text: `Job ${job.id} is ${job.state}, and no report of it is stored. ${cost}`, data };
  const { pages: _reply, ...report } = stored;
  const references = [report.references, cost].filter(Boolean).join("\n\n");
  return { ...report, references, data: { ...report.data, ...data }, needsAttention: job.state === "failed" };
}
