import type { Account } from "../../../core/setting-types.ts";
import type { Readiness } from "../../../core/sign-in.ts";
import { conclude, type Job, type Offer, type TaskBackend } from "../../../core/task.ts";
import type { Machine } from "../../../system/machine.ts";
import { geminiProgram } from "./profile.ts";
import { checkGemini } from "./readiness.ts";
import { geminiSignIn } from "./sign-in.ts";
import { Worker } from "./worker.ts";
import { type Duty, geminiOffers } from "./worker-fence.ts";
import type { LogState } from "./worker-report.ts";

/** Keeps one warm Gemini CLI for each account and kind of task. */
export class AcpBackend implements TaskBackend {
  readonly route = "acp";
  readonly #machine: Machine;
  readonly #onDuty = new Map<string, { worker: Worker; fingerprint: string }>();
  /** Includes those that are finishing their last tasks. */
  readonly #alive = new Set<Worker>();
  readonly #log: LogState = { isUnreadable: false };

  constructor(machine: Machine) {
    this.#machine = machine;
  }

  offers(): Offer[] {
    return geminiOffers(this.#machine);
  }

  check(account: Account): Promise<Readiness> {
    return checkGemini(this.#machine, account);
  }

  run(job: Job): void {
    conclude(job, this.#delegate(job));
  }

  async close(): Promise<void> {
    await Promise.all([...this.#alive].map((worker) => worker.close()));
  }

  async #delegate(job: Job): Promise<void> {
    const { kind, model } = job.task;
    const duty: Duty = { kind, model, synthesises: kind === "search" && this.#log.isUnreadable };
    const worker = this.#workerFor(job.account, duty);
    try {
      await worker.run(job, this.#log);
    } finally {
      if (worker.isWornOut) {
        worker.retire();
        // The successor starts now, so that the next task finds it warm.
        if (!job.signal.aborted && !this.#machine.settings.current.noPrewarm) this.#workerFor(job.account, duty);
      }
    }
  }

  #workerFor(account: Account, duty: Duty): Worker {
    const post = JSON.stringify([account.name, duty.kind]);
    // A session can change its own model, but not the one that its searches use.
    const fixed = duty.kind === "search" ? duty : undefined;
    const signIn = geminiSignIn(this.#machine, account);
    const fingerprint = JSON.stringify([geminiProgram(this.#machine, account), signIn, fixed]);
    const current = this.#onDuty.get(post);
    if (current?.fingerprint === fingerprint && !current.worker.isRetired) return current.worker;

    current?.worker.retire();
    const worker = new Worker(this.#machine, account, duty);
    this.#onDuty.set(post, { worker, fingerprint });
    this.#alive.add(worker);
    void worker.closed.then(() => this.#alive.delete(worker));
    return worker;
  }
}
