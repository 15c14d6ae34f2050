// Asks Google about a running job, and stores its report and its cost once it has ended.

import { setTimeout as sleep } from "node:timers/promises";
import { AccountHealth } from "../../accounts/health.ts";
import { openResult } from "../../archive/results.ts";
import {
  DeepResearchApi,
  hasEnded,
  type Interaction,
  isTaskGone,
  progressOf,
  usageOf,
} from "../../backends/api/deep-research.ts";
import type { Account, Credential } from "../../core/account.ts";
import { FailureError, failureOf } from "../../core/failure.ts";
import { clip, formatDuration, oneLine, plural } from "../../core/text.ts";
import { ToolError } from "../../core/tool-error.ts";
import { archiveReport } from "../../toolbox/archiving.ts";
import type { Call } from "../../toolbox/call.ts";
import { queryOfJob } from "./describe.ts";
import { currentJob, isOpen, type Job, saveJob, withJobsLocked } from "./jobs.ts";
import { reportOf } from "./report.ts";
import { NAME } from "./schema.ts";
import { RESERVED_DOLLARS, settleSpend } from "./spending.ts";

/** Google can report a job's usage some seconds after its end. */
const USAGE_WAITS_MS = [500, 1500, 3000];

export interface Checked {
  job: Job;
  /** Present while it runs. */
  progress?: string;
}

export async function checkJob(call: Call, listed: Job): Promise<Checked> {
  // Whoever is sending a job holds the lock until Google has answered.
  const job = listed.state === "unconfirmed" ? await change(call, listed, (current) => current) : listed;
  const { interactionId: id } = job;
  if (!id || !needsGoogle(call, job)) return { job: await withLateUsage(call, job) };
  const interaction = await fetchTask(call, job, id);
  if (!isOpen(job)) return { job: await restore(call, job, interaction) };
  const known = interaction ?? { id, status: "failed", errors: [{ message: "Google no longer has the task." }] };
  if (!hasEnded(known)) return { job, progress: progressLine(job, known) };
  let ended = await finish(call, job, known);
  for (const waitMs of known.status === "completed" ? USAGE_WAITS_MS : []) {
    if (!awaitsUsage(ended)) break;
    await sleep(waitMs, undefined, { signal: call.signal });
    ended = await withLateUsage(call, ended);
  }
  return { job: ended };
}

const awaitsUsage = (job: Job): boolean => !isOpen(job) && job.dollars === RESERVED_DOLLARS;

/** Replaces the reservation of a job that ended before Google had counted it. If that fails, the reservation stands. */
export async function withLateUsage(call: Call, job: Job): Promise<Job> {
  if (!job.interactionId || !awaitsUsage(job)) return job;
  const interaction = await fetchTask(call, job, job.interactionId).catch(() => undefined);
  if (!interaction || !usageOf(interaction)) return job;
  const { runtime } = call;
  return withJobsLocked(runtime, async () => {
    const current = currentJob(runtime, job.id);
    if (!current || !awaitsUsage(current)) return current ?? job;
    return saveJob(runtime, { ...current, dollars: settleSpend(runtime, current, interaction) });
  });
}

/** A job that has already ended keeps its report. One that cannot be reached is given up, and its reservation stands. */
export async function cancelJob(call: Call, known: Job): Promise<Checked> {
  const isOutOfReach = needsGoogle(call, known) && known.interactionId !== undefined && !(await accountOf(call, known));
  const { job } = isOutOfReach ? { job: known } : await checkJob(call, known);
  if (!isOutOfReach && !isOpen(job)) return { job };
  if (isOutOfReach || !job.interactionId) return { job: await giveUp(call, job) };
  const interaction = await apiFor(call, await requireAccount(call, job)).cancel(job.interactionId);
  if (hasEnded(interaction)) return { job: await finish(call, job, interaction) };
  return { job, progress: "Google has been asked to cancel it" };
}

/** It is still running, or its report was paid for and is not stored, as when the disk would not take it. */
const needsGoogle = (call: Call, job: Job): boolean =>
  isOpen(job) || (job.state !== "cancelled" && !openResult(call, job.responseId ?? ""));

