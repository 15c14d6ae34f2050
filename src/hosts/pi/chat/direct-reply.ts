// Answers one of Pi's calls on one account, with retries. No tool runs during a call, so sending it again repeats nothing.
import { setTimeout as sleep } from "node:timers/promises";
import type { Failure } from "../../../core/failure.ts";
import { clip, formatDuration } from "../../../core/text.ts";
import type { AccountOrder } from "../../../routing/account-order.ts";
import { type Decision, decide } from "../../../routing/recovery.ts";
import { EMPTY_STOP, hasAnswer } from "../continuation.ts";
import type { Host } from "../host.ts";
import { type Api, type AssistantMessage, createAssistantMessageDiagnostic, type Model } from "../sdk.ts";
import { toPiUsage } from "./billing.ts";
import { attemptDirect, type DirectStep } from "./direct-attempt.ts";
import { directContext } from "./direct-context.ts";
import { wordForPi } from "./wording.ts";

const MAX_RESENDS = 2;

const NO_ANSWER: Failure = { kind: "empty", message: "Gemini stopped without an answer. Try again." };

/** Resolves to nothing if the turn has moved on to the next of `accounts`. */
export async function replyDirectly(step: DirectStep, accounts: AccountOrder): Promise<AssistantMessage | undefined> {
  const { host, call, isChat, shared } = step;
  const messages = isChat ? await directContext(host, call.context.messages) : call.context.messages;
  const tries = { restarts: 0, retries: 0 };
  while (true) {
    const { message, failure } = await attemptDirect(step, accounts.current, messages);
    if (!failure) {
      accounts.succeeded();
      shared.onOutcome(call.agent.provider);
      if (message.stopReason !== "stop" || hasAnswer(message)) return message;
      // The hook that asks again after an empty reply does not run for a side call.
      return isChat ? { ...message, rawStopReason: EMPTY_STOP } : failedReply(host, call.model, NO_ANSWER, message);
    }

    const decision = decideDirect(host, failure, { ...tries, hasNextRoute: accounts.hasNext });
    const cause = failure.cause ?? failure.message;
    host.runtime.trace("recovery", { failure: failure.kind, status: failure.status, action: decision.action });
    switch (decision.action) {
      case "wait":
        tries.retries++;
        await waitAndShow(step, decision.delayMs, cause);
        break;
      case "restart":
        host.say(`${cause} Sending the request again (${++tries.restarts} of ${MAX_RESENDS}).`, "warning");
        break;
      case "next-route":
        host.say(accounts.leavingNotice(failure), "warning");
        accounts.failed(failure);
        accounts.moveOn();
        return undefined;
      case "stop":
        accounts.failed(failure);
        shared.onOutcome(call.agent.provider, failure);
        return failedReply(host, call.model, accounts.explain(failure), message);
    }
  }
}

function decideDirect(
  host: Host,
  failure: Failure,
  progress: { restarts: number; retries: number; hasNextRoute: boolean },
): Decision {
  // There is no session to rebuild: the history is Pi's own, and only Pi can compact it.
  if (failure.kind === "overflow" || failure.kind === "corrupt-history") return { action: "stop" };
  const { failoverRetries: retries, failoverCodes: codes } = host.runtime.settings.current;
  const budget = { restarts: MAX_RESENDS, retries, codes, baseDelayMs: host.backoffMs() };
  return decide(failure, { ...progress, outcomeUnknown: false }, budget);
}

/** Esc ends the wait early, and the next attempt reports it. */
async function waitAndShow({ host, call, isChat }: DirectStep, delayMs: number, cause: string): Promise<void> {
  const show = (text?: string): unknown => isChat && host.context()?.ui.setWorkingMessage(text);
  show(`${clip(`Retrying in ${formatDuration(delayMs)}: ${cause.replace(/\.$/, "")}`, 120)}…`);
  await sleep(delayMs, undefined, { signal: call.options.signal }).catch(() => {});
  show();
}

/** Keeps any partial text. What has run is in Pi's transcript, so Pi may safely compact and go on after an overflow. */
export function failedReply(
  host: Host,
  model: Model<Api>,
  failure: Failure,
  partial?: AssistantMessage,
): AssistantMessage {
  const { api, provider, id } = model;
  const usage = toPiUsage(host, model, []);
  return {
    ...(partial ?? { role: "assistant", content: [], api, provider, model: id, usage, timestamp: Date.now() }),
    stopReason: failure.kind === "cancelled" ? "aborted" : "error",
    errorMessage: wordForPi(failure, false),
    diagnostics: [createAssistantMessageDiagnostic(failure.kind, clip(failure.raw ?? failure.message, 4000))],
  };
}
