import { setTimeout as sleep } from "node:timers/promises";
import { allowanceOf } from "../../../accounts/sign-in.ts";
import type { Agent, AgentDefinition, ChatBackend } from "../../../backends/agent.ts";
import { startBridge } from "../../../backends/bridge/server.ts";
import type { SignIn } from "../../../core/account.ts";
import { DEFAULT_MODEL } from "../../../core/models.ts";
import { recordModels } from "../../../features/chat/models.ts";
import { isNested } from "../../../runtime/processes/nesting.ts";
import { Conversation } from "../../../sessions/conversation.ts";
import type { ChatDeps } from "../../../sessions/request.ts";
import type { Host } from "../host.ts";
import type { SessionLimits } from "../session/limits.ts";
import { type ChatUi, sideCallHost, userChatHost } from "./chat-host.ts";

/** The user's chat with one agent, in one Pi session. */
export class AgentChat {
  readonly agent: Agent;
  readonly backend: ChatBackend;
  readonly conversation: Conversation;
  readonly #host: Host;
  readonly #limits: SessionLimits;

  constructor(host: Host, agent: Agent, ui: ChatUi, onNewModels: (agent: AgentDefinition) => void) {
    const { definition } = agent;
    this.#host = host;
    this.#limits = ui.limits;
    this.agent = agent;
    this.backend = agent.createChatBackend((models) => {
      if (recordModels(host.runtime, definition, models) && host.context()) onNewModels(definition);
    });
    const deps = { runtime: host.runtime, backend: this.backend, host: userChatHost(host, definition, ui) };
    this.conversation = new Conversation(deps, startBridge);
  }

  get provider(): string {
    return this.agent.definition.provider;
  }

  get sideCallDeps(): ChatDeps {
    return {
      runtime: this.#host.runtime,
      backend: this.backend,
      host: sideCallHost(this.#host, this.agent.definition),
    };
  }

  /** What the running program has shown, or else what is expected at its next start. */
  get signIn(): SignIn | undefined {
    const { agentProcess, payer } = this.conversation;
    const last = payer?.signIn;
    if (agentProcess) return agentProcess.signIn;
    return last && last === this.backend.fallbackSignIn?.() ? last : this.agent.accounts()[0]?.credential?.signIn;
  }

  /** Selecting a model makes no worktree, and starts no business sign-in, which may open a browser. */
  get mayPrewarm(): boolean {
    const { settings, env } = this.#host.runtime;
    const isAllowed = !settings.current.noPrewarm && !this.#limits.isIsolated;
    return isAllowed && this.signIn !== "business" && !isNested(env) && !this.#isDirect;
  }

  get #isDirect(): boolean {
    const { modes } = this.agent;
    const first = modes?.accounts()[0];
    return first !== undefined && modes?.choose(first, this.#host.context()?.model?.id).mode === "direct";
  }

  /** Pi reports steering before it queues it, and another extension may yet swallow it. */
  async steerOnceQueued(): Promise<void> {
    const isQueued = (): boolean => this.#host.context()?.hasPendingMessages() ?? false;
    for (let tries = 0; tries < 40 && !isQueued(); tries++) await sleep(25);
    this.conversation.turn?.expectSteering(isQueued);
  }

  /** Queues the user's words to follow a denial at once. That ends agy's turn, while Gemini CLI has to be interrupted. */
  async followDenialWith(words: string): Promise<void> {
    const deliverAs = this.backend.acceptsPromptMidTurn ? "followUp" : "steer";
    this.#host.pi.sendUserMessage(words, { deliverAs });
    if (deliverAs === "steer") await this.steerOnceQueued();
  }

  /** Whether it is held to thin chat. Where another sign-in could take over, the program is started to find out. */
  async isThin(): Promise<boolean> {
    const isThin = (): boolean => this.signIn !== undefined && allowanceOf(this.signIn) === "thin-chat";
    if (isThin() && !this.conversation.agentProcess && this.backend.fallbackSignIn?.()) {
      await this.conversation.warm(DEFAULT_MODEL).catch(() => {});
    }
    return isThin();
  }
}
