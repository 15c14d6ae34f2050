import { unlessAborted } from "../../../core/abort.ts";
import type { SessionHost } from "../../../core/agent.ts";
import type { Outcome } from "../../../core/events.ts";
import { CANCELLED, failureOf } from "../../../core/failure.ts";
import type { Account } from "../../../core/setting-types.ts";
import type { Job, Task } from "../../../core/task.ts";
import type { Machine } from "../../../system/machine.ts";
import { Connection } from "../connection.ts";
import { type Dialect, Session } from "../session.ts";
import { WIRE } from "../wire.ts";
import type { Fence } from "./fence.ts";
import { geminiProfile } from "./profile.ts";
import { loggedSearches } from "./search-result.ts";
import { GeminiTranslator } from "./translator.ts";
import { breachOf, buildWorkerFence, type Duty } from "./worker-fence.ts";
import { type LogState, Report } from "./worker-report.ts";

/** Sessions open one at a time, in 60 ms each, so a burst of searches would queue without these. */
const SPARE_SESSIONS = { search: 8, answer: 1 };
/** Spares are opened once the task that took one is waiting for Google. */
const RESTOCK_DELAY_MS = 100;

/** The CLI starts at 240 MB and frees no session. These estimates keep it under 400. */
const GROWTH_LIMIT_BYTES = 100e6;
const SESSION_BYTES = 2.5e6;
const COPIES_OF_A_PROMPT = 8;

/** One Gemini CLI process that runs tasks side by side, each in a session of its own. */
export class Worker {
  readonly duty: Duty;
  /** Settles once the process and its folder are gone. */
  readonly closed: Promise<void>;
  readonly #machine: Machine;
  readonly #fence: Fence;
  readonly #connection: Promise<Connection>;
  readonly #life = new AbortController();
  readonly #spares: Promise<string>[] = [];
  #tasks = 0;
  #running = 0;
  #grownBy = 0;
  #isRetired = false;
  #idleTimer?: NodeJS.Timeout;
  #restockTimer?: NodeJS.Timeout;

  constructor(machine: Machine, account: Account, duty: Duty) {
    const profile = geminiProfile(machine, account, machine.root);
    this.duty = duty;
    this.#machine = machine;
    this.#fence = buildWorkerFence(machine, account, duty);
    const { command } = this.#fence;
    const args = [...command.args, "--acp", "-m", duty.model];
    this.#connection = Connection.start(machine, profile, { ...command, args }, this.#life.signal);
    this.closed = this.#connection
      .then(({ closed }) => closed)
      .catch(() => {})
      .then(() => {
        this.#isRetired = true;
        this.#fence.remove();
      });
    this.#rest();
  }

  /** It has done its share, and a successor should start. */
  get isWornOut(): boolean {
    return this.#tasks >= this.#machine.settings.current.maxPromptSessions || this.#grownBy >= GROWTH_LIMIT_BYTES;
  }

  get isRetired(): boolean {
    return this.#isRetired;
  }

  async run(job: Job, log: LogState): Promise<void> {
    this.#tasks++;
    this.#running++;
    this.#grownBy += SESSION_BYTES + sizeOf(job.task) * COPIES_OF_A_PROMPT;
    if (this.#grownBy >= GROWTH_LIMIT_BYTES) this.retire();
    clearTimeout(this.#idleTimer);
    try {
      const id = await unlessAborted(this.#spares.shift() ?? this.#open(), job.signal);
      const report = new Report(job, this.duty, log);
      this.#restockSoon();
      const outcome = await this.#prompt(await this.#connection, id, job, report);
      report.settle(outcome, () => loggedSearches(this.#fence.logFolder(), id));
    } catch (error) {
      // A CLI keeps the sign-in that it started with, and a broken fence stays broken.
      if (["auth", "missing", "crashed", "unresponsive"].includes(failureOf(error).kind)) this.#isRetired = true;
      throw error;
    } finally {
      this.#running--;
      this.#rest();
    }
  }

  /** Takes no more tasks, and ends when those in hand have. */
  retire(): void {
    this.#isRetired = true;
    this.#rest();
  }

  close(): Promise<void> {
    this.#isRetired = true;
    clearTimeout(this.#idleTimer);
    clearTimeout(this.#restockTimer);
    this.#life.abort();
    return this.closed;
  }

  async #prompt(connection: Connection, sessionId: string, job: Job, report: Report): Promise<Outcome> {
    const ended = Promise.withResolvers<Outcome>();
    const host: SessionHost = {
      onEvent(event) {
        if (event.type === "end") ended.resolve(event.outcome);
        else if (!job.signal.aborted) report.hear(event);
      },
      approve: async () => false,
      ask: async () => undefined,
    };
    const dialect: Dialect = {
      translator: new GeminiTranslator((activity) => breachOf(this.duty.kind, activity)),
      select: async ({ id }) =>
        id === this.duty.model || connection.control("session/set_model", { sessionId, modelId: id }, WIRE.anything),
      onStuck: () => this.retire(),
    };
    const session = new Session(connection, sessionId, dialect, host);
    try {
      await session.select({ id: job.task.model });
      job.signal.throwIfAborted();
      job.startClock();
      session.prompt(job.task.content);
      return await unlessAborted(ended.promise, job.signal).catch((): Outcome => {
        void session.cancel();
        return { status: "failed", failure: CANCELLED };
      });
    } finally {
      session.release();
    }
  }

  async #open(): Promise<string> {
    const connection = await this.#connection;
    const { sessionId } = await connection.open("session/new", { cwd: this.#fence.command.cwd, mcpServers: [] });
    // From here on the logs go when the folder does, even if Pi is killed.
    this.#fence.logFolder();
    return sessionId ?? "";
  }

  #rest(): void {
    if (this.#running > 0) return;
    if (this.#isRetired) return void this.close();
    clearTimeout(this.#idleTimer);
    this.#idleTimer = setTimeout(() => this.close(), this.#machine.settings.current.idleTtlMs).unref();
    this.#restockSoon();
  }

  #restockSoon(delayMs = RESTOCK_DELAY_MS): void {
    clearTimeout(this.#restockTimer);
    this.#restockTimer = setTimeout(() => this.#restock(), delayMs).unref();
  }

  async #restock(): Promise<void> {
    const wanted = this.#machine.settings.current.noPrewarm ? 0 : SPARE_SESSIONS[this.duty.kind];
    // In a burst the CLI has better things to do.
    if (this.#isRetired || this.#running > 1 || this.#spares.length >= wanted) return;
    const spare = this.#open();
    this.#spares.push(spare);
    await spare.then(
      () => this.#restockSoon(0),
      () => this.retire(),
    );
  }
}

const sizeOf = ({ content }: Task): number =>
  content.reduce((sum, part) => sum + (part.type === "text" ? part.text : part.data).length, 0);
