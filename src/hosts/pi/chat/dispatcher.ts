import type { AgentDefinition, ChatModes } from "../../../backends/agent.ts";
import { failureOf } from "../../../core/failure.ts";
import { once } from "../../../core/lazy.ts";
import { modelIdFor } from "../../../features/chat/models.ts";
import { ChatTurns } from "../../../features/chat/turns.ts";
import type { Host } from "../host.ts";
import { type AssistantMessage, createAssistantMessageEventStream } from "../sdk.ts";
import type { Chats } from "./chats.ts";
import { directCall, failedReply, finishDirect } from "./direct/reply.ts";
import { folderOf, hasLimitedTools, limitedContext, withCallsHeld } from "./limited-call.ts";
import { Relay } from "./relay.ts";
import { isUserChat, type ProviderCall } from "./requests.ts";
import { SharedChat } from "./shared-chat.ts";

/** Takes each of Pi's calls, holds it to the session's limits, and has it answered. */
export class ChatDispatcher {
  /** The chats with agents. A run without a UI that stays direct never loads their code. */
  readonly chats: () => Promise<Chats>;
  readonly #host: Host;
  readonly #shared: SharedChat;
  readonly #modes = new Map<AgentDefinition, Promise<ChatModes> | undefined>();
  readonly #turns: ChatTurns;

  constructor(host: Host, register: (agent: AgentDefinition) => void) {
    this.#host = host;
    this.#shared = new SharedChat(host);
    this.#turns = new ChatTurns(host.runtime);
    this.chats = once(async () => (await import("./hooks.ts")).openChats(host, this.#shared, register));
    host.pi.on("agent_settled", () => this.#turns.endTurn());
  }

  /** `agent` is absent for a provider that is not ours. */
  async modelSelected(agent: AgentDefinition | undefined): Promise<void> {
    await this.#host.runtime.settings.migrate();
    const ctx = this.#host.context();
    if (!ctx?.hasUI) {
      await this.#host.refreshKeys();
      const modes = agent && (await this.#modesOf(agent));
      const first = modes?.accounts()[0];
      // There is neither a status line to fill nor a program to start.
      if (!agent || (first && modes.choose(first, ctx?.model?.id).mode === "direct")) return;
    }
    await (await this.chats()).modelSelected();
  }

  /** Every call passes here, from this session or from one that has only borrowed our provider, such as a sub-agent. */
  async answer(call: ProviderCall): Promise<void> {
    const relay = new Relay(call.stream);
    const isChat = isUserChat(this.#host, call);
    const message = await this.#answerWithinLimits(call, relay, isChat).catch((error: unknown) =>
      failedReply(this.#host, call.model, failureOf(error)),
    );
    if (isChat) await this.#shared.limits.afterReply(message, async () => (await this.chats()).stopAgents());
    relay.end(message);
  }

  async #answerWithinLimits(call: ProviderCall, relay: Relay, isChat: boolean): Promise<AssistantMessage> {
    const { messages } = call.context;
    if (!isChat && !hasLimitedTools(messages)) return this.#dispatch(call, relay, false);
    const limits = await (isChat ? this.#shared.limits.current() : this.#shared.limits.forCall(folderOf(messages)));
    const context = { ...call.context, messages: limitedContext(messages, limits, isChat) };
    // Our hook holds this session's own tool calls.
    if (isChat) return this.#dispatch({ ...call, context, limits }, relay, true);
    const message = await this.#dispatch({ ...call, context }, relay, false);
    return withCallsHeld(message, limits, this.#shared.approvals, call.options.signal);
  }

  async #dispatch(call: ProviderCall, relay: Relay, isChat: boolean): Promise<AssistantMessage> {
    const { agent, model } = call;
    const step = { host: this.#host, shared: this.#shared, call, relay, isChat };
    await this.#host.refreshKeys();
    return this.#turns.answer({
      provider: agent.provider,
      model: modelIdFor(this.#host.runtime, agent, model.id),
      isChat,
      modes: await this.#modesOf(agent),
      direct: directCall(step),
      finish: (outcome) => finishDirect(step, outcome),
      throughAgent: async (handover) => {
        const stream = createAssistantMessageEventStream();
        void (await this.chats()).answer({ ...call, stream, handover });
        return relay.forward(stream);
      },
      agentPayer: async () => (await this.chats()).find(agent.provider)?.conversation.payer,
      isUnfinished: ({ stopReason }) => stopReason === "toolUse",
    });
  }

  #modesOf(agent: AgentDefinition): Promise<ChatModes> | undefined {
    if (!this.#modes.has(agent)) this.#modes.set(agent, agent.loadModes?.(this.#host.runtime));
    return this.#modes.get(agent);
  }
}
