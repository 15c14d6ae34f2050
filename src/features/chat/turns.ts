import { payerChange } from "../../accounts/sign-in.ts";
import type { ChatModes } from "../../backends/agent.ts";
import type { Account, Payer } from "../../core/account.ts";
import { AccountOrder } from "../../routing/account-order.ts";
import type { AttemptOutcome } from "../../routing/loop.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import type { ChatRequest } from "../../sessions/request.ts";
import { answerDirectly, type DirectCall, type DirectTurn } from "./direct.ts";

/** What lasts from one step of a turn to the next, so that a turn never returns to an account that it has left. */
interface MixedTurn extends DirectTurn {
  key: string;
  firstAccount?: string;
}

/** What an agent's conversation must be told of the direct replies beside it. */
export type Handover = Pick<ChatRequest, "failover" | "lastDirectPayer">;

/** One call of a provider, by the host. */
export interface ChatCall<Message> {
  provider: string;
  /** The model whose quota is used, which for a retired id is its successor. */
  model: string;
  /** The user's chat, as opposed to a summary or another extension's call. */
  isChat: boolean;
  modes?: ChatModes;
  direct: DirectCall<Message>;
  /** Makes the host's message from the end of a direct reply. */
  finish(outcome: AttemptOutcome<Message>): Message;
  throughAgent(handover: Handover): Promise<Message>;
  /** Who paid for the last prompt of the agent's conversation. */
  agentPayer(): Promise<Payer | undefined>;
  /** Whether the turn goes on with another call, once the host has run the message's tools. */
  isUnfinished(message: Message): boolean;
}

/** Sends each call straight to Google or to an agent, as its account's mode says, and fails over between the two. */
export class ChatTurns {
  readonly #runtime: Runtime;
  /** By provider: who paid for the chat's last reply if it was direct, or `agent` if its conversation knows. */
  readonly #lastPayers = new Map<string, Payer | "agent">();
  #turn?: MixedTurn;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  endTurn(): void {
    this.#turn = undefined;
  }

  async answer<Message>(call: ChatCall<Message>): Promise<Message> {
    const key = `${call.provider}/${call.direct.model}`;
    const turn = call.isChat && this.#turn?.key === key ? this.#turn : this.#startTurn(call, key);
    if (call.isChat) this.endTurn();
    if (!turn) return call.throughAgent({ lastDirectPayer: this.#takeLastDirectPayer(call) });
    const message = await this.#answerInTurn(call, turn);
    if (call.isChat && call.isUnfinished(message)) this.#turn = turn;
    return message;
  }

  /** Absent if every account needs the agent, which then manages them alone. */
  #startTurn<Message>({ modes, model, direct }: ChatCall<Message>, key: string): MixedTurn | undefined {
    const all = modes?.accounts() ?? [];
    const isDirect = (account: Account): boolean => modes?.choose(account, direct.model).mode === "direct";
    if (!all.some(isDirect)) return undefined;
    const accounts = new AccountOrder(this.#runtime, { accounts: () => all }, model);
    return { key, accounts, firstAccount: all[0]?.name, isDirect, elapsedMs: 0 };
  }

  async #answerInTurn<Message>(call: ChatCall<Message>, turn: MixedTurn): Promise<Message> {
    const { accounts, isDirect } = turn;
    const announce = this.#announcerFor(call, turn);
    for (;;) {
      const first = accounts.current;
      if (isDirect(first)) {
        const outcome = await answerDirectly(this.#runtime, turn, call.direct, announce);
        if (!outcome.failure) return call.finish(outcome);
        if (isDirect(accounts.current)) return call.finish({ ...outcome, failure: accounts.explain(outcome.failure) });
      } else {
        const message = await call.throughAgent({ failover: turn, lastDirectPayer: this.#takeLastDirectPayer(call) });
        if (accounts.current === first || !isDirect(accounts.current)) return message;
      }
    }
  }

  /** Tells the user when a direct reply's payer is not the one before. A side call leaves the chat's own as it is. */
  #announcerFor<Message>(call: ChatCall<Message>, { firstAccount }: MixedTurn): (payer: Payer) => Promise<void> {
    let sidePayer: Payer | undefined;
    return async (payer) => {
      const last = sidePayer ?? this.#lastPayers.get(call.provider);
      const change = payerChange(payer, last === "agent" ? await call.agentPayer() : last, firstAccount);
      if (change) call.direct.say(change, "warning");
      if (call.isChat) this.#lastPayers.set(call.provider, payer);
      else sidePayer = payer;
    };
  }

  /** An agent's conversation announces its own changes of payer, but has to be told of a direct reply in between. */
  #takeLastDirectPayer<Message>({ provider, isChat }: ChatCall<Message>): Payer | undefined {
    if (!isChat) return undefined;
    const last = this.#lastPayers.get(provider);
    this.#lastPayers.set(provider, "agent");
    return last === "agent" ? undefined : last;
  }
}
