import { randomUUID } from "node:crypto";
import { within } from "../core/abort.ts";
import { BRIDGE_WAIT_MS, type BridgeOffer, type BridgeResult, bridgeError } from "../core/bridge.ts";
import type { Activity, AgentEvent, Content } from "../core/events.ts";
import { FailureError, messageOf } from "../core/failure.ts";
import type { AgentSession, PromptFate, Question, SessionHost } from "../core/session.ts";
import { type Checkpoint, digestMessages } from "./checkpoint.ts";
import { CheckpointStore } from "./checkpoint-store.ts";
import { NativeToolTracker } from "./native-tool-tracker.ts";
import type { RunningAgent } from "./process-holder.ts";
import type { ChatDeps, Message, OfferedTool, ToolCall } from "./request.ts";
import { savedLogPath } from "./saved-logs.ts";
import { TicketedOffer } from "./tickets.ts";

/** How a turn receives a session's events and bridged tool calls. */
export interface TurnListener {
  onEvent(event: AgentEvent): void;
  /** `signal` aborts if the agent gives up on the call. */
  onCall(call: ToolCall, signal?: AbortSignal): Promise<BridgeResult>;
}

export interface Interruption {
  /** The agent's own calls that were running. Their outcome is unknown. */
  calls: Activity[];
  /** Settles once the agent has stopped or been killed. */
  stopped: Promise<void>;
}

export interface SessionSetup {
  /** A digest of all that is fixed when a session opens. A session cannot continue once it changes. */
  key: string;
  instructions: string;
  tools: OfferedTool[];
}

/** Offered when there are no other tools, because Google rejects a request whose list of tools is empty. */
const INERT_TOOL: OfferedTool = {
  name: "nothing",
  description: "Does nothing. Never call it.",
  parameters: { type: "object", properties: {} },
};
/** A bridged call is answered with a ticket once it has used this share of the agent's time limit. */
const TICKET_TIME_SHARE = 5 / 6;

/** One agent session: the tools that it is offered, and how much of Pi's history it holds. */
export class ChatSession implements SessionHost {
  readonly agent: RunningAgent;
  readonly nativeTools: NativeToolTracker;
  agentSession!: AgentSession;
  checkpoint?: Checkpoint;
  /** The turn that this session is answering, if any. */
  listener?: TurnListener;
  /** Hears the size of each model call that the agent makes after a turn has finished. */
  onCallBetweenTurns?: (tokens: number) => void;
  /** How many of the agent's questions and approval requests the user has yet to answer. */
  openDialogs = 0;
  contextTokens = 0;
  prompts = 0;
  /** Whether tools were offered and the agent never asked for them. */
  isBridgeMissing = false;
  readonly #deps: ChatDeps;
  readonly #setupKey: string;
  #store?: CheckpointStore;
  #tickets?: TicketedOffer;
  /** The checkpoint before the latest prompt, to which the session returns if the agent forgets that prompt. */
  #beforePrompt?: Checkpoint;
  /** The ids of the calls that the model made in its latest step. */
  readonly #latestCalls = new Set<string>();
  /** The ids of this turn's bridged calls that the agent gave up on before their results came. */
  readonly #abandonedCalls = new Set<string>();
  #dialogAbort = new AbortController();
  /** True from a cancel until the agent obeys. Meanwhile it may ask to run queued calls, which must be refused. */
  #isStopping = false;
  /** False during a turn, and after one that was stopped. */
  #hasTurnFinished = false;

  static async open(
    deps: ChatDeps,
    agent: RunningAgent,
    setup: SessionSetup,
    resume?: Checkpoint,
  ): Promise<ChatSession> {
    const session = new ChatSession(deps, agent, setup.key);
    const isPiMode = agent.launch.mode === "pi";
    const tools = isPiMode && setup.tools.length === 0 ? [INERT_TOOL] : setup.tools;
    const offer = session.#bridgeOffer(tools);
    const listed = agent.bridge.serve(offer, { plainResults: deps.backend.needsPlainResults });
    session.isBridgeMissing = tools.length > 0;
    listed.then(() => {
      session.isBridgeMissing = false;
    });
    agent.sessionsOpened++;
    const { instructions } = setup;
    session.agentSession = await agent.process.open({
      host: session,
      instructions,
      bridged: offer.tools.map(({ name }) => name),
      resume: resume?.sessionId,
      savedLog: resume && !deps.backend.resumesSessions ? savedLogPath(deps.runtime.root, resume) : undefined,
    });
    session.#store = new CheckpointStore(deps, session.agentSession, resume);
    session.contextTokens = resume?.contextTokens ?? 0;
    session.checkpoint = resume;
    session.#hasTurnFinished = resume?.isClean ?? false;
    // A resumed session's background tasks ended with its old process.
    session.nativeTools.endTasks();
    session.prompts = resume?.prompts ?? 0;
    if (isPiMode) await session.#requireBridge(listed);
    return session;
  }

  private constructor(deps: ChatDeps, agent: RunningAgent, setupKey: string) {
    this.#deps = deps;
    this.agent = agent;
    this.#setupKey = setupKey;
    this.nativeTools = new NativeToolTracker(deps, () => this.id);
  }

  get id(): string {
    return this.agentSession.id;
  }

