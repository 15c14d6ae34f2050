import { randomUUID } from "node:crypto";
import { type Activity, type AgentEvent, hasSideEffects, isOver } from "../core/events.ts";
import { plural } from "../core/text.ts";
import type { ChatDeps } from "./request.ts";

/** Tracks a session's calls to the agent's own tools, during a turn or after it, and shows one card for each. */
export class NativeToolTracker {
  readonly #deps: ChatDeps;
  readonly #sessionId: () => string;
  /** The calls that are running or waiting for approval, by id. */
  readonly #unfinished = new Map<string, Activity>();
  /** The ids of interrupted calls. Their cards are already shown, so later updates are ignored. */
  readonly #interrupted = new Set<string>();
  /** The ids of background tasks that have ended. The agent's own list may show a cancelled or old one as running. */
  readonly #endedTasks = new Set<string>();
  #backgroundText = "";

  constructor(deps: ChatDeps, sessionId: () => string) {
    this.#deps = deps;
    this.#sessionId = sessionId;
  }

  get running(): Activity[] {
    return [...this.#unfinished.values()].filter(({ status }) => status === "running");
  }

  /** Whether a tool call or a background task is still running. */
  get isBusy(): boolean {
    return this.running.length > 0 || this.backgroundTasks().length > 0;
  }

  /** The ids of the background tasks that are still running. */
  backgroundTasks(): string[] {
    const tasks = this.#deps.backend.backgroundTasks?.(this.#sessionId()) ?? [];
    for (const { id, isFinished } of tasks) if (isFinished) this.#endedTasks.add(id);
    return tasks.flatMap(({ id }) => (this.#endedTasks.has(id) ? [] : id));
  }

  /** Marks every running background task as ended, and returns how many there were. */
  endTasks(): number {
    const live = this.backgroundTasks();
    for (const id of live) this.#endedTasks.add(id);
    return live.length;
  }

  /** Takes an update to a call. Returns false if it is ignored, because the call was interrupted. */
  track(activity: Activity): boolean {
    const { host, runtime } = this.#deps;
    if (this.#interrupted.has(activity.id)) return false;
    if (isOver(activity)) {
      this.#unfinished.delete(activity.id);
      runtime.trace("tool.end", { kind: activity.kind, status: activity.status, durationMs: activity.durationMs });
      host.showCard(activity);
    } else {
      const isStarting = activity.status === "running" && this.#unfinished.get(activity.id)?.status !== "running";
      if (isStarting && hasSideEffects(activity)) host.noteStart(activity);
      this.#unfinished.set(activity.id, activity);
    }
    host.showRunning(this.running);
    return true;
  }

  /** For a session that is being cancelled: gives each running call the status `unknown`, and returns those calls. */
  interrupt(): Activity[] {
    const { host } = this.#deps;
    const calls = this.running.map(
      (call): Activity => ({ ...call, status: "unknown", durationMs: Date.now() - call.startedAt }),
    );
    for (const call of calls) {
      this.track(call);
      this.#interrupted.add(call.id);
    }
    this.#unfinished.clear();
    const ended = this.endTasks();
    if (ended > 0) host.say(`Stopped ${plural(ended, "background task")}.`, "warning");
    host.showRunning([]);
    return calls;
  }

  /** Shows what the agent writes between turns as a card. Only a `context` event tells that such a message is complete. */
  onEventBetweenTurns(event: AgentEvent): void {
    const { host, backend } = this.#deps;
    if (event.type === "text") this.#backgroundText += event.text;
    if (event.type !== "context" || this.#backgroundText.trim() === "") return;
    const message = {
      title: `${backend.label}, in the background`,
      output: this.#backgroundText.trim(),
      startedAt: Date.now(),
    };
    this.#backgroundText = "";
    host.showCard({ id: randomUUID(), tool: "message", kind: "other", status: "done", paths: [], ...message });
    host.showRunning(this.running);
  }
}
