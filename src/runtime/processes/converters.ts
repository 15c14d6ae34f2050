// Slow work, and work on files that strangers wrote, runs in child processes. There it cannot freeze or end the host.
// A worker thread would not do: when native code or WebAssembly runs out of memory, the whole process dies.
import { anyOf } from "../../core/abort.ts";
import { Semaphore } from "../../core/semaphore.ts";
import type { Env } from "../../core/settings.ts";
import { ConverterProcess, type ConverterRequest } from "./converter-process.ts";

const MAX_PROCESSES = 2;
const DEADLINE_MS = 30_000;
const IDLE_MS = 10_000;

type Functions<Module> = { [Name in keyof Module]: (...args: never[]) => unknown };

/** The functions of one module, as they are called from the host. */
export interface Converter<Module extends Functions<Module>> {
  /** A throw, a crash or a passed limit fails this call alone, with a sentence that names the cause. */
  run<Name extends keyof Module & string>(
    name: Name,
    ...args: Parameters<Module[Name]>
  ): Promise<Awaited<ReturnType<Module[Name]>>>;
}

interface CallOptions {
  signal?: AbortSignal;
  /** For each call, not counting its wait for a process. */
  deadlineMs?: number;
}

/** A small pool of processes, each of which runs one call at a time. They start on first use, and end when idle. */
export class Converters {
  readonly #env: Env;
  readonly #slots = new Semaphore(MAX_PROCESSES);
  readonly #running = new Set<ConverterProcess>();
  /** Each with the timer that ends it. */
  readonly #idle = new Map<ConverterProcess, NodeJS.Timeout>();

  constructor(env: Env) {
    this.#env = env;
  }

  /** `module` is a name in hosts/converter/main.ts. It starts to load now, while the caller waits for the network. */
  open<Module extends Functions<Module>>(module: string, limits: CallOptions = {}): Converter<Module> {
    if (this.#running.size === 0) this.#rest(this.#start());
    for (const converter of this.#idle.keys()) converter.send({ module });
    return { run: (name, ...args) => this.#run({ module, call: { name, args } }, limits) as never };
  }

  close(): void {
    for (const converter of this.#running) this.#end(converter);
  }

  async #run(request: ConverterRequest, { signal, deadlineMs = DEADLINE_MS }: CallOptions): Promise<unknown> {
    const release = await this.#slots.take(anyOf(signal)).catch(() => Promise.reject(signal?.reason));
    const call = new AbortController();
    // While a call is in progress, this timer is what keeps the host alive.
    const deadline = setTimeout(
      () => call.abort(new Error(`It took more than ${deadlineMs / 1000} s to process.`)),
      deadlineMs,
    );
    try {
      signal?.throwIfAborted();
      return await this.#runOn(this.#take(), request, anyOf(signal, call.signal));
    } finally {
      clearTimeout(deadline);
      call.abort();
      release();
    }
  }

  async #runOn(converter: ConverterProcess, request: ConverterRequest, signal: AbortSignal): Promise<unknown> {
    try {
      const reply = await converter.ask(request, signal);
      if ("error" in reply) throw new Error(reply.error);
      if (reply.isSpent) this.#end(converter);
      else this.#rest(converter);
      return reply.value;
    } catch (error) {
      // It may still be at work, and a library that has thrown may be left in any state.
      this.#end(converter);
      throw error;
    }
  }

  /** The process that was used last, which is the warmest, or else a new one. */
  #take(): ConverterProcess {
    const converter = [...this.#idle.keys()].at(-1) ?? this.#start();
    this.#wake(converter);
    return converter;
  }

  #start(): ConverterProcess {
    const converter = new ConverterProcess(this.#env);
    this.#running.add(converter);
    converter.ended.then(() => this.#end(converter));
    return converter;
  }

  #rest(converter: ConverterProcess): void {
    if (this.#running.has(converter))
      this.#idle.set(converter, setTimeout(() => this.#end(converter), IDLE_MS).unref());
  }

  #wake(converter: ConverterProcess): void {
    clearTimeout(this.#idle.get(converter));
    this.#idle.delete(converter);
  }

  #end(converter: ConverterProcess): void {
    this.#wake(converter);
    this.#running.delete(converter);
    converter.end();
  }
}
