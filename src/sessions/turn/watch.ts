import type { AgentEvent } from "../../core/events.ts";
import { type Failure, withAdvice } from "../../core/failure.ts";
import { clip, formatDuration, oneLine } from "../../core/text.ts";
import { type Deadlines, Watchdog } from "../../routing/watchdog.ts";
import type { ChatSession } from "../chat-session.ts";
import type { ChatDeps } from "../request.ts";

export interface WatchedTurn {
  /** The turn's session, but only while the turn is streaming. */
  activeSession(): ChatSession | undefined;
  fail(failure: Failure): void;
}

/** Times one turn: fails it when it stalls or passes a deadline, and writes its statistics to the trace. */
export class TurnWatch {
  readonly #deps: ChatDeps;
  readonly #turn: WatchedTurn;
  readonly #deadlines: Deadlines;
  readonly #watchdog: Watchdog;
  readonly #startedAt = Date.now();
  readonly #stats = {
    toolCalls: 0,
    thoughtChunks: 0,
    longestToolMs: 0,
    firstTextMs: undefined as number | undefined,
  };
  #bridgedCallStartedAt = 0;

  constructor(deps: ChatDeps, turn: WatchedTurn) {
    const { promptIdleTimeoutMs, toolTimeoutMs, promptTimeoutMs } = deps.runtime.settings.current;
    this.#deps = deps;
    this.#turn = turn;
    this.#deadlines = { silenceMs: promptIdleTimeoutMs, toolMs: toolTimeoutMs, totalMs: promptTimeoutMs };
    this.#watchdog = new Watchdog(this.#deadlines, {
      isWaiting() {
        const session = turn.activeSession();
        return !session || session.openDialogs > 0;
      },
      // Calls left running by an earlier turn do not count against this turn's deadlines.
      runningTools: () =>
        (turn.activeSession()?.nativeTools.running ?? [])
          .filter(({ startedAt }) => startedAt >= this.#startedAt)
          .map(({ id }) => id),
      onDeadline: (deadline, toolId) => this.#onDeadline(deadline, toolId),
    });
  }

  onEvent(event: AgentEvent): void {
    if (["text", "thought", "activity"].includes(event.type)) this.#watchdog.progress();
    if (event.type === "text") this.#stats.firstTextMs ??= Date.now() - this.#startedAt;
    if (event.type === "thought") this.#stats.thoughtChunks++;
    if (event.type === "activity" && event.activity.durationMs !== undefined)
      this.#onToolEnd(event.activity.durationMs);
  }

  bridgedCallStarted(): void {
    this.#bridgedCallStartedAt = Date.now();
  }

  bridgedCallEnded(): void {
    this.#onToolEnd(Date.now() - this.#bridgedCallStartedAt);
  }

  /** Each prompt restarts the silence deadline. */
  prompted(textChars: number): void {
    this.#watchdog.progress();
    this.#deps.runtime.trace("prompt.start", { textChars });
  }

  stop(outcome: Failure["kind"] | "done"): void {
    this.#watchdog.stop();
    this.#deps.runtime.trace("prompt.end", { outcome, durationMs: Date.now() - this.#startedAt, ...this.#stats });
  }

  #onToolEnd(durationMs: number): void {
    this.#watchdog.progress();
    this.#stats.toolCalls++;
    this.#stats.longestToolMs = Math.max(this.#stats.longestToolMs, durationMs);
  }

  #onDeadline(deadline: keyof Deadlines, toolId = ""): void {
    const { backend, host } = this.#deps;
    const limit = formatDuration(this.#deadlines[deadline]);
    if (deadline === "silenceMs" && this.#turn.activeSession()?.nativeTools.backgroundTasks().length) {
      // An agent that is waiting for its background tasks is silent, but has not stalled.
      host.working("Waiting on background tasks; Esc stops them");
      queueMicrotask(() => this.#watchdog.progress());
      return;
    }
    if (deadline === "silenceMs") {
      this.#turn.fail({
        kind: "stalled",
        ...withAdvice(`${backend.label} made no progress for ${limit}.`, "Send it again."),
      });
      return;
    }
    const title = this.#turn.activeSession()?.nativeTools.running.find(({ id }) => id === toolId)?.title;
    const what = `${title ? `"${clip(oneLine(title), 80)}"` : "This turn"} has run for ${limit}`;
    if (host.isWatched()) host.say(`${what}. Esc stops it.`, "warning");
    else {
      this.#turn.fail({
        kind: "invalid",
        message: `${what}, which is the limit with nobody watching. docs/settings.md says how to raise it.`,
      });
    }
  }
}
