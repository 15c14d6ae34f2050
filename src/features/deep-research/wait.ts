// For a host that stays with a job until it ends. It goes through the tool, as any caller does.
import { setTimeout as sleep } from "node:timers/promises";
import type { ToolResult } from "../../toolbox/envelope.ts";
import type { JobSummary } from "./describe.ts";

const FIRST_WAIT_MS = 1000;
const LONGEST_WAIT_MS = 15_000;

interface Waiter {
  /** Calls the tool with the job's id. */
  check(): Promise<ToolResult>;
  onProgress(progress: string | undefined): void;
  signal: AbortSignal;
  /** The wait must not keep the host from exiting. */
  isInBackground?: boolean;
}

export const jobIn = (details: unknown): JobSummary | undefined =>
  (details as { data?: { job?: JobSummary } } | undefined)?.data?.job;

/** Resolves to the first result, from `latest` on, in which the job has ended or cannot be reached. */
export async function waitForJob(latest: ToolResult, waiter: Waiter): Promise<ToolResult> {
  const { check, onProgress, signal, isInBackground } = waiter;
  let result = latest;
  for (let waitMs = FIRST_WAIT_MS; ; waitMs = Math.min(waitMs * 2, LONGEST_WAIT_MS)) {
    const job = jobIn(result.details);
    if (job?.state !== "running" && !result.details.error?.retryable) return result;
    onProgress(job ? job.progress : "waiting to reach Google");
    await sleep(waitMs, undefined, { signal, ref: !isInBackground });
    result = await check();
  }
}
