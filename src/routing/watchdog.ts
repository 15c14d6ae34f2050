export interface Deadlines {
  /** Each is off at 0. */
  silenceMs: number;
  toolMs: number;
  totalMs: number;
}

export interface Watched {
  /** Whether Pi or the user is being waited on, which stops every clock. */
  isWaiting(): boolean;
  /** The ids of the agent's own calls that are running. */
  runningTools(): string[];
  /** Called once per deadline passed. */
  onDeadline(deadline: keyof Deadlines, toolId?: string): void;
}

/** Times a turn by counting ticks, so that a sleeping laptop adds nothing. */
export class Watchdog {
  readonly #timer: NodeJS.Timeout;
  #silentMs = 0;

  constructor(deadlines: Deadlines, watched: Watched) {
    const limits = Object.values(deadlines).filter((limit) => limit > 0);
    const tickMs = Math.max(10, Math.min(1000, ...limits.map((limit) => limit / 10)));
    const advance = (elapsedMs: number, deadline: keyof Deadlines, toolId?: string): number => {
      const limit = deadlines[deadline];
      if (elapsedMs < limit && elapsedMs + tickMs >= limit) watched.onDeadline(deadline, toolId);
      return elapsedMs + tickMs;
    };
    let totalMs = 0;
    let toolMs = new Map<string, number>();
    this.#timer = setInterval(() => {
      if (watched.isWaiting()) {
        this.progress();
        return;
      }
      totalMs = advance(totalMs, "totalMs");
      toolMs = new Map(watched.runningTools().map((id) => [id, advance(toolMs.get(id) ?? 0, "toolMs", id)]));
      this.#silentMs = toolMs.size > 0 ? 0 : advance(this.#silentMs, "silenceMs");
    }, tickMs);
  }

  progress(): void {
    this.#silentMs = 0;
  }

  stop(): void {
    clearInterval(this.#timer);
  }
}
