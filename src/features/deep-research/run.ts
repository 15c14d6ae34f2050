import type { Report } from "../../archive/report.ts";
import { openResult } from "../../archive/results.ts";
import { ArgumentError, queryOf, refuseUnused } from "../../core/arguments.ts";
import { formatDollars } from "../../core/prices.ts";
import { clip } from "../../core/text.ts";
import { ToolError } from "../../core/tool-error.ts";
import { gapsOf, notesOf } from "../../core/warning.ts";
import { projectOf } from "../../runtime/project.ts";
import type { Call } from "../../toolbox/call.ts";
import { listLine, mayHaveStarted, summaryOf } from "./describe.ts";
import { jobsFolder } from "./folder.ts";
import { type Checked, cancelJob, checkJob, withLateUsage } from "./follow.ts";
import { isUnsaved, type Job, jobsOf } from "./jobs.ts";
import type { Arguments } from "./schema.ts";
import { startJob } from "./start.ts";

export async function deepResearch(call: Call, args: Arguments): Promise<Report> {
  const { id, cancel } = args;
  if (id) refuseUnused(args, ["query"], "with an id", { id });
  if (id) return resultOf(call, await (cancel ? cancelJob : checkJob)(call, jobNamed(call, id.trim().toLowerCase())));
  if (cancel) throw new ArgumentError("id", "is required to cancel a job", { id: "3f9a1c2e", cancel: true });
  // A reservation that still stands could keep another job from starting.
  await Promise.all(jobsHere(call).map((job) => withLateUsage(call, job)));
  if (args.query === undefined) return listing(call);

  const { job, isNew } = await startJob(call, queryOf(args.query), args.bypassCache === true);
  if (isNew) return resultOf(call, { job });
  const result = resultOf(call, await checkJob(call, job));
  const note = `Job ${job.id} was already started for this question, so no other was.`;
  return { ...result, notes: [...notesOf("reuse", note), ...(result.notes ?? [])] };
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
  return { text: jobs.map(listLine).join("\n") || "This project has no Deep Research jobs.", data: { jobs }, gaps: [] };
}

function resultOf(call: Call, { job, progress }: Checked): Report {
  const data = { job: summaryOf(call, job, progress) };
  if (job.state === "unconfirmed") {
    const text = mayHaveStarted(job);
    return { text, data, gaps: gapsOf("failed", text) };
  }
  if (job.state === "running") {
    const text =
      `Deep Research job ${job.id} is running${progress ? ` (${progress})` : ""}. It can take many minutes, so do not wait. ` +
      `Unless the report joins this conversation by itself, ask again later with {"id":"${job.id}"}.`;
    const warning =
      `Job ${job.id} could not be saved in ${jobsFolder(call.runtime)}. Until it can be, only this process can fetch ` +
      `its report. Google's id for it is ${job.interactionId}.`;
    return { text, data, gaps: [], notes: notesOf("storage", isUnsaved(call.runtime, job) && warning) };
  }
  const cost = `Job ${job.id} is counted as ${formatDollars(job.dollars)} of spending.`;
  const failed = gapsOf("failed", job.state === "failed" && `Job ${job.id} failed.`);
  const stored = job.interactionId && openResult(call, job.responseId ?? "");
  if (!stored)
    return { text: `Job ${job.id} is ${job.state}, and no report of it is stored. ${cost}`, data, gaps: failed };
  const { pages: _reply, ...report } = stored;
  const references = [report.references, cost].filter(Boolean).join("\n\n");
  return {
    ...report,
    references,
    data: { ...report.data, ...data },
    gaps: report.gaps.length > 0 ? report.gaps : failed,
  };
}
