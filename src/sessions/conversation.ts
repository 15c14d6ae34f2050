import { payerChange } from "../accounts/sign-in.ts";
import type { AgentProcess } from "../backends/agent.ts";
import type { Payer } from "../core/account.ts";
import type { Bridge } from "../core/bridge.ts";
import { CANCELLED } from "../core/failure.ts";
import { AccountOrder } from "../routing/account-order.ts";
import type { ChatSession } from "./chat-session.ts";
import type { RunningAgent } from "./process-holder.ts";
import { payerOfAgent } from "./process-holder.ts";
import type { ChatDeps, ChatRequest, Reply } from "./request.ts";
import { SessionSync } from "./session-sync.ts";
import { Turn } from "./turn/turn.ts";

/** How long a side call's process is kept while its caller runs a tool. A later result starts a new process. */
const PARKED_SIDE_CALL_MS = 20_000;

/** One Pi session's chat with one agent. It owns the agent's process, and ends it after a period of idleness. */
export class Conversation {
  readonly #sync: SessionSync;
  readonly #deps: ChatDeps;
  readonly #onClosed: () => void;
  #turn?: Turn;
  #idleTimer?: NodeJS.Timeout;
  #lastPayer?: Payer;
  #hasWarnedOfBridge = false;
  #hasWarnedOfTrimming = false;

  constructor(deps: ChatDeps, startBridge: () => Promise<Bridge>, onClosed: () => void = () => {}) {
    this.#deps = deps;
    this.#onClosed = onClosed;
    this.#sync = new SessionSync(deps, startBridge);
  }

  get turn(): Turn | undefined {
    return this.#turn;
  }

  /** The agent's process, once it has started and for as long as it lives. */
  get agentProcess(): AgentProcess | undefined {
    return this.#sync.processes.agent?.process;
  }

  /** The live agent session, if there is one. */
  get session(): ChatSession | undefined {
    return this.#sync.current;
  }

  /** Who paid for the last prompt. */
  get payer(): Payer | undefined {
    return this.#lastPayer;
  }

  /** Answers one call from Pi: the next step of the parked turn, or else a new turn. */
  answer(request: ChatRequest, reply: Reply): void {
    this.#resetIdleTimer();
    this.#lastPayer = request.lastDirectPayer ?? this.#lastPayer;
    if (this.#turn?.resume(request, reply)) return;
    const previous = this.#turn;
    this.#turn = undefined;
    previous?.stop();
    if (request.signal?.aborted) {
      reply.end({ type: "failed", failure: CANCELLED, hadSideEffects: false });
      this.#afterTurn(undefined);
      return;
    }
    const turn: Turn = new Turn(this.#deps, this.#sync, request, reply, {
      onOpened: (session) => this.#announceAccount(session),
      onTrimmed: (notice) => this.#warnOfTrimming(notice),
      onOver: (session) => this.#turn === turn && this.#afterTurn(session),
    });
    this.#turn = turn;
  }

  /** Starts the process ahead of the first prompt. */
  warm(model: string): Promise<RunningAgent> {
    if (!this.#deps.host.isSideCall) this.#resetIdleTimer();
    return this.#sync.warm(new AccountOrder(this.#deps.runtime, this.#deps.backend, model).current, model);
  }

  /** Cancels all that the live session is doing, background tasks included. Resolves once the agent has stopped. */
  async cancelSession(): Promise<void> {
    if (this.session) await this.#sync.interrupt(this.session).stopped;
  }

  async close(): Promise<void> {
    const turn = this.#turn;
    this.#turn = undefined;
    turn?.stop();
    clearTimeout(this.#idleTimer);
    this.#sync.releaseSession();
    await this.#sync.processes.close();
    this.#onClosed();
  }

  #announceAccount({ agent }: ChatSession): void {
    const { backend, host } = this.#deps;
    const payer = payerOfAgent(agent);
    const change = payerChange(payer, this.#lastPayer, backend.accounts()[0]?.name);
    if (change) host.say(change, "warning");
    this.#lastPayer = payer;
  }

  #warnOfTrimming(notice: string): void {
    const { host } = this.#deps;
    if (!this.#hasWarnedOfTrimming && !host.isSideCall) host.say(notice, "warning");
    this.#hasWarnedOfTrimming = true;
  }

  #afterTurn(session: ChatSession | undefined): void {
    const { host, backend } = this.#deps;
    this.#turn = undefined;
    if (session?.isBridgeMissing && !this.#hasWarnedOfBridge) {
      this.#hasWarnedOfBridge = true;
      host.say(
        `Pi's skills and MCP tools did not reach ${backend.label}. ${backend.bridgeAdvice(session.agent.launch)}`,
        "warning",
      );
    }
    if (host.isSideCall) void this.close();
    else this.#resetIdleTimer();
  }

  #resetIdleTimer(): void {
    const { idleTtlMs } = this.#deps.runtime.settings.current;
    const limitMs = this.#deps.host.isSideCall ? Math.min(idleTtlMs, PARKED_SIDE_CALL_MS) : idleTtlMs;
    clearTimeout(this.#idleTimer);
    this.#idleTimer = setTimeout(() => (this.#isBusy() ? this.#resetIdleTimer() : this.close()), limitMs).unref();
  }

  #isBusy(): boolean {
    // An extension that was given a tool call may never send the result, and Pi reports no such thing.
    const isAbandoned = this.#deps.host.isSideCall && this.#turn?.heldCallId !== undefined;
    return (this.#turn !== undefined && !isAbandoned) || this.#sync.current?.nativeTools.isBusy === true;
  }
}
