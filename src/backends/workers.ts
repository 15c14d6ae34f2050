// The lifecycle of the warm processes that run requests, whichever program they are.

import { type FailureKind, failureOf } from "../core/failure.ts";
import { mediaBytesOf } from "../core/media.ts";
import type { ToolRequest } from "../core/tool-request.ts";
import type { Runtime } from "../runtime/runtime.ts";
import type { RouteCall } from "./route-backend.ts";

/** Gemini CLI starts at 240 MB and frees no session. These estimates keep it under 400, and serve for agy too. */
const GROWTH_LIMIT_BYTES = 100e6;
const SESSION_BYTES = 2.5e6;
const COPIES_OF_A_PROMPT = 8;
const BASE64_GROWTH = 4 / 3;

/** Failures that the same process would meet again, since its sign-in and tool limits are fixed when it starts. */
const LASTING_FAILURES: FailureKind[] = ["auth", "banned", "missing", "unfit", "crashed", "unresponsive"];

const sizeOf = ({ content }: ToolRequest): number =>
  content.reduce(
    (sum, part) => sum + (part.type === "text" ? part.text.length : mediaBytesOf(part) * BASE64_GROWTH),
    0,
  );

/** One process that runs requests side by side, each in a session of its own. */
export abstract class Worker {
  /** Settles once the process and its folder are gone. */
  abstract readonly closed: Promise<unknown>;
  /** On the settings of the request that started it. */
  protected readonly runtime: Runtime;
  /** Aborting this ends the process. */
  protected readonly lifetime = new AbortController();
  protected running = 0;
  #requests = 0;
  #grownBy = 0;
  #isRetired = false;
  #idleTimer?: NodeJS.Timeout;

  constructor(runtime: Runtime) {
    this.runtime = runtime;
  }

  protected abstract perform(routeCall: RouteCall): Promise<void>;

  /** It has served as many requests, or grown as large, as one process may. */
  get isDueForReplacement(): boolean {
    return this.#requests >= this.runtime.settings.current.maxPromptSessions || this.#grownBy >= GROWTH_LIMIT_BYTES;
  }

  get isRetired(): boolean {
    return this.#isRetired;
  }

  async run(routeCall: RouteCall): Promise<void> {
    this.#requests++;
    this.running++;
    this.#grownBy += SESSION_BYTES + sizeOf(routeCall.toolRequest) * COPIES_OF_A_PROMPT;
    if (this.#grownBy >= GROWTH_LIMIT_BYTES) this.retire();
    clearTimeout(this.#idleTimer);
    try {
      await this.perform(routeCall);
    } catch (error) {
      if (LASTING_FAILURES.includes(failureOf(error).kind)) this.retire();
      throw error;
    } finally {
      this.running--;
      this.startIdleTimer();
    }
  }

  /** Takes no more requests, and ends when those under way have. */
  retire(): void {
    this.#isRetired = true;
    if (this.running === 0) void this.close();
  }

  close(): Promise<unknown> {
    this.#isRetired = true;
    clearTimeout(this.#idleTimer);
    this.lifetime.abort();
    return this.closed;
  }

  /** Once no request is under way, ends the process at the idle limit, or at once if it is retired. */
  startIdleTimer(): void {
    if (this.running > 0) return;
    if (this.#isRetired) void this.close();
    else this.#idleTimer = setTimeout(() => this.close(), this.runtime.settings.current.idleTtlMs).unref();
  }
}

/** What a call needs of its worker. */
export interface WorkerSpec {
  /** All that is fixed when the process starts. A worker that started with anything else is retired. */
  fingerprint: unknown;
  start(): Worker;
}

const nameFor = ({ account, toolRequest: { kind, offer } }: RouteCall): string =>
  JSON.stringify([account.name, kind, offer !== undefined]);

/** Keeps one worker for each account and kind of request. */
export class Pool {
  readonly #current = new Map<string, { worker: Worker; fingerprint: string }>();
  /** Includes those that are finishing their last requests. */
  readonly #alive = new Set<Worker>();

  async run(routeCall: RouteCall, spec: WorkerSpec): Promise<void> {
    const worker = this.#workerFor(routeCall, spec);
    try {
      await worker.run(routeCall);
    } finally {
      if (worker.isDueForReplacement) worker.retire();
    }
    // After a shutdown or a change of settings, a successor would be left running or be on the old account.
    const isCurrent = this.#current.get(nameFor(routeCall))?.worker === worker;
    const wantsSuccessor = worker.isDueForReplacement && isCurrent && !routeCall.signal.aborted;
    // The successor starts now, so that the next request finds it warm.
    if (wantsSuccessor && !routeCall.runtime.settings.current.noPrewarm) this.#workerFor(routeCall, spec);
  }

  async close(): Promise<void> {
    this.#current.clear();
    await Promise.all([...this.#alive].map((worker) => worker.close()));
  }

  #workerFor(routeCall: RouteCall, spec: WorkerSpec): Worker {
    const name = nameFor(routeCall);
    const fingerprint = JSON.stringify(spec.fingerprint);
    const current = this.#current.get(name);
    if (current?.fingerprint === fingerprint && !current.worker.isRetired) return current.worker;

    current?.worker.retire();
    const worker = spec.start();
    worker.startIdleTimer();
    this.#current.set(name, { worker, fingerprint });
    this.#alive.add(worker);
    void worker.closed.then(() => {
      worker.retire();
      this.#alive.delete(worker);
    });
    return worker;
  }
}
