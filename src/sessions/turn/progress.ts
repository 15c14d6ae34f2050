// The part of a turn's state that spans its attempts: what has run, and how often the turn has tried again.
import { type Activity, hasSideEffects } from "../../core/events.ts";
import type { Failure } from "../../core/failure.ts";
import { clip, oneLine } from "../../core/text.ts";
import type { Decision } from "../../routing/recovery.ts";

export interface TurnProgress {
  /** The titles of the latest finished calls that may have had side effects. */
  finishedCalls: readonly string[];
  /** The titles of such calls that were running when the agent was lost, so that their outcome is unknown. */
  interruptedCalls: readonly string[];
  /** How often the process has been replaced. */
  restarts: number;
  /** How often the turn has backed off on this account since a tool last ran. */
  retries: number;
  /** How often the model's context window has overflowed. */
  overflows: number;
  /** Whether the next session must be built from Pi's transcript, and not loaded from the agent's own history. */
  mustRebuild: boolean;
}

export type RetryAction = Exclude<Decision["action"], "stop">;

export const NO_PROGRESS: TurnProgress = {
  finishedCalls: [],
  interruptedCalls: [],
  restarts: 0,
  retries: 0,
  overflows: 0,
  mustRebuild: false,
};

/** An error message lists this many finished calls at most. */
const MAX_FINISHED_CALLS = 10;

export const hadSideEffects = ({ finishedCalls, interruptedCalls }: TurnProgress): boolean =>
  finishedCalls.length + interruptedCalls.length > 0;

/** A bridged call counts as finished from the start, since Pi records its outcome whatever happens to the agent. */
export function afterFinishedCall(progress: TurnProgress, title: string): TurnProgress {
  return { ...progress, retries: 0, finishedCalls: [...progress.finishedCalls, title].slice(-MAX_FINISHED_CALLS) };
}

/** For a call to one of the agent's own tools that has finished, been denied or been interrupted. */
export function afterNativeCall(progress: TurnProgress, activity: Activity): TurnProgress {
  if (activity.status === "denied" || !hasSideEffects(activity)) return { ...progress, retries: 0 };
  const title = clip(oneLine(activity.title), 120);
  if (activity.status !== "unknown") return afterFinishedCall(progress, title);
  return { ...progress, retries: 0, interruptedCalls: [...progress.interruptedCalls, title] };
}

export function afterRetry(progress: TurnProgress, action: RetryAction, failure: Failure): TurnProgress {
  switch (action) {
    case "wait":
      return { ...progress, retries: progress.retries + 1 };
    case "next-route":
      return { ...progress, retries: 0 };
    case "restart": {
      const overflows = progress.overflows + (failure.kind === "overflow" ? 1 : 0);
      // The history may be the cause of a second crash or stall too.
      const mustRebuild = progress.restarts > 0 || (failure.kind !== "crashed" && failure.kind !== "stalled");
      return { ...progress, restarts: progress.restarts + 1, overflows, mustRebuild };
    }
  }
}
