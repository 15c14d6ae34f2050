import { AccountHealth } from "../accounts/health.ts";
import { allowanceOf } from "../accounts/sign-in.ts";
import type { Account } from "../core/account.ts";
import type { Bridge } from "../core/bridge.ts";
import { digestOf } from "../core/digest.ts";
import type { Content } from "../core/events.ts";
import { CANCELLED, FailureError, type FailureKind, failureOf } from "../core/failure.ts";
import { oneAtATime } from "../core/lazy.ts";
import { imagesNamedIn } from "../runtime/pasted-images.ts";
import { ChatSession, type Interruption, type SessionSetup } from "./chat-session.ts";
import { type Checkpoint, plan, type SessionPlan } from "./checkpoint.ts";
import { storedCheckpoint } from "./checkpoint-store.ts";
import { catchUp } from "./lost-results.ts";
import { ProcessHolder, type RunningAgent, refusalFor } from "./process-holder.ts";
import { rebuild, requirePromptFit } from "./prompts.ts";
import type { ChatDeps, ChatRequest, Message } from "./request.ts";
import { admitThinChat, continuesThinChat } from "./thin-chat.ts";
import { UsageTally } from "./usage-tally.ts";

export interface TurnAttempt {
  account: Account;
  /** How often this turn has overflowed the context window. Each time halves the history that is sent. */
  overflows: number;
  /** The history itself may be what made an earlier attempt fail, so it must not be loaded again. */
  mustRebuild: boolean;
  /** Aborts when the turn is over. */
  signal: AbortSignal;
}

/** A session that is up to date, and the prompt to send it. */
export interface Prepared {
  session: ChatSession;
  content: Content[];
}

const SIGN_IN_FAILURES: FailureKind[] = ["banned", "auth", "refused"];
const TEMPORARY_FAILURES: FailureKind[] = ["transient", "rate-limit", "quota"];

/** Keeps a conversation's process and session in step with Pi's transcript, by continuing or rebuilding. */
export class SessionSync {
  readonly processes: ProcessHolder;
  readonly usage = new UsageTally();
  readonly #deps: ChatDeps;
  readonly #inOrder = oneAtATime();
  #session?: ChatSession;

  constructor(deps: ChatDeps, startBridge: () => Promise<Bridge>) {
    this.#deps = deps;
    this.processes = new ProcessHolder(deps.backend, startBridge);
  }

  /** The live session, if there is one. */
  get current(): ChatSession | undefined {
    return this.#session?.agent === this.processes.agent ? this.#session : undefined;
  }

  async warm(account: Account, model: string, signal?: AbortSignal): Promise<RunningAgent> {
    const { backend, runtime, host } = this.#deps;
    const refusal = new AccountHealth(runtime).refusal(account);
    if (refusal) throw new FailureError(refusal);
    const mode = host.isSideCall ? backend.sideCallMode : backend.toolMode(account);
    const models = [...new Set([model, ...host.models()])];
    const limits = mode === "native" ? await host.limits() : undefined;
    // Making a worktree takes a while, and the chat may have closed meanwhile.
    if (signal?.aborted) throw new FailureError(CANCELLED);
    const agent = await this.processes.obtain({ account, mode, limits, model, models });
    const late = agent.process.signIn !== account.credential?.signIn && refusalFor(runtime, agent);
    if (late) throw new FailureError(late);
    return agent;
  }

