import { isDeepStrictEqual } from "node:util";
import { allowanceOf } from "../../accounts/sign-in.ts";
import { type BridgeResult, bridgeError } from "../../core/bridge.ts";
import { type AgentEvent, type Content, textsOf } from "../../core/events.ts";
import { CANCELLED, type Failure, FailureError, failureOf } from "../../core/failure.ts";
import { withFix } from "../../core/fix.ts";
import type { ChatSession, TurnListener } from "../chat-session.ts";
import { refusalFor } from "../process-holder.ts";
import { fits } from "../prompts.ts";
import type { ChatDeps, ChatRequest, Message, Reply, ToolCall } from "../request.ts";
import { type Resumption, resumptionOf } from "../resumption.ts";
import type { SessionSync } from "../session-sync.ts";
import { TurnCost } from "./cost.ts";
import { hadSideEffects } from "./progress.ts";
import { TurnRecovery } from "./recovery.ts";
import { begin, type Effect, step, type TurnInput, type TurnState } from "./state.ts";
import { TurnWatch } from "./watch.ts";

export interface TurnEvents {
  /** An attempt has got its session, and is about to prompt it. */
  onOpened(session: ChatSession): void;
  /** The agent has cut its own history. */
  onTrimmed(notice: string): void;
  onOver(session: ChatSession | undefined): void;
}

/**
 * One turn of a chat, from the user's prompt to the end of the agent's answer. The state and the rules are in
 * turn-state.ts. This class feeds that reducer, carries out its effects, and holds the resources that they need.
 */
export class Turn {
  readonly #deps: ChatDeps;
  readonly #sync: SessionSync;
  readonly #events: TurnEvents;
  readonly #recovery: TurnRecovery;
  readonly #watch: TurnWatch;
  /** Aborts when the turn is over. */
  readonly #lifetime = new AbortController();
  /** Resolves each bridged call that the agent is waiting on, by call id. */
  readonly #pendingCalls = new Map<string, (result: BridgeResult) => void>();
  #state: TurnState;
  /** Pi's latest call, and the message that answers it. */
  #piCall: { request: ChatRequest; reply: Reply };
  /** The session of the current attempt, once it is open. */
  #session?: ChatSession;
  /** What that attempt has cost, until it is settled. */
  #cost?: TurnCost;
  /** Settles once the last abandoned session has stopped. */
  #cancellation: Promise<void> = Promise.resolve();

