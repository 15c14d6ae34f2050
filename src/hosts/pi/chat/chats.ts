import type { Agent, AgentDefinition } from "../../../backends/agent.ts";
import { failureOf } from "../../../core/failure.ts";
import { DEFAULT_MODEL } from "../../../core/models.ts";
import { costNotices } from "../../../features/chat/billing.ts";
import { discoverIfStale, modelIdFor } from "../../../features/chat/models.ts";
import { SideCalls } from "../../../features/chat/side-calls.ts";
import { AgyOverview } from "../antigravity/overview.ts";
import type { Host } from "../host.ts";
import { SessionStatus } from "../session/status.ts";
import { AgentChat } from "./agent-chat.ts";
import type { ChatUi } from "./chat-host.ts";
import { PiReply } from "./reply.ts";
import { chatRequest, isUserChat, type ProviderCall, plainRequest } from "./requests.ts";
import type { SharedChat } from "./shared-chat.ts";
import { StatusLine } from "./status-line.ts";
import { TypedWords } from "./typed-words.ts";

/** A Pi session's conversations: the user's own with each agent, and any side calls under way. */
export class Chats {
  readonly all: AgentChat[];
  readonly statusLine: StatusLine;
  readonly sessionStatus: SessionStatus;
  readonly agyOverview: AgyOverview;
  readonly typed = new TypedWords();
  readonly #shared: SharedChat;
  readonly #host: Host;
  readonly #sideCalls = new SideCalls();
  /** The latest reply in the user's chat. */
  #reply?: PiReply;

  constructor(host: Host, agents: Agent[], shared: SharedChat, register: (agent: AgentDefinition) => void) {
    const { dialogs, approvals, limits } = shared;
    this.#shared = shared;
    this.#host = host;
    this.statusLine = new StatusLine(host, agents);
    this.sessionStatus = new SessionStatus(host, agents, limits);
    shared.onOutcome = (provider, failure) => this.statusLine.recordOutcome(provider, failure);
    const ui: ChatUi = {
      dialogs,
      approvals,
      limits,
      onRunning: () => this.agyOverview.showHintsBetweenTurns(),
      beforeCard: (card) => this.#reply?.beforeCard(card),
      sendTyped: async (provider, words) => {
        this.typed.recordAnswer(words);
        await this.find(provider)?.followDenialWith(words);
      },
    };
    this.all = agents.map((agent) => new AgentChat(host, agent, ui, register));
    this.agyOverview = new AgyOverview(host, this.all);
  }

  /** Absent for a provider that is not ours. */
  find(provider: string | undefined): AgentChat | undefined {
    return this.all.find((chat) => chat.provider === provider);
  }

  async answer(call: ProviderCall): Promise<void> {
    const { agent, model, stream } = call;
    const host = this.#host;
    const chat = this.find(agent.provider) as AgentChat;
    const isChat = isUserChat(host, call);
    const reply = new PiReply(host, model, stream, {
      isChat,
      // The hook that asks again after an empty reply does not run for a side call.
      mayBeEmpty: isChat && !agent.retriesEmptyReplies,
      onEnd: (failure) => this.statusLine.recordOutcome(agent.provider, failure),
      onCharge: (calls, payer) => this.#shared.sayOnce(costNotices(host.runtime, model.id, calls, payer)),
    });
    if (isChat) this.#reply = reply;
    try {
      if (!isChat) return await this.#sideCalls.answer(chat.sideCallDeps, plainRequest(host, call), reply);
      const state = { skills: this.#shared.skills, typed: this.typed, isBridged: chat.backend.usesBridge?.() ?? true };
      chat.conversation.answer(chatRequest(host, call, state), reply);
    } catch (error) {
      reply.end({ type: "failed", failure: failureOf(error), hadSideEffects: true });
    }
  }

  /** Starts the selected model's program, so that the first prompt does not wait for it. */
  async modelSelected(): Promise<void> {
    await this.#host.refreshKeys();
    this.sessionStatus.update();
    await this.statusLine.update();
    const model = this.#host.context()?.model;
    const chat = this.find(model?.provider);
    if (!model || !chat?.mayPrewarm || chat.conversation.turn) return;
    // The first prompt tries again, and reports what is wrong.
    chat.conversation
      .warm(modelIdFor(this.#host.runtime, chat.agent.definition, model.id))
      .catch((error: unknown) => this.statusLine.recordOutcome(chat.provider, failureOf(error)));
  }

  /** Starts an agent that lists its models only then, if the list is stale. */
  async refreshModels(provider: string): Promise<void> {
    const chat = this.find(provider);
    if (!chat?.backend.listsModelsAtStart || !chat.mayPrewarm) return;
    await discoverIfStale(this.#host.runtime, chat.agent.definition, () => this.discoverModels(chat));
  }

  /** The chat's own process serves if it is about to be needed, and otherwise a spare one. */
  async discoverModels(chat: AgentChat): Promise<void> {
    const isSelected = this.#host.context()?.model?.provider === chat.provider;
    const canUseOwn = isSelected && chat.mayPrewarm && !chat.conversation.agentProcess;
    const spare = canUseOwn ? undefined : this.#sideCalls.start(chat.sideCallDeps);
    await (spare ?? chat.conversation).warm(DEFAULT_MODEL).finally(() => spare?.close());
  }

  /** Ends the programs of the user's chats. The next prompt starts one again. */
  async stopAgents(): Promise<void> {
    await Promise.all(this.all.map(({ conversation }) => conversation.close()));
  }

  /** Leaves nothing that was started or approved under the session's former controls. */
  async restart(): Promise<void> {
    this.#shared.approvals.forgetApprovals();
    await this.stopAgents();
    await this.modelSelected();
  }

  async close(): Promise<void> {
    await Promise.all([this.stopAgents(), this.#sideCalls.close()]);
  }
}
