import type { Failure, FailureKind } from "../../core/failure.ts";
import { AccountOrder } from "../../routing/account-order.ts";
import { chatRetryRules } from "../../routing/chat-rules.ts";
import { recover } from "../../routing/loop.ts";
import type { ChatDeps, ChatRequest, SharedFailover } from "../request.ts";
import type { RetryAction, TurnProgress } from "./progress.ts";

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

/** Takes each failure of an agent's turn through the loop's last step. */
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
    const { interruptedCalls, restarts, retries } = progress;
    const outcomeUnknown = interruptedCalls.length > 0;
    const dropsAdvice = outcomeUnknown && FIXED_BY_RESENDING.includes(failure.kind);
    const last = dropsAdvice ? { ...failure, message: failure.cause ?? failure.message } : failure;
    const rules = chatRetryRules(runtime, host, this.accounts, {
      restarting: `Restarting ${backend.label}`,
      mayResend: () => mayResend,
      mustHandOver: () => this.#shared?.isDirect(this.accounts.current) ?? false,
    });
    const decision = recover(runtime, rules, last, { outcomeUnknown, restarts, retries });
    if (decision.action !== "stop") return { delayMs: 0, ...decision };
    return { ...decision, failure: this.#explain(last, progress) };
  }

  /** Where a call's outcome is unknown, the user gets the list of what ran in place of advice to try again. */
  #explain(last: Failure, { finishedCalls, interruptedCalls }: TurnProgress): Failure {
    const explained = this.accounts.explain(last);
    if (interruptedCalls.length === 0) return explained;
    const lines = [
      `${explained.message} Nothing was sent again. Check what took effect, then say how to go on.`,
      ...finishedCalls.map((title) => `  ran: ${title}`),
      ...interruptedCalls.map((title) => `  outcome unknown: ${title}`),
    ];
    return { ...explained, message: lines.join("\n") };
  }
}
