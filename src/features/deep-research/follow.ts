// Asks Google about a running job, and stores its report and its cost once it has ended.
import { AccountHealth } from "../../accounts/health.ts";
import {
  DeepResearchApi,
  hasEnded,
  type Interaction,
  isTaskGone,
  progressOf,
} from "../../backends/api/deep-research.ts";
import { FailureError, failureOf } from "../../core/failure.ts";
import { clip, formatDuration, oneLine, plural } from "../../core/text.ts";
import { ToolError } from "../../core/tool-error.ts";
import { archiveReport } from "../../toolbox/archiving.ts";
import type { Call } from "../../toolbox/call.ts";
import { queryOfJob } from "./describe.ts";
import { currentJob, isOpen, type Job, saveJob, withJobsLocked } from "./jobs.ts";
import { reportOf } from "./report.ts";
import { NAME } from "./schema.ts";
import { settleSpend } from "./spending.ts";

export interface Checked {
  job: Job;
  /** Present while it runs. */
  progress?: string;
}

export async function checkJob(call: Call, known: Job): Promise<Checked> {
  // Whoever is sending a job holds the lock until Google has answered.
  const job = known.state === "unconfirmed" ? await change(call, known, (current) => current) : known;
  const { interactionId: id } = job;
  if (!id || !isOpen(job)) return { job };
  const interaction = await (await apiFor(call, job)).get(id, call.signal).catch((error): Interaction => {
    if (!isTaskGone(failureOf(error))) throw error;
    return { id, status: "failed", errors: [{ message: "Google no longer has the task." }] };
  });
  return hasEnded(interaction)
    ? { job: await finish(call, job, interaction) }
    : { job, progress: progressLine(job, interaction) };
}

/** A job that has already ended keeps its report. */
export async function cancelJob(call: Call, known: Job): Promise<Checked> {
  const { job } = await checkJob(call, known);
  if (!isOpen(job)) return { job };
  if (!job.interactionId) {
    return { job: await change(call, job, (current) => saveJob(call.runtime, { ...current, state: "cancelled" })) };
  }
  const interaction = await (await apiFor(call, job)).cancel(job.interactionId);
  if (hasEnded(interaction)) return { job: await finish(call, job, interaction) };
  return { job, progress: "Google has been asked to cancel it" };
}

/** Applies `update` to the job as it is now, unless another process has ended it. */
const change = ({ runtime }: Call, job: Job, update: (current: Job) => Job | Promise<Job>): Promise<Job> =>
  withJobsLocked(runtime, async () => {
    const current = currentJob(runtime, job.id) ?? { ...job, state: "failed" };
    return isOpen(current) ? update(current) : current;
  });

async function finish(call: Call, job: Job, interaction: Interaction): Promise<Job> {
  const subject = queryOfJob(call, job) ?? `Deep Research job ${job.id}`;
  const { state, report } = await reportOf(call, job, subject, interaction);
  return change(call, job, async (current) => {
    // The report is stored first, so that no later fault can lose it.
    const { stored } = await archiveReport(call, { tool: NAME, subject }, { ...report, answers: [] });
    const ended = saveJob(call.runtime, { ...current, state, responseId: stored?.responseId });
    return saveJob(call.runtime, { ...ended, dollars: settleSpend(call.runtime, ended, interaction) });
  });
}

/** A spending limit does not stand in the way, since asking costs nothing. */
async function apiFor(call: Call, job: Job): Promise<DeepResearchApi> {
  const { account } =
    (await call.apiAccounts()).find(({ account }) => account.credential?.id === job.credentialId) ?? {};
  if (!account?.credential) {
    const message = `Job ${job.id} was started with a key that account ${job.account} no longer has. Only that key can reach it.`;
    throw new ToolError("GEMINI_DEEP_RESEARCH_FAILED", "permission", message);
  }
  const refusal = new AccountHealth(call.runtime).refusalOfFreeCall(account);
  if (refusal) throw new FailureError(refusal);
  return new DeepResearchApi(account.credential, call.runtime.redactor());
}

function progressLine({ startedAt }: Job, interaction: Interaction): string {
  const { searches, thought } = progressOf(interaction);
  const parts = [
    formatDuration(Math.max(1000, Date.now() - startedAt)),
    searches > 0 && plural(searches, "search", "searches"),
    thought && clip(oneLine(thought), 80),
  ];
  return parts.filter(Boolean).join(", ");
}
