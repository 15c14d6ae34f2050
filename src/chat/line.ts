import { randomUUID } from "node:crypto";
import type { AgentSession, ChatBackend, Question, SessionHost } from "../core/agent.ts";
import { type Offer, type ToolResult, toolError } from "../core/bridge.ts";
import { type Activity, type AgentEvent, hasSideEffects, isOver } from "../core/events.ts";
import { FailureError, messageOf } from "../core/failure.ts";
import { plural } from "../core/text.ts";
import type { Machine } from "../system/machine.ts";
import type { Agent } from "./agent-slot.ts";
import { type Checkpoint, digestMessages } from "./checkpoint.ts";
import type { ChatHost, Message, OfferedTool, ToolCall } from "./request.ts";
import { TicketedOffer } from "./tickets.ts";

/** What a conversation is made of. */
export interface Parts {
  machine: Machine;
  backend: ChatBackend;
  host: ChatHost;
}

/** The turn that a line is working for. */
export interface Listener {
  onEvent(event: AgentEvent): void;
  onCall(call: ToolCall): Promise<ToolResult>;
}

export interface LineSetup {
  /** The digest that checkpoints compare. */
  key: string;
  instructions: string;
  tools: OfferedTool[];
}

/** Google rejects a request whose list of tools is empty. */
const INERT_TOOL: OfferedTool = {
  name: "nothing",
  description: "Does nothing. Never call it.",
  parameters: { type: "object", properties: {} },
};
const BRIDGE_WAIT_MS = 15_000;
/** A ticket goes out at this share of the agent's limit for one call. */
const TICKET_AT = 5 / 6;

export const checkpointName = (sessionId: string): string => `checkpoint:${sessionId}`;

/** One agent session: its tools, its own calls under way, and how much of Pi's history it holds. */
export class Line implements SessionHost {
  readonly agent: Agent;
  readonly running = new Map<string, Activity>();
  session!: AgentSession;
  checkpoint?: Checkpoint;
  listener?: Listener;
  /** How many questions the user has yet to answer. */
  dialogs = 0;
  contextTokens = 0;
  prompts = 0;
  /** Whether tools were offered and the agent never asked for them. */
  isBridgeMissing = false;
  readonly #parts: Parts;
  readonly #key: string;
  /** Calls that have had their card, whatever the agent still says of them. */
  readonly #interrupted = new Set<string>();
  /** Background tasks that a cancel or an earlier process has ended. The agent records neither. */
  readonly #endedTasks = new Set<string>();
  #tickets?: TicketedOffer;
  #dialogLife = new AbortController();
  #aside = "";

  static async open(parts: Parts, agent: Agent, setup: LineSetup, resume?: Checkpoint): Promise<Line> {
    const line = new Line(parts, agent, setup.key);
    const isFenced = agent.launch.mode === "pi";
    const tools = isFenced && setup.tools.length === 0 ? [INERT_TOOL] : setup.tools;
    const offer = line.#offer(tools);
    const listed = agent.bridge.serve(offer);
    line.isBridgeMissing = tools.length > 0;
    listed.then(() => {
      line.isBridgeMissing = false;
    });
    agent.sessions++;
    const { instructions } = setup;
    line.session = await agent.process.open({
      host: line,
      instructions,
      bridged: offer.tools.map(({ name }) => name),
      resume: resume?.sessionId,
    });
    line.checkpoint = resume;
    line.endTasks();
    line.prompts = resume?.prompts ?? 0;
    if (isFenced) await line.#requireBridge(listed);
    return line;
  }

  private constructor(parts: Parts, agent: Agent, key: string) {
    this.#parts = parts;
    this.agent = agent;
    this.#key = key;
  }

  get runningCalls(): Activity[] {
    return [...this.running.values()].filter(({ status }) => status === "running");
  }

  /** Whether ending the session would end work that is still under way. */
  get isBusy(): boolean {
    return this.runningCalls.length > 0 || this.backgroundTasks().length > 0;
  }