  constructor(deps: ChatDeps, sync: SessionSync, request: ChatRequest, reply: Reply, events: TurnEvents) {
    this.#deps = deps;
    this.#sync = sync;
    this.#piCall = { request, reply };
    this.#events = events;
    this.#recovery = new TurnRecovery(deps, request);
    this.#watch = new TurnWatch(deps, {
      activeSession: () => (this.#state.phase.name === "streaming" ? this.#session : undefined),
      fail: (failure) => this.#dispatch({ type: "failed", attempt: this.#state.attempt, failure }),
    });
    const { state, effects } = begin(deps.backend.acceptsPromptMidTurn);
    this.#state = state;
    for (const effect of effects) this.#perform(effect);
    this.#stopOnAbort(request.signal);
  }

  /** The id of the call that Pi is running for this turn. */
  get heldCallId(): string | undefined {
    const { phase } = this.#state;
    return phase.name === "parked" ? phase.heldCall?.id : undefined;
  }

  /** Takes Pi's next call if it carries on from where the turn was parked. Returns false if it needs a new turn. */
  resume(request: ChatRequest, reply: Reply): boolean {
    const session = this.#session;
    const resumption = session && this.#state.phase.name === "parked" && this.#resumptionFor(request, session);
    if (!resumption) return false;
    // The new turn that follows a refusal meets the same limit, and reports it.
    if (this.#cost?.reserve([...(resumption.result?.content ?? []), ...resumption.steering])) return false;
    this.#piCall = { request, reply };
    reply.setSession(session.id);
    reply.setContextSize(session.contextTokens);
    if (this.heldCallId) this.#watch.bridgedCallEnded();
    this.#dispatch({ type: "resume", ...resumption });
    this.#stopOnAbort(request.signal);
    return true;
  }

  /** Pi delivers steering only between messages, so the turn ends Pi's message as early as the agent allows. */
  expectSteering(isQueued: () => boolean): void {
    this.#dispatch({ type: "steered", isQueued });
  }

  /** Bound, so that a signal shared by several of Pi's calls gets it as a listener only once. */
  readonly stop = (): void => this.#dispatch({ type: "stop", failure: CANCELLED });

  /** Pi makes no further call after Esc during a tool, so the signal is watched until the whole turn is over. */
  #stopOnAbort(signal: AbortSignal | undefined): void {
    if (signal?.aborted) this.stop();
    else signal?.addEventListener("abort", this.stop, { signal: this.#lifetime.signal });
  }

  /** What `request` adds to the parked turn, provided that nothing else has changed and the agent can take it. */
  #resumptionFor(request: ChatRequest, { agent, checkpoint }: ChatSession): Resumption | undefined {
    const { runtime, backend } = this.#deps;
    if (refusalFor(runtime, agent)) return undefined;
    if (!checkpoint || !isDeepStrictEqual(request.model, this.#piCall.request.model)) return undefined;
    if (this.#sync.setupOf(request, agent).key !== checkpoint.setup) return undefined;
    const added = resumptionOf(checkpoint, request.messages, this.heldCallId);
    if (!added) return undefined;
    const steering = this.#sync.withPastedImages(this.#state.isThinChat ? request.typed : added.steering, agent);
    if (added.result && steering.length === 0) return { result: added.result, steering };
    // Nothing in a tool result can speak as the user, so steering goes as a prompt: a second one in this turn, or else
    // the first of a new turn, once this one has been cancelled.
    const canPrompt = backend.acceptsPromptMidTurn && steering.length > 0 && fits(this.#deps, steering);
    return canPrompt ? { result: added.result, steering } : undefined;
  }

  #dispatch(input: TurnInput): void {
    const { state, effects } = step(this.#state, input);
    this.#state = state;
    for (const effect of effects) this.#perform(effect);
  }

  #perform(effect: Effect): void {
    switch (effect.type) {
      case "open":
        this.#open(effect.attempt).catch((error: unknown) =>
          this.#dispatch({ type: "failed", attempt: effect.attempt, failure: failureOf(error) }),
        );
        break;
      case "prompt":
        this.#prompt(effect.content);
        break;
      case "show":
        this.#show(effect.event);
        break;
      case "checkSteering":
        if (effect.isQueued()) this.#dispatch({ type: "yield" });
        break;
      case "park":
        this.#park(effect.call);
        break;
      case "answer":
        this.#answer(effect.callId, effect.result);
        break;
      case "refuse":
        // An agent that is still running would pass the error to the model and carry on.
        this.#cancellation.then(() => this.#answer(effect.callId, bridgeError("The turn was stopped.")));
        break;
      case "abandon":
        this.#abandon(effect.hasPromptEnded);
        break;
      case "commit":
        (this.#session ?? this.#sync.current)?.saveCheckpoint(this.#transcript(), { isClean: true });
        break;
      case "recover":
        this.#recover(effect.failure);
        break;
      case "finish":
        this.#finish(effect.failure);
        break;
      case "close":
        this.#close(effect.outcome);
    }
  }

  async #open(attempt: number): Promise<void> {
    const { request, reply } = this.#piCall;
    const { signal } = this.#lifetime;
    const { overflows, mustRebuild } = this.#state.progress;
    const account = this.#recovery.accounts.current;
    const { session, content } = await this.#sync.prepare(request, { account, overflows, mustRebuild, signal });
    if (signal.aborted) return;
    const cost = new TurnCost(this.#deps.runtime, request, session, this.#sync.usage);
    const refusal = cost.reserve(content);
    if (refusal) throw new FailureError(refusal);
    this.#cost = cost;
    this.#session = session;
    session.listener = this.#listenerFor(attempt, cost);
    session.onCallBetweenTurns = (tokens) => {
      const refusal = cost.countLaterCall(tokens);
      if (!refusal || !session.nativeTools.isBusy) return;
      this.#deps.host.say(withFix(refusal, this.#deps.runtime.commandFor), "warning");
      this.#sync.interrupt(session);
    };
    this.#deps.host.working();
    reply.setSession(session.id);
    this.#events.onOpened(session);
    const isThinChat = allowanceOf(session.agent.process.signIn) === "thin-chat";
    this.#dispatch({ type: "opened", attempt, content, isThinChat });
  }

  #listenerFor(attempt: number, cost: TurnCost): TurnListener {
    return {
      onEvent: (reported) => {
        const event = cost.withSize(reported);
        // Tokens are counted here, not when shown, because a parked turn may be stopped with its mail undelivered.
        const refusal = cost.onEvent(event);
        this.#watch.onEvent(event);
        this.#dispatch({ type: "event", attempt, event });
        if (refusal) this.#dispatch({ type: "failed", attempt, failure: refusal });
      },
      onCall: (call, signal) =>
        new Promise((resolve) => {
          signal?.throwIfAborted();
          signal?.addEventListener("abort", () => this.#dispatch({ type: "withdrawn", attempt, callId: call.id }));
          this.#pendingCalls.set(call.id, resolve);
          this.#dispatch({ type: "call", attempt, call });
        }),
    };
  }

  #prompt(content: Content[]): void {
    this.#session?.prompt(content, this.#piCall.request.messages);
    this.#watch.prompted(textsOf(content).join("").length);
  }

  #show(event: AgentEvent): void {
    const { host } = this.#deps;
    const { reply } = this.#piCall;
    if (event.type === "text" || event.type === "thought") {
      reply.write(event.type, event.text);
      host.working();
    }
    if (event.type === "retract") reply.retract("unsettled");
    if (event.type === "activity") reply.settle();
    if (event.type === "context") reply.setContextSize(event.tokens);
    if (event.type === "notice" && event.kind === "retry") host.working(event.text);
    if (event.type === "notice" && event.kind === "trimmed") this.#events.onTrimmed(event.text);
  }

  #park(call: ToolCall | undefined): void {
    this.#session?.saveCheckpoint(this.#transcript(call), { isClean: false });
    this.#piCall.reply.end(call ? { type: "tool", call } : { type: "steered" });
    if (call) this.#watch.bridgedCallStarted();
  }

  #answer(callId: string, result: BridgeResult): void {
    this.#pendingCalls.get(callId)?.(result);
    this.#pendingCalls.delete(callId);
  }

  #abandon(hasPromptEnded: boolean): void {
    const session = this.#session;
    if (!session) return;
    this.#session = undefined;
    this.#charge();
    session.listener = undefined;
    // A cancel also ends the background tasks of earlier turns, so it is skipped if only those are running.
    const isIdle = hasPromptEnded && session.nativeTools.running.length === 0 && session.agent.process.isAlive;
    if (isIdle && session.nativeTools.isBusy) return;
    const { calls, stopped } = this.#sync.interrupt(session);
    this.#cancellation = stopped;
    this.#dispatch({ type: "interrupted", calls });
  }

  #recover(failure: Failure): void {
    const next = this.#recovery.after(failure, this.#state.progress, !this.#state.isThinChat);
    if (next.action === "stop") {
      this.#dispatch({ type: "stop", failure: next.failure });
      return;
    }
    if (next.action === "restart") void this.#sync.processes.close();
    this.#piCall.reply.retract("all");
    const timer = setTimeout(() => this.#dispatch({ type: "retry", action: next.action }), next.delayMs);
    this.#lifetime.signal.addEventListener("abort", () => clearTimeout(timer));
  }

  #finish(failure: Failure | undefined): void {
    const { reply } = this.#piCall;
    if (failure) {
      reply.end({ type: "failed", failure, hadSideEffects: hadSideEffects(this.#state.progress) });
      return;
    }
    this.#charge();
    this.#recovery.accounts.succeeded();
    reply.end({ type: "done" });
  }

  #close(outcome: Failure["kind"] | "done"): void {
    this.#lifetime.abort();
    this.#watch.stop(outcome);
    this.#deps.host.working();
    if (this.#session) this.#session.listener = undefined;
    this.#events.onOver(this.#session);
  }

  #charge(): void {
    const cost = this.#cost;
    this.#cost = undefined;
    if (cost) this.#piCall.reply.charge(cost.settle(), cost.payer);
  }

  /** Pi's messages as they will stand once the reply has ended. */
  #transcript(call?: ToolCall): Message[] {
    const { messages } = this.#piCall.request;
    const { text } = this.#piCall.reply;
    return text.trim() || call
      ? [...messages, { role: "assistant", at: 0, text, calls: call ? [call] : [] }]
      : messages;
  }
}
