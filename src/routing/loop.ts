// The one way to a model, for chat, the tools and Deep Research: choose a payer, reserve, send, settle, decide.
// An agent's chat turn is driven by events, so it takes the same steps itself, through `Meter` and `recover`.
import { setTimeout as sleep } from "node:timers/promises";
import type { Charge } from "../core/account.ts";
import { CANCELLED, type Failure } from "../core/failure.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { type Billing, Meter, type Used } from "./meter.ts";
import { type Budget, type Decision, decide, type Progress } from "./recovery.ts";

/** The accounts or routes that a piece of work may use, in order. */
export interface PayerOrder {
  hasNextAfter(failure: Failure): boolean;
  succeeded(): void;
  /** Gives up on the current one. */
  failed(failure: Failure): void;
  moveOn(): void;
}

/** For work that never moves to another payer. */
export const onlyPayer = (failed: PayerOrder["failed"]): PayerOrder => ({
  hasNextAfter: () => false,
  succeeded() {},
  failed,
  moveOn() {},
});

export type Retry = Exclude<Decision, { action: "stop" }>;

/** What a piece of work allows after a failure. */
export interface RetryRules {
  payers: PayerOrder;
  /** Absent where this failure ends the work, whatever else could be tried. */
  budgetFor(failure: Failure): Budget | undefined;
  /** Tells the user. `restarts` counts the earlier ones. */
  onRetry?(retry: Retry, failure: Failure, restarts: number): void;
  /** Whether the payer that has just become current needs another kind of work, which the caller will then start. */
  mustHandOver?(): boolean;
}

/** A failure may come with a value, such as the text that arrived before it. */
export type AttemptOutcome<T> = { value: T; failure?: undefined } | { value?: T; failure: Failure };

/** One request to the current payer, not yet sent. */
export interface PreparedAttempt<T> {
  expected: Charge;
  /** Never rejects. An agent's further model calls are reserved on `meter`. */
  send(meter: Meter): Promise<AttemptOutcome<T> & { used: Used }>;
}

export interface Work<T> extends RetryRules {
  billing: Billing;
  signal?: AbortSignal;
  /** Readies a request to the current payer, or says why it may be sent nothing. It may ask the user. */
  prepare(): Promise<PreparedAttempt<T> | Failure>;
  /** Hears of every attempt that cost anything, failed ones included. */
  onCharge?(charge: Charge, outcome: AttemptOutcome<T>): void;
}

/** Resolves to the last attempt's outcome. */
export async function runAttempts<T>(runtime: Runtime, work: Work<T>): Promise<AttemptOutcome<T>> {
  const progress = { outcomeUnknown: false, restarts: 0, retries: 0 };
  for (;;) {
    const outcome = await attempt(runtime, work);
    if (!outcome.failure) {
      work.payers.succeeded();
      return outcome;
    }
    const decision = recover(runtime, work, outcome.failure, progress);
    if (decision.action === "stop") return outcome;
    if (decision.action === "restart") progress.restarts++;
    if (decision.action === "next-route") Object.assign(progress, { restarts: 0, retries: 0 });
    if (decision.action === "wait") {
      progress.retries++;
      // A cancel ends the wait early, and the next attempt reports it.
      await sleep(decision.delayMs, undefined, { signal: work.signal }).catch(() => {});
    }
  }
}

async function attempt<T>(runtime: Runtime, work: Work<T>): Promise<AttemptOutcome<T>> {
  const prepared = work.signal?.aborted ? CANCELLED : await work.prepare();
  if (work.signal?.aborted) return { failure: CANCELLED };
  if ("kind" in prepared) return { failure: prepared };
  const meter = new Meter(runtime, work.billing, prepared.expected);
  const refusal = meter.reserve();
  if (refusal) return { failure: refusal };
  const { used, ...outcome } = await prepared.send(meter);
  const charge = meter.settle(used);
  if (charge) work.onCharge?.(charge, outcome);
  return outcome;
}

/** Decides what follows a failure, says so, and moves to the next payer if that is what follows. */
export function recover(
  runtime: Runtime,
  rules: RetryRules,
  failure: Failure,
  progress: Omit<Progress, "hasNextRoute">,
): Decision {
  const { payers } = rules;
  const budget = rules.budgetFor(failure);
  const decision: Decision = budget
    ? decide(failure, { ...progress, hasNextRoute: payers.hasNextAfter(failure) }, budget)
    : { action: "stop" };
  runtime.trace("recovery", { failure: failure.kind, status: failure.status, action: decision.action });
  if (decision.action !== "stop") rules.onRetry?.(decision, failure, progress.restarts);
  if (decision.action === "wait" || decision.action === "restart") return decision;
  payers.failed(failure);
  if (decision.action === "stop") return decision;
  payers.moveOn();
  return rules.mustHandOver?.() ? { action: "stop" } : decision;
}
