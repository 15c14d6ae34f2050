import { payerChange, payerOf } from "../../../accounts/sign-in.ts";
import type { AgentDefinition, ChatModes } from "../../../backends/agent.ts";
import type { Account, Payer } from "../../../core/account.ts";
import { failureOf } from "../../../core/failure.ts";
import { once } from "../../../core/lazy.ts";
import { AccountOrder } from "../../../routing/account-order.ts";
import type { Host } from "../host.ts";
import { type AssistantMessage, createAssistantMessageEventStream } from "../sdk.ts";
import type { Chats } from "./chats.ts";
import { failedReply, replyDirectly } from "./direct-reply.ts";
import { folderOf, hasLimitedTools, limitedContext, withCallsHeld } from "./limited-call.ts";
import { Relay } from "./relay.ts";
import { isUserChat, modelIdFor, type ProviderCall } from "./requests.ts";
import { SharedChat } from "./shared-chat.ts";

/** What lasts from one step of a turn to the next, so that a turn never returns to an account that it has left. */
interface DispatchedTurn {
  model: string;
  accounts: AccountOrder;
  firstAccount?: string;
  isDirect(account: Account): boolean;
  clock: { elapsedMs: number };
}

/** Sends each of Pi's calls straight to Google or to an agent, as its account's mode says, and fails over between the two. */
export class ChatDispatcher {
  /** The chats with agents. A run without a UI that stays direct never loads their code. */
  readonly chats: () => Promise<Chats>;
  readonly #host: Host;
  readonly #shared: SharedChat;
  readonly #modes = new Map<AgentDefinition, Promise<ChatModes> | undefined>();
  /** By provider: who paid for the chat's last reply if it was direct, or `agent` if its conversation knows. */
  readonly #lastPayers = new Map<string, Payer | "agent">();
  #turn?: DispatchedTurn;

  constructor(host: Host, register: (agent: AgentDefinition) => void) {
    this.#host = host;
    this.#shared = new SharedChat(host);
    this.chats = once(async () => (await import("./hooks.ts")).openChats(host, this.#shared, register));
    host.pi.on("agent_settled", () => {
      this.#turn = undefined;
    });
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
    const { messages } = call.context;
    const isChat = isUserChat(this.#host, call);
    if (!isChat && !hasLimitedTools(messages)) return this.#dispatch(call, false);
    const relay = new Relay(call.stream);
    try {
      const limits = await this.#shared.limits.current(isChat ? undefined : folderOf(messages));
      const context = { ...call.context, messages: limitedContext(messages, limits, isChat) };
      // Our hook holds this session's own tool calls.
      if (isChat) return await this.#dispatch({ ...call, context, limits }, true);
      const stream = createAssistantMessageEventStream();
      void this.#dispatch({ ...call, context, stream }, false);
      relay.end(await withCallsHeld(await relay.forward(stream), limits, this.#shared.approvals, call.options.signal));
    } catch (error) {
      relay.end(failedReply(this.#host, call.model, failureOf(error)));
    }
  }

  async #dispatch(call: ProviderCall, isChat: boolean): Promise<void> {
    const relay = new Relay(call.stream);
    try {
      await this.#host.refreshKeys();
      const isSameTurn = isChat && this.#turn?.model === `${call.model.provider}/${call.model.id}`;
      const turn = isSameTurn ? this.#turn : await this.#startTurn(call);
      if (!turn) {
        if (isChat) this.#turn = undefined;
        return await (await this.chats()).answer(call, this.#takeLastDirectPayer(call, isChat));
      }
      const message = await this.#answerInTurn(call, turn, relay, isChat);
      if (isChat) this.#turn = message.stopReason === "toolUse" ? turn : undefined;
      relay.end(message);
    } catch (error) {
      relay.end(failedReply(this.#host, call.model, failureOf(error)));
    }
  }

  /** Absent if every account needs the agent, which then manages them alone. */
  async #startTurn({ agent, model }: ProviderCall): Promise<DispatchedTurn | undefined> {
    const modes = await this.#modesOf(agent);
    const all = modes?.accounts() ?? [];
    const isDirect = (account: Account): boolean => modes?.choose(account, model.id).mode === "direct";
    if (!all.some(isDirect)) return undefined;
    const id = modelIdFor(this.#host, agent, model.id);
    return {
      model: `${model.provider}/${model.id}`,
      accounts: new AccountOrder(this.#host.runtime, { accounts: () => all }, id),
      firstAccount: all[0]?.name,
      isDirect,
      clock: { elapsedMs: 0 },
    };
  }

  async #answerInTurn(
    call: ProviderCall,
    turn: DispatchedTurn,
    relay: Relay,
    isChat: boolean,
  ): Promise<AssistantMessage> {
    const { accounts, isDirect, clock } = turn;
    const step = { host: this.#host, shared: this.#shared, call, relay, isChat, clock };
    let sidePayer: Payer | undefined;
    while (true) {
      const account = accounts.current;
      if (isDirect(account)) {
        const payer = payerOf(account, account.credential?.signIn ?? "api-key");
        this.#announce(payer, sidePayer ?? (await this.#lastPayer(call.agent.provider)), turn);
        if (isChat) this.#lastPayers.set(call.agent.provider, payer);
        else sidePayer = payer;
        const message = await replyDirectly(step, accounts);
        if (message) return message;
        continue;
      }
      const stream = createAssistantMessageEventStream();
      const failover = { accounts, isDirect };
      void (await this.chats()).answer({ ...call, stream, failover }, this.#takeLastDirectPayer(call, isChat));
      const message = await relay.forward(stream);
      const { current } = accounts;
      if (current !== account && isDirect(current)) continue;
      return message;
    }
  }

  #announce(payer: Payer, last: Payer | undefined, { firstAccount }: DispatchedTurn): void {
    const change = payerChange(payer, last, firstAccount);
    if (change) this.#host.say(change, "warning");
  }

  async #lastPayer(provider: string): Promise<Payer | undefined> {
    const last = this.#lastPayers.get(provider);
    return last === "agent" ? (await this.chats()).find(provider)?.conversation.payer : last;
  }

  /** An agent's conversation announces its own changes of payer, but has to be told of a direct reply in between. */
  #takeLastDirectPayer({ agent }: ProviderCall, isChat: boolean): Payer | undefined {
    if (!isChat) return undefined;
    const last = this.#lastPayers.get(agent.provider);
    this.#lastPayers.set(agent.provider, "agent");
    return last === "agent" ? undefined : last;
  }

  #modesOf(agent: AgentDefinition): Promise<ChatModes> | undefined {
    if (!this.#modes.has(agent)) this.#modes.set(agent, agent.loadModes?.(this.#host.runtime));
    return this.#modes.get(agent);
  }
}
