import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { dirname } from "node:path";
import type { Env } from "../../core/settings.ts";
import { CONVERTER_PROGRAM } from "../package-files.ts";
import { commandForScript } from "./own-script.ts";

/** For the whole process, so it counts buffers and WebAssembly as well as the JavaScript heap. */
export const MAX_MEMORY_MB = 512;

/** Without a `call`, the module is only loaded, and there is no reply. */
export interface ConverterRequest {
  module: string;
  call?: { name: string; args: unknown[] };
}

/** A process that `isSpent` gets no further call. */
export type ConverterReply = { value: unknown; isSpent: boolean } | { error: string };

/** Code in a converter emits this on `process` when it leaves the process unfit for another call. */
export const SPENT = "converter-spent";

const WINDOWS = process.platform === "win32";
/** V8 collects a small heap often. Its limit is no lower than ours, since passing it would dump core. */
const NODE_OPTIONS = `--max-old-space-size=${MAX_MEMORY_MB} --max-semi-space-size=4`;

/** One child process that runs hosts/converter/main.ts. It never keeps its host from exiting. */
export class ConverterProcess {
  readonly #child: ChildProcess;
  /** Resolves once the process is gone, to the error for a call that was in progress. */
  readonly ended: Promise<Error>;

  constructor(env: Env) {
    const script = commandForScript(CONVERTER_PROGRAM);
    const child = spawn(script.command, [...script.args, String(process.pid)], {
      cwd: dirname(CONVERTER_PROGRAM),
      env: { ...env, ...script.env, NODE_OPTIONS },
      stdio: ["ignore", "ignore", "ignore", "ipc"],
      serialization: "advanced",
      // The terminal's Ctrl+C is for the host.
      detached: !WINDOWS,
      windowsHide: true,
    });
    child.unref();
    // Under Bun the channel has no `unref`.
    child.channel?.unref?.();
    this.#child = child;
    this.ended = new Promise((resolve) => {
      child.on("error", ({ message }) => resolve(new Error(`The converter could not start (${message}).`)));
      child.once("exit", (code, signal) => resolve(new Error(causeOfExit(code, signal))));
    });
  }

  send(request: ConverterRequest): void {
    // Sending fails only if the process is gone, which `ended` reports.
    if (this.#child.connected) this.#child.send(request, () => {});
  }

  /** Rejects if the process ends first, or `signal` fires. */
  async ask(request: ConverterRequest, signal: AbortSignal): Promise<ConverterReply> {
    const exited = once(this.#child, "exit", { signal });
    const replied = once(this.#child, "message", { signal });
    this.send(request);
    const [reply] = await Promise.race([replied, exited.then(() => [])]).catch(() => []);
    signal.throwIfAborted();
    if (reply) return reply;
    throw await this.ended;
  }

  end(): void {
    this.#child.kill("SIGKILL");
  }
}

function causeOfExit(code: number | null, signal: string | null): string {
  // This is how its own watchdog ends it, and so does a system that is out of memory.
  const wasKilled = WINDOWS ? code === 1 : signal === "SIGKILL";
  if (wasKilled) return `The converter was stopped, as it is when it needs more than ${MAX_MEMORY_MB} MB of memory.`;
  return `The converter crashed (${signal ? `signal ${signal}` : `exit code ${code}`}).`;
}
