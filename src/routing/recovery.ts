import type { Failure } from "../core/failure.ts";

/** What the work has done and used so far. */
export interface Progress {
  /** A call with side effects was running when the agent was lost. */
  outcomeUnknown: boolean;
  restarts: number;
  /** Waits on the current route. */
  retries: number;
  hasNextRoute: boolean;
}

export interface Budget {
  restarts: number;
  /** Waits for a status in `codes`. Any other passing fault gets at most two. */
  retries: number;
  codes: readonly number[];
  baseDelayMs: number;
  /** No wait lasts, and no restart begins, past this much time. */
  leftMs?: number;
}

export type Decision =
  { action: "stop" } | { action: "wait"; delayMs: number } | { action: "restart" } | { action: "next-route" };

const MAX_BACKOFF_MS = 60_000;

/** What to do about a failure, for chat and tools alike. A retry always starts from the record of what has already run. */
export function decide(failure: Failure, progress: Progress, budget: Budget): Decision {
  if (progress.outcomeUnknown) return { action: "stop" };
  const moveOn: Decision = { action: progress.hasNextRoute ? "next-route" : "stop" };
  const { leftMs = Number.POSITIVE_INFINITY } = budget;
  switch (failure.kind) {
    case "rate-limit":
    case "transient": {
      const isListed = budget.codes.includes(failure.status ?? 0);
      const allowed = isListed ? budget.retries : progress.hasNextRoute ? 0 : Math.min(2, budget.retries);
      const backoffMs = Math.min(budget.baseDelayMs * 2 ** progress.retries, MAX_BACKOFF_MS);
      const delayMs = Math.max(failure.resetMs ?? 0, backoffMs);
      return progress.retries < allowed && delayMs < leftMs ? { action: "wait", delayMs } : moveOn;
    }
    case "stalled":
    case "crashed":
    case "corrupt-history":
    case "session-lost":
    case "overflow":
      return progress.restarts < budget.restarts && leftMs > 0 ? { action: "restart" } : moveOn;
    case "quota":
    case "auth":
    case "missing":
    case "too-old":
    case "unfit":
    case "unresponsive":
    case "empty":
      return moveOn;
    case "refused":
    case "banned":
    case "invalid":
    case "cancelled":
      return { action: "stop" };
  }
}

/** Whether the work ends here even with routes to spare. */
export function isFinal(failure: Failure): boolean {
  const fresh = { outcomeUnknown: false, restarts: 0, retries: 0, hasNextRoute: true };
  return decide(failure, fresh, { restarts: 0, retries: 0, codes: [], baseDelayMs: 0 }).action === "stop";
}