/** Absent only on Google's own word that it has no such task. Any other fault, even a 403 or a relay's 404, may pass. */
async function fetchTask(call: Call, job: Job, id: string): Promise<Interaction | undefined> {
  const account = await requireAccount(call, job);
  return apiFor(call, account)
    .get(id, call.signal)
    .catch((error: unknown) => {
      const { kind, cause, message, ...failure } = failureOf(error);
      if (isTaskGone(failure)) return undefined;
      if (kind === "banned") {
        new AccountHealth(call.runtime).recordBan(account);
        throw error;
      }
      const why = failure.code === "no-model" ? "The endpoint answered 404." : (cause ?? message);
      throw new FailureError({ kind: "transient", message: `${why} Job ${job.id} is kept: ask again later.` });
    });
}

const giveUp = ({ runtime }: Call, job: Job): Promise<Job> =>
  withJobsLocked(runtime, async () => {
    const current = currentJob(runtime, job.id) ?? job;
    // Another process, which still has the key, may have just stored its report.
    if (current.responseId !== job.responseId) return current;
    return saveJob(runtime, {
      ...current,
      state: isOpen(current) ? "cancelled" : current.state,
      interactionId: undefined,
    });
  });

/** Stores the report of a job that has ended and been paid for. */
async function restore(call: Call, job: Job, interaction: Interaction | undefined): Promise<Job> {
  if (!interaction) return giveUp(call, job);
  const { store } = await readReport(call, job, interaction);
  return withJobsLocked(call.runtime, async () => saveJob(call.runtime, { ...job, responseId: await store() }));
}

/** Applies `update` to the job as it is now, unless another process has ended it. */
const change = ({ runtime }: Call, job: Job, update: (current: Job) => Job | Promise<Job>): Promise<Job> =>
  withJobsLocked(runtime, async () => {
    const current = currentJob(runtime, job.id) ?? { ...job, state: "failed" };
    return isOpen(current) ? update(current) : current;
  });

async function finish(call: Call, job: Job, interaction: Interaction): Promise<Job> {
  const { state, store } = await readReport(call, job, interaction);
  return change(call, job, async (current) => {
    // The report is stored first, so that no later fault can lose it.
    const ended = saveJob(call.runtime, { ...current, state, responseId: await store() });
    return saveJob(call.runtime, { ...ended, dollars: settleSpend(call.runtime, ended, interaction) });
  });
}

/** Reading resolves links, which is slow, so it is apart from `store`, which runs under the lock and gives the `responseId`. */
async function readReport(call: Call, job: Job, interaction: Interaction) {
  const subject = queryOfJob(call, job) ?? `Deep Research job ${job.id}`;
  const { state, report } = await reportOf(call, job, subject, interaction);
  const store = async (): Promise<string | undefined> => {
    const { stored } = await archiveReport(call, { tool: NAME, subject }, { ...report, answers: [] });
    return stored?.responseId;
  };
  return { state, store };
}

type AccountWithKey = Account & { credential: Credential };

const accountOf = async (call: Call, job: Job): Promise<AccountWithKey | undefined> =>
  (await call.apiAccounts())
    .map(({ account }) => account)
    .find((account): account is AccountWithKey => account.credential?.id === job.credentialId);

async function requireAccount(call: Call, job: Job): Promise<AccountWithKey> {
  const account = await accountOf(call, job);
  if (account) return account;
  const message =
    `Job ${job.id} was started with a key that account ${job.account} no longer has. Only that key can reach it. ` +
    "To give it up and ask again, cancel it.";
  throw new ToolError("GEMINI_DEEP_RESEARCH_FAILED", "permission", message);
}

/** A spending limit does not stand in the way, since asking costs nothing. */
function apiFor({ runtime }: Call, account: AccountWithKey): DeepResearchApi {
  const refusal = new AccountHealth(runtime).refusalOfFreeCall(account);
  if (refusal) throw new FailureError(refusal);
  return new DeepResearchApi(account.credential, runtime.redactor());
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
