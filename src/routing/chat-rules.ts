import type { Failure } from "../core/failure.ts";
import { formatDuration } from "../core/text.ts";
import type { Runtime } from "../runtime/runtime.ts";
import type { AccountOrder } from "./account-order.ts";
import type { RetryRules } from "./loop.ts";

const MAX_RESTARTS = 2;

/** What a chat's host gives its retries. */
export interface RetryHost {
  backoffMs(): number;
  say(text: string, level: "info" | "warning"): void;
  /** Sets or clears the message beside the spinner. */
  working(text?: string): void;
}

interface ChatTurnRules extends Pick<RetryRules, "mustHandOver"> {
  /** What a restart is called, such as "Restarting Gemini CLI". */
  restarting: string;
  mayResend(failure: Failure): boolean;
}

/** How a chat turn tries again, in every mode. */
export function chatRetryRules(
  { settings }: Runtime,
  host: RetryHost,
  accounts: AccountOrder,
  { restarting, mayResend, mustHandOver }: ChatTurnRules,
): RetryRules {
  return {
    payers: accounts,
    mustHandOver,
    budgetFor(failure) {
      const { failoverRetries: retries, failoverCodes: codes } = settings.current;
      return mayResend(failure) ? { restarts: MAX_RESTARTS, retries, codes, baseDelayMs: host.backoffMs() } : undefined;
    },
    onRetry(retry, failure, restarts) {
      const cause = failure.cause ?? failure.message;
      switch (retry.action) {
        case "wait":
          return host.working(`Retrying in ${formatDuration(retry.delayMs)}: ${cause.replace(/\.$/, "")}`);
        case "restart":
          return host.say(`${cause} ${restarting} (${restarts + 1} of ${MAX_RESTARTS}).`, "warning");
        case "next-route":
          return host.say(accounts.leavingNotice(failure), "warning");
      }
    },
  };
}