  prepare(request: ChatRequest, attempt: TurnAttempt): Promise<Prepared> {
    return this.#inOrder(async () => {
      const prepared = await this.#prepare(request, attempt);
      await prepared.session.agentSession.select(request.model);
      return prepared;
    });
  }

  /** Cancels the session. The next attempt waits until the agent has obeyed or been killed. */
  interrupt(session: ChatSession): Interruption {
    const interrupted = session.interrupt();
    void this.#inOrder(() => interrupted.stopped);
    return interrupted;
  }

  /** Releases the session, so that the next turn starts another. */
  releaseSession(): void {
    if (this.#session?.nativeTools.isBusy) this.interrupt(this.#session);
    this.#session?.agentSession.release();
    this.#session = undefined;
  }

  setupOf(request: ChatRequest, { launch, process }: RunningAgent): SessionSetup {
    const { mode, account, limits } = launch;
    // A thin chat gets no instructions or tools from us, so only a new sign-in or folder needs a new session.
    if (allowanceOf(process.signIn) === "thin-chat") {
      return { key: digestOf([process.signIn, limits?.cwd]), instructions: "", tools: [] };
    }
    const [instructions, tools] = [request.instructions(mode), request.tools(mode)];
    const fixed = [process.signIn, { name: account.name, env: account.env }, mode, limits, instructions, tools];
    // A session keeps the pasted images that it was sent, so it must not go on once the user has blocked images.
    const blocksImages = mode === "native" && !this.#deps.host.allowsImages();
    return { key: digestOf(blocksImages ? [...fixed, "no images"] : fixed), instructions, tools };
  }

  /** Adds the images that the user pasted, which an agent's own tools cannot reach. Pi's `read` can. */
  withPastedImages(content: Content[], { launch }: RunningAgent): Content[] {
    return launch.mode === "native" && this.#deps.host.allowsImages()
      ? [...content, ...imagesNamedIn(content)]
      : content;
  }

  async #prepare(request: ChatRequest, attempt: TurnAttempt): Promise<Prepared> {
    const { backend, runtime, host } = this.#deps;
    const throwIfAborted = (): void => {
      if (attempt.signal.aborted) throw new FailureError(CANCELLED);
    };
    throwIfAborted();
    await host.askAboutEndpoint?.(attempt.account, attempt.signal);
    if (!this.processes.agent) host.working(`Starting ${backend.label}`);
    const agent = await this.warm(attempt.account, request.model.id, attempt.signal);
    throwIfAborted();
    host.working();
    if (!this.current) this.releaseSession();

    const setup = this.setupOf(request, agent);
    if (allowanceOf(agent.process.signIn) === "thin-chat") {
      return this.#prepareThinChat(request, agent, setup, storedCheckpoint(this.#deps, request.lastSessionId));
    }

    const { maxSessionInputTokens, maxPromptSessions } = runtime.settings.current;
    const maxTokens = Math.min(maxSessionInputTokens, backend.maxContextTokens(agent.launch.mode));
    const planned = this.#plan(request, setup, attempt, maxTokens);
    const isLive = planned.action === "continue" && this.#isLiveAt(planned.checkpoint);
    // An agent that never frees a session grows with each one, so its process is replaced now and then.
    if (!isLive && agent.sessionsOpened >= maxPromptSessions && !backend.freesSessions) {
      await this.processes.close();
      return this.#prepare(request, attempt);
    }
    runtime.trace("plan", {
      action: planned.action,
      reason: planned.action === "rebuild" ? planned.reason : undefined,
    });
    const withImages = (message: Message): Message =>
      message.role === "user" ? { ...message, content: this.withPastedImages(message.content, agent) } : message;
    const session = planned.action === "continue" && (await this.#sessionAt(agent, setup, planned.checkpoint));
    if (session && planned.checkpoint.count > 0) {
      return { session, content: catchUp(this.#deps, request, planned.checkpoint, planned.messages.map(withImages)) };
    }

    const requestWithImages = { ...request, messages: request.messages.map(withImages) };
    const { instructions, content } = rebuild(
      this.#deps,
      requestWithImages,
      setup.instructions,
      attempt.overflows,
      maxTokens,
    );
    // A session that has forgotten its only prompt is as good as new.
    return { session: session || (await this.#open(agent, { ...setup, instructions })), content };
  }

  /** Continues the live session if it can, and otherwise the stored one. */
  #plan(request: ChatRequest, setup: SessionSetup, attempt: TurnAttempt, maxTokens: number): SessionPlan {
    const { backend, host } = this.#deps;
    if (attempt.mustRebuild) return { action: "rebuild", reason: "no-session" };
    // A rebuild would end the background tasks, which is worse than a large session.
    const limit = this.current?.nativeTools.isBusy ? Number.POSITIVE_INFINITY : maxTokens;
    const planFrom = (checkpoint?: Checkpoint): SessionPlan => plan(checkpoint, setup.key, request.messages, limit);
    const planFromStore = (): SessionPlan => planFrom(storedCheckpoint(this.#deps, request.lastSessionId));
    // A fork in another Pi process may have advanced a session that is resumed in place, so only the store knows it.
    if (backend.resumesSessions && !host.isSideCall) return planFromStore();
    const live = planFrom(this.current?.checkpoint);
    if (live.action === "continue" || live.reason === "too-large") return live;
    const stored = planFromStore();
    return stored.action === "continue" || live.reason === "no-session" ? stored : live;
  }

  /** Only what the user has just typed is sent, whether or not the session has seen the rest of Pi's transcript. */
  async #prepareThinChat(
    request: ChatRequest,
    agent: RunningAgent,
    setup: SessionSetup,
    last: Checkpoint | undefined,
  ): Promise<Prepared> {
    const typed = await admitThinChat(this.#deps, request);
    const content = requirePromptFit(this.#deps, this.withPastedImages(typed, agent));
    const checkpoint = last?.setup === setup.key ? last : undefined;
    const continues = await continuesThinChat(this.#deps, request, checkpoint);
    const session = continues ? await this.#sessionAt(agent, setup, checkpoint) : undefined;
    return { session: session ?? (await this.#open(agent, setup)), content };
  }

  #isLiveAt(checkpoint: Checkpoint | undefined): boolean {
    const live = this.current?.checkpoint;
    if (!this.#deps.backend.resumesSessions) return live === checkpoint;
    return live?.sessionId === checkpoint?.sessionId && live?.digest === checkpoint?.digest;
  }

  /** The live session if it is at `checkpoint`, or else that session resumed. `undefined` if the agent cannot resume it. */
  async #sessionAt(
    agent: RunningAgent,
    setup: SessionSetup,
    checkpoint: Checkpoint | undefined,
  ): Promise<ChatSession | undefined> {
    if (this.#isLiveAt(checkpoint)) return this.current;
    try {
      return await this.#open(agent, setup, checkpoint);
    } catch (error) {
      const { kind } = failureOf(error);
      if (!agent.process.isAlive || SIGN_IN_FAILURES.includes(kind)) throw error;
      // A thin chat's history is never sent again, so a new session would lose it for good.
      if (allowanceOf(agent.process.signIn) === "thin-chat" && TEMPORARY_FAILURES.includes(kind)) throw error;
      const { host, backend } = this.#deps;
      host.say(`${backend.label} could not resume its conversation, so a new one starts.`, "warning");
      return undefined;
    }
  }

  async #open(agent: RunningAgent, setup: SessionSetup, resume?: Checkpoint): Promise<ChatSession> {
    this.releaseSession();
    this.#session = await ChatSession.open(this.#deps, agent, setup, resume);
    return this.#session;
  }
}
