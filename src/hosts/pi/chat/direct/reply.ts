// Translates one of Pi's calls for a direct reply, and the reply back into Pi's message.
import type { Charge } from "../../../../core/account.ts";
import { CANCELLED, type Failure } from "../../../../core/failure.ts";
import { once } from "../../../../core/lazy.ts";
import { clip } from "../../../../core/text.ts";
import { costNotices } from "../../../../features/chat/billing.ts";
import type { DirectCall, DirectReply, DirectRequest } from "../../../../features/chat/direct.ts";
import type { AttemptOutcome } from "../../../../routing/loop.ts";
import type { Host } from "../../host.ts";
import {
  type Api,
  type AssistantMessage,
  createAssistantMessageDiagnostic,
  type Message,
  type Model,
} from "../../sdk.ts";
import { addToSessionTotal, billingFor, toPiUsage } from "../billing.ts";
import { EMPTY_STOP, hasAnswer } from "../continuation.ts";
import { tokensInMessages } from "../message-size.ts";
import type { Relay } from "../relay.ts";
import type { ProviderCall } from "../requests.ts";
import type { SharedChat } from "../shared-chat.ts";
import { wordForPi } from "../wording.ts";
import { DirectClient } from "./client.ts";
import { directContext } from "./context.ts";

export interface DirectStep {
  host: Host;
  shared: SharedChat;
  call: ProviderCall;
  relay: Relay;
  isChat: boolean;
}

const NO_ANSWER: Failure = { kind: "empty", message: "Gemini stopped without an answer. Try again." };

export function directCall(step: DirectStep): DirectCall<AssistantMessage> {
  const { host, call, isChat } = step;
  const messages = once(async () => (isChat ? directContext(host, call.context.messages) : call.context.messages));
  let shown: string | undefined;
  return {
    model: call.model.id,
    signal: call.options.signal,
    billing: billingFor(host, call.model),
    isWatched: isChat && host.context()?.mode === "tui",
    backoffMs: host.backoffMs,
    say: host.say,
    askAboutEndpoint: host.askAboutEndpoint,
    working(text) {
      if (isChat && text !== shown) host.context()?.ui.setWorkingMessage(text && `${clip(text, 120)}…`);
      shown = text;
    },
    async size() {
      const all = await messages();
      return { messages: all.length, tokens: tokensInMessages(all) };
    },
    send: async (request) => send(step, await messages(), request),
    onCharge: (charge, outcome) => showCharge(step, charge, outcome),
  };
}

async function send(
  { host, call, relay }: DirectStep,
  messages: Message[],
  { account, model, signal, onProgress }: DirectRequest,
): Promise<DirectReply<AssistantMessage>> {
  const redactor = host.runtime.redactor();
  const client = new DirectClient(host.runtime, call, account, model);
  const message = await relay.forward(client.stream(messages, signal), (type) => onProgress(type === "text_delta"));
  const failure = message.stopReason === "aborted" ? CANCELLED : client.failureOf(message, messages);
  const used = client.exchange.used(message, model, failure);
  // A call's arguments stay as they are, or the tool would write a mask into the user's file.
  const content = message.content.map((block) => (block.type === "toolCall" ? block : redactor.data(block)));
  // In this provider's messages, `responseId` names an agent's session.
  const value = { ...message, content, model: call.model.id, responseId: undefined };
  return { value, failure, used, toolCalls: content.filter(({ type }) => type === "toolCall").length };
}

/** A failed attempt may be replaced by another, so its tokens go to Pi's total apart from the message. */
function showCharge(
  { host, shared, call: { model } }: DirectStep,
  { usage, payer, model: answered }: Charge,
  { value: message, failure }: AttemptOutcome<AssistantMessage>,
): void {
  const counted = usage.filter(({ estimated }) => !estimated);
  const isCarried = !failure && counted.length > 0;
  if (!isCarried) addToSessionTotal(host, model, usage, payer);
  shared.sayOnce(costNotices(host.runtime, model.id, counted, payer));
  if (!message) return;
  const priced = toPiUsage(host, model, isCarried ? usage : [], payer);
  message.usage = isCarried ? { ...message.usage, cost: priced.cost } : priced;
  if (answered !== model.id) message.responseModel = answered;
}

export function finishDirect(
  { host, shared, call, isChat }: DirectStep,
  { value: message, failure }: AttemptOutcome<AssistantMessage>,
): AssistantMessage {
  shared.onOutcome(call.agent.provider, failure);
  if (failure) return failedReply(host, call.model, failure, message);
  if (message.stopReason !== "stop" || hasAnswer(message)) return message;
  // The hook that asks again after an empty reply does not run for a side call.
  return isChat ? { ...message, rawStopReason: EMPTY_STOP } : failedReply(host, call.model, NO_ANSWER, message);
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
