import { unlessAborted } from "../../../core/abort.ts";
import type { SessionHost } from "../../../core/agent.ts";
import type { Outcome } from "../../../core/events.ts";
import { FailureError } from "../../../core/failure.ts";
import { API_KEY_ROUTE, allowanceOf, type Readiness } from "../../../core/sign-in.ts";
import { conclude, type Job, type Offer, type Task, type TaskBackend, textOf } from "../../../core/task.ts";
import type { Machine } from "../../../system/machine.ts";
import { conversationFolder, readTranscript, searchesIn } from "./disk.ts";
import { type AgyProcess, startAgy } from "./process.ts";
import { chosenSignIn, glanceAtAgy, keyOf, probeAgy } from "./sign-in.ts";
import type { AgyRules } from "./translator.ts";

const MAX_PROMPT_BYTES = 112 * 1024;
const INSTRUCTIONS = {
  search: "Answer the request with search_web, and use no other tool.",
  answer: "Answer the request directly, and use no tool.",
};

/** agy cannot be stripped of its tools, but it asks before any that leaves its empty folder, and is refused. */
const tripwire: AgyRules["tripwire"] = ({ kind, tool }) =>
  ["web-search", "read", "find"].includes(kind)
    ? undefined
    : { kind: "invalid", message: `agy ran ${tool} without asking, so the task was stopped.` };

interface Worker {
  fingerprint: string;
  process: Promise<AgyProcess>;
  life: AbortController;
}

/** One warm `agy acp` in a private folder, with a fresh session for each task. Never on a personal sign-in. */
export class AgyBackend implements TaskBackend {
  readonly route = "agy";
  readonly #machine: Machine;
  #worker?: Worker;
  #running = 0;
  #idleTimer?: NodeJS.Timeout;

  constructor(machine: Machine) {
    this.#machine = machine;
  }

  offers(): Offer[] {
    return [{ account: { name: "default", env: {} }, program: "antigravity", readiness: glanceAtAgy(this.#machine) }];
  }

  check(): Promise<Readiness> {
    return probeAgy(this.#machine);
  }

  declines(task: Task): string | undefined {
    if (task.content.some((part) => part.type === "image" && !part.mimeType.startsWith("image/")))
      return "agy takes no PDFs.";
    return Buffer.byteLength(textOf(task)) > MAX_PROMPT_BYTES ? "agy silently cuts a prompt over 112 KiB." : undefined;
  }

  run(job: Job): void {
    this.#running++;
    clearTimeout(this.#idleTimer);
    const work = this.#perform(job).finally(() => {
      if (--this.#running === 0)
        this.#idleTimer = setTimeout(() => this.close(), this.#machine.settings.current.idleTtlMs).unref();
    });
    conclude(job, work);
  }

  async close(): Promise<void> {
    const worker = this.#worker;
    this.#worker = undefined;
    clearTimeout(this.#idleTimer);
    worker?.life.abort();
    await worker?.process.then((agy) => agy.close()).catch(() => {});
  }

  async #perform(job: Job): Promise<void> {
    const { task, signal } = job;
    const agy = await unlessAborted(this.#process(), signal);
    if (allowanceOf(agy.signIn) !== "everything") {
      throw new FailureError({
        kind: "auth",
        message: `On a personal Google sign-in, agy runs no tasks. ${API_KEY_ROUTE}`,
      });
    }
    const ended = Promise.withResolvers<Outcome>();
    let isHeard = true;
    const host: SessionHost = {
      onEvent: (event) => (event.type === "end" ? ended.resolve(event.outcome) : isHeard && job.emit(event)),
      approve: async ({ kind }) => kind === "web-search" && task.kind === "search",
      ask: async () => undefined,
    };
    const session = await agy.open({ host, instructions: INSTRUCTIONS[task.kind], bridged: false });
    try {
      await session.select({ id: task.model });
      signal.throwIfAborted();
      job.startClock();
      session.prompt(task.content);
      const outcome = await unlessAborted(ended.promise, signal);
      if (outcome.status === "failed") throw new FailureError(outcome.failure);
    } finally {
      isHeard = false;
      // Closing the session stops its work without a cancel, whose deadline would end the other tasks' process.
      session.release();
      const folder = conversationFolder(this.#machine, session.id);
      for (const grounding of searchesIn((folder && readTranscript(folder)) || []))
        job.emit({ type: "sources", grounding });
    }
  }

  #process(): Promise<AgyProcess> {
    const machine = this.#machine;
    const fingerprint = JSON.stringify([machine.settings.current.agyBinary, chosenSignIn(machine), keyOf(machine)]);
    if (this.#worker?.fingerprint === fingerprint) return this.#worker.process;
    this.#worker?.life.abort();
    const life = new AbortController();
    const worker = { fingerprint, life, process: startAgy(machine, { tripwire }, life.signal) };
    void worker.process
      .then(({ closed }) => closed)
      .catch(() => {})
      .then(() => {
        if (this.#worker === worker) this.#worker = undefined;
      });
    this.#worker = worker;
    return worker.process;
  }
}