  backgroundTasks(): string[] {
    const tasks = this.#parts.backend.backgroundTasks?.(this.session.id) ?? [];
    // Remembered, since only the end of the agent's transcript is read.
    for (const { id, isFinished } of tasks) if (isFinished) this.#endedTasks.add(id);
    return tasks.flatMap(({ id }) => (this.#endedTasks.has(id) ? [] : id));
  }

  /** Notes that the session has been sent `messages`. It is clean once its reply to them has ended well. */
  mark(messages: Message[], isClean: boolean): void {
    this.checkpoint = {
      version: 1,
      sessionId: this.session.id,
      setup: this.#key,
      count: messages.length,
      digest: digestMessages(messages),
      isClean: isClean && !this.#tickets?.hasUnredeemed,
      contextTokens: this.contextTokens,
      prompts: this.prompts,
    };
    const { backend, machine, host } = this.#parts;
    if (backend.keepsSessions && !host.isSideCall)
      machine.store.remember(checkpointName(this.session.id), this.checkpoint);
  }

  /** Stops all that the session is doing. Returns the calls that this cuts short, whose outcome nobody knows. */
  interrupt(): { lost: Activity[]; stopped: Promise<void> } {
    this.listener = undefined;
    this.#dialogLife.abort();
    this.#dialogLife = new AbortController();
    const lost = this.runningCalls;
    for (const activity of lost) {
      this.#interrupted.add(activity.id);
      this.#track({ ...activity, status: "unknown", durationMs: Date.now() - activity.startedAt });
    }
    this.running.clear();
    const ended = this.endTasks();
    if (ended > 0) this.#parts.host.say(`Stopped ${plural(ended, "background task")}.`, "warning");
    this.#parts.host.showRunning([]);
    return { lost, stopped: this.session.cancel() };
  }

  onEvent(event: AgentEvent): void {
    if (event.type === "activity" && this.#interrupted.has(event.activity.id)) return;
    if (event.type === "activity") this.#track(event.activity);
    if (event.type === "context") this.contextTokens = event.tokens;
    if (event.type === "notice" && event.kind === "warning") this.#parts.host.say(event.text, "warning");
    if (this.listener) this.listener.onEvent(event);
    else this.#betweenTurns(event);
  }

  async approve(activity: Activity): Promise<boolean> {
    const { workspace } = this.agent.launch;
    return (
      workspace !== undefined &&
      this.#waitOnUser(this.#parts.host.approve(activity, workspace, this.#dialogLife.signal))
    );
  }

  ask(question: Question): Promise<string[] | undefined> {
    return this.#waitOnUser(this.#parts.host.ask(question, this.#dialogLife.signal));
  }

  /** Notes that the live background tasks are over, and says how many there were. */
  endTasks(): number {
    const live = this.backgroundTasks();
    for (const id of live) this.#endedTasks.add(id);
    return live.length;
  }

  async #waitOnUser<T>(answer: Promise<T>): Promise<T> {
    this.dialogs++;
    try {
      return await answer;
    } finally {
      this.dialogs--;
    }
  }

  #track(activity: Activity): void {
    const { host, machine } = this.#parts;
    if (isOver(activity)) {
      this.running.delete(activity.id);
      machine.trace("tool.end", { kind: activity.kind, status: activity.status, durationMs: activity.durationMs });
      host.showCard(activity);
    } else {
      const isStarting = activity.status === "running" && this.running.get(activity.id)?.status !== "running";
      if (isStarting && hasSideEffects(activity)) host.noteStart(activity);
      this.running.set(activity.id, activity);
    }
    host.showRunning([...this.running.values()]);
  }

  /** `agy` goes on working after a turn, and marks the end of what it then says only by a usage update. */
  #betweenTurns(event: AgentEvent): void {
    if (event.type === "text" && this.checkpoint?.isClean) this.#aside += event.text;
    if (event.type !== "context" || this.#aside.trim() === "") return;
    const title = `${this.#parts.backend.label}, in the background`;
    const output = this.#aside.trim();
    this.#parts.host.showRunning([...this.running.values()]);
    this.#aside = "";
    this.#parts.host.showCard({
      id: randomUUID(),
      tool: "message",
      kind: "other",
      title,
      status: "done",
      paths: [],
      output,
      startedAt: Date.now(),
    });
  }

  #offer(tools: OfferedTool[]): Offer {
    const call: Offer["call"] = async (name, args) => {
      const tool = tools.find((offered) => offered.name === name);
      if (tool === INERT_TOOL) return toolError("This tool does nothing. Answer in text.");
      if (!this.listener) return toolError("Pi runs tools only during a turn, and none is under way.");
      try {
        return await this.listener.onCall({
          id: `call_${randomUUID().slice(0, 23)}`,
          ...(tool?.toPiCall?.(args) ?? { name, args }),
        });
      } catch (error) {
        return toolError(messageOf(error));
      }
    };
    if (this.agent.launch.mode === "pi" || tools.length === 0) return { tools, call };
    this.#tickets = new TicketedOffer({ tools, call }, this.#parts.backend.bridgedCallLimitMs * TICKET_AT);
    return this.#tickets;
  }

  /** An MCP server that fails to connect is skipped in silence, which would leave the model with no tools at all. */
  async #requireBridge(listed: Promise<void>): Promise<void> {
    const { backend, machine } = this.#parts;
    const late = Promise.withResolvers<void>();
    const timer = setTimeout(late.resolve, Math.min(BRIDGE_WAIT_MS, machine.settings.current.startupTimeoutMs));
    await Promise.race([listed, late.promise, this.agent.process.closed]);
    clearTimeout(timer);
    // If the process has died, the next request says how.
    if (!this.isBridgeMissing || !this.agent.process.isAlive) return;
    this.session.release();
    const message = `${backend.label} did not connect to Pi's tools. ${backend.bridgeAdvice(this.agent.launch)}`;
    throw new FailureError({ kind: "invalid", message });
  }
}