  /** Sends `content`, which brings the session up to date with Pi's `messages`. */
  prompt(content: Content[], messages: Message[]): void {
    this.#beforePrompt = this.checkpoint ?? this.#checkpointAt([], true);
    this.#latestCalls.clear();
    // Lost results are sent only with a turn's first prompt, so steering must keep them for the next turn.
    if (this.#beforePrompt.isClean) this.#abandonedCalls.clear();
    this.agentSession.prompt(content);
    this.prompts++;
    this.saveCheckpoint(messages, { isClean: false });
  }

  /** Records that the session has seen `messages`. Only a clean checkpoint lets a later turn continue the session. */
  saveCheckpoint(messages: Message[], { isClean }: { isClean: boolean }): void {
    this.#hasTurnFinished = isClean;
    this.checkpoint = this.#checkpointAt(messages, isClean && !this.#tickets?.hasUnredeemed);
    this.#store?.save(this.checkpoint);
  }

  /** Cancels the prompt and any background tasks, and closes open dialogs. */
  interrupt(): Interruption {
    this.listener = undefined;
    this.#dialogAbort.abort();
    this.#dialogAbort = new AbortController();
    this.#isStopping = true;
    const calls = this.nativeTools.interrupt();
    const stopped = this.agentSession.cancel().then((fate) => {
      this.#isStopping = false;
      this.#afterCancel(fate);
    });
    return { calls, stopped };
  }

  onEvent(event: AgentEvent): void {
    // A call that was refused only because of the cancel gets no "denied" card: the user denied nothing.
    if (this.#isStopping && event.type === "activity" && event.activity.status === "denied") return;
    if (event.type === "activity" && !this.nativeTools.track(event.activity)) return;
    if (event.type === "activity") this.#latestCalls.add(event.activity.id);
    const isNewCall = event.type === "context" && event.tokens > 0 && event.tokens !== this.contextTokens;
    if (event.type === "context") {
      this.contextTokens = event.tokens;
      this.#latestCalls.clear();
    }
    if (event.type === "notice" && event.kind === "warning") this.#deps.host.say(event.text, "warning");
    if (this.listener) this.listener.onEvent(event);
    // Text that follows a stopped turn is the rest of that turn's answer, not news from a background task.
    else if (this.#hasTurnFinished) {
      this.nativeTools.onEventBetweenTurns(event);
      if (isNewCall) this.onCallBetweenTurns?.(event.tokens);
    }
  }

  async approve(activity: Activity): Promise<boolean> {
    const { limits } = this.agent.launch;
    if (!limits || this.#isStopping) return false;
    return this.#waitOnUser(this.#deps.host.approve(activity, limits, this.#dialogAbort.signal));
  }

  ask(question: Question): Promise<string[] | undefined> {
    return this.#waitOnUser(this.#deps.host.ask(question, this.#dialogAbort.signal));
  }

  #checkpointAt(messages: Message[], isClean: boolean): Checkpoint {
    return {
      version: 1,
      sessionId: this.id,
      setup: this.#setupKey,
      count: messages.length,
      digest: digestMessages(messages),
      isClean,
      contextTokens: this.contextTokens,
      prompts: this.prompts,
      ...(this.#abandonedCalls.size > 0 && { lostCalls: [...this.#abandonedCalls] }),
    };
  }

  /** Moves the checkpoint to what the agent holds after a cancel, so that the next prompt can continue from there. */
  #afterCancel(fate: PromptFate): void {
    if (fate === "forgotten") {
      this.checkpoint = this.#beforePrompt;
      this.contextTokens = this.checkpoint?.contextTokens ?? 0;
      return;
    }
    if (fate === "unknown" || !this.checkpoint || this.#tickets?.hasUnredeemed) return;
    const lost = fate === "kept" ? {} : { lostCalls: [...this.#abandonedCalls, ...this.#latestCalls] };
    this.checkpoint = { ...this.checkpoint, ...lost, isClean: true, contextTokens: this.contextTokens };
    this.#store?.save(this.checkpoint);
  }

  async #waitOnUser<T>(answer: Promise<T>): Promise<T> {
    this.openDialogs++;
    try {
      return await answer;
    } finally {
      this.openDialogs--;
    }
  }

  #bridgeOffer(tools: OfferedTool[]): BridgeOffer {
    const call: BridgeOffer["call"] = async (name, args, signal) => {
      const tool = tools.find((offered) => offered.name === name);
      if (tool === INERT_TOOL) return bridgeError("This tool does nothing. Answer in text.");
      if (!this.listener) return bridgeError("Pi runs tools only during a turn, and none is under way.");
      const id = `call_${randomUUID().slice(0, 23)}`;
      signal?.addEventListener("abort", () => this.#abandonedCalls.add(id));
      try {
        const result = await this.listener.onCall({ id, ...(tool?.toPiCall?.(args) ?? { name, args }) }, signal);
        // Noted only now: a call can overtake the `context` event of the step that made it.
        this.#latestCalls.add(id);
        return result;
      } catch (error) {
        return bridgeError(messageOf(error));
      }
    };
    if (this.agent.launch.mode === "pi" || tools.length === 0) return { tools, call };
    this.#tickets = new TicketedOffer({ tools, call }, this.#deps.backend.bridgedCallLimitMs * TICKET_TIME_SHARE);
    return this.#tickets;
  }

  /** An agent silently skips an MCP server that fails to connect. In `pi` mode that would leave the model no tools. */
  async #requireBridge(listed: Promise<void>): Promise<void> {
    const { backend, runtime } = this.#deps;
    const limitMs = Math.min(BRIDGE_WAIT_MS, runtime.settings.current.startupTimeoutMs);
    await within(limitMs, Promise.race([listed, this.agent.process.closed]));
    // If the process has died, the next request to it fails with a better reason than this one.
    if (!this.isBridgeMissing || !this.agent.process.isAlive) return;
    this.agentSession.release();
    const message = `${backend.label} did not connect to Pi's tools. ${backend.bridgeAdvice(this.agent.launch)}`;
    throw new FailureError({ kind: "invalid", message });
  }
}
