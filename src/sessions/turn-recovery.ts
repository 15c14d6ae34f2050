import type { Failure, FailureKind } from "../core/failure.ts";
import { formatDuration } from "../core/text.ts";
import { AccountOrder } from "../routing/account-order.ts";
import { type Decision, decide } from "../routing/recovery.ts";
import type { ChatDeps, ChatRequest, SharedFailover } from "./request.ts";
import type { RetryAction, TurnProgress } from "./turn-progress.ts";

const MAX_RESTARTS = 2;

/** The advice for these is to send the prompt again, which is unsafe while a call's outcome is unknown. */
const FIXED_BY_RESENDING: FailureKind[] = [
  "rate-limit",
  "transient",
  "stalled",
  "crashed",
  "corrupt-history",
  "session-lost",
];

export type Recovery = { action: RetryAction; delayMs: number } | { action: "stop"; failure: Failure };

const causeOf = ({ cause, message }: Failure): string => cause ?? message;

/** Decides what one turn does about each failure, tells the user, and moves between accounts. */
export class TurnRecovery {
  readonly accounts: AccountOrder;
  readonly #deps: ChatDeps;
  readonly #shared?: SharedFailover;

  constructor(deps: ChatDeps, { model, failover }: Pick<ChatRequest, "model" | "failover">) {
    this.#deps = deps;
    this.#shared = failover;
    this.accounts = failover?.accounts ?? new AccountOrder(deps.runtime, deps.backend, model.id);
  }

  /** `mayResend` is false where only a person may send a prompt. */
  after(failure: Failure, progress: TurnProgress, mayResend: boolean): Recovery {
    const { host, backend, runtime } = this.#deps;
    const decision: Decision = mayResend ? this.#decide(failure, progress) : { action: "stop" };
    runtime.trace("recovery", { failure: failure.kind, status: failure.status, action: decision.action });
    const cause = causeOf(failure);
    switch (decision.action) {
      case "wait":
        host.working(`Retrying in ${formatDuration(decision.delayMs)}: ${cause.replace(/\.$/, "")}`);
        return decision;
      case "restart":
        host.say(`${cause} Restarting ${backend.label} (${progress.restarts + 1} of ${MAX_RESTARTS}).`, "warning");
        return { ...decision, delayMs: 0 };
      case "next-route":
        host.say(this.accounts.leavingNotice(failure), "warning");
        this.accounts.failed(failure);
        this.accounts.moveOn();
        if (this.#shared?.isDirect(this.accounts.current)) return { action: "stop", failure };
        return { ...decision, delayMs: 0 };
      case "stop":
        return { ...decision, failure: this.#giveUp(failure, progress) };
    }
  }

  #decide(failure: Failure, { interruptedCalls, restarts, retries }: TurnProgress): Decision {
    const { host, runtime } = this.#deps;
    const { failoverRetries, failoverCodes } = runtime.settings.current;
    return decide(
      failure,
      { outcomeUnknown: interruptedCalls.length > 0, restarts, retries, hasNextRoute: this.accounts.hasNext },
      { restarts: MAX_RESTARTS, retries: failoverRetries, codes: failoverCodes, baseDelayMs: host.backoffMs() },
    );
  }

  /** Where a call's outcome is unknown, the user gets the list of what ran in place of advice to try again. */
  #giveUp(failure: Failure, { finishedCalls, interruptedCalls }: TurnProgress): Failure {
    const isOutcomeUnknown = interruptedCalls.length > 0;
    const dropsAdvice = isOutcomeUnknown && FIXED_BY_RESENDING.includes(failure.kind);
    const last = dropsAdvice ? { ...failure, message: causeOf(failure) } : failure;
    this.accounts.failed(last);
    const explained = this.accounts.explain(last);
    if (!isOutcomeUnknown) return explained;
    const lines = [
      `${explained.message} Nothing was sent again. Check what took effect, then say how to go on.`,
      ...finishedCalls.map((title) => `  ran: ${title}`),
      ...interruptedCalls.map((title) => `  outcome unknown: ${title}`),
    ];
    return { ...explained, message: lines.join("\n") };
  }
}
