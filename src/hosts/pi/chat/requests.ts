// Turns Pi's calls of a provider into requests for a conversation.

import type { AgentDefinition } from "../../../backends/agent.ts";
import type { Limits } from "../../../core/limits.ts";
import { modelIdFor } from "../../../features/chat/models.ts";
import type { Handover } from "../../../features/chat/turns.ts";
import type { ChatRequest } from "../../../sessions/request.ts";
import type { Host } from "../host.ts";
import type { Api, AssistantMessageEventStream, Model, SimpleStreamOptions, TranscriptContext } from "../sdk.ts";
import { billingFor } from "./billing.ts";
import { activeTools, instructionsFor, nativeModeTools, type Skill } from "./system-prompt.ts";
import { cardsByMessage, toMessages } from "./transcript.ts";
import type { TypedWords } from "./typed-words.ts";

/** One call of a provider's `streamSimple`. */
export interface ProviderCall {
  agent: AgentDefinition;
  model: Model<Api>;
  context: TranscriptContext;
  options: SimpleStreamOptions;
  stream: AssistantMessageEventStream;
  handover?: Handover;
  /** Set for the user's chat, whose context has already been held to them. */
  limits?: Limits;
}

/** What a chat request needs beyond Pi's call. */
export interface ChatState {
  skills: Skill[];
  typed: TypedWords;
  isBridged: boolean;
}

const EVERYTHING = { appendSystemPrompt: true, appendAgents: true, appendTools: true };

/** A summary has the session's id too, and so may another extension's call, but only Pi's own loop brings its request hook. */
export function isUserChat(host: Host, { options }: ProviderCall): boolean {
  const isThisSession =
    options.sessionId !== undefined && options.sessionId === host.context()?.sessionManager.getSessionId();
  return isThisSession && options.cacheRetention !== "none" && options.onPayload !== undefined;
}

/** The call as it stands, untouched by the chat's settings. */
export function plainRequest(host: Host, { agent, model, context, options, handover }: ProviderCall): ChatRequest {
  return {
    model: { id: modelIdFor(host.runtime, agent, model.id), thinking: options.reasoning },
    contextWindow: model.contextWindow,
    messages: toMessages(context.messages),
    signal: options.signal,
    billing: billingFor(host, model),
    ...handover,
    instructions: () => instructionsFor(context.messages, "pi", EVERYTHING),
    tools: () => activeTools(context.messages),
    cards: () => new Map(),
    typed: [],
  };
}

export function chatRequest(host: Host, call: ProviderCall, { skills, typed, isBridged }: ChatState): ChatRequest {
  const request = plainRequest(host, call);
  const { messages } = call.context;
  const settings = host.runtime.settings.current;
  const replies = messages.filter((message) => message.role === "assistant");
  return {
    ...request,
    instructions: (mode) => instructionsFor(messages, mode, settings, !isBridged),
    tools(mode) {
      if (mode === "pi") return activeTools(messages);
      return isBridged ? nativeModeTools(host, messages, skills, call.limits) : [];
    },
    cards() {
      const ctx = host.context();
      return ctx ? cardsByMessage(ctx, request.messages) : new Map();
    },
    lastSessionId: replies.findLast(({ provider, responseId }) => provider === call.agent.provider && responseId)
      ?.responseId,
    typed: typed.take(request.messages),
  };
}
