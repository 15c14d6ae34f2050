import type { Account } from "../../../core/setting-types.ts";
import type { Readiness } from "../../../core/sign-in.ts";
import type { Job, Offer, TaskBackend } from "../../../core/task.ts";
import type { Machine } from "../../../system/machine.ts";
import { Pool } from "../workers.ts";
import { geminiProgram } from "./profile.ts";
import { checkGemini } from "./readiness.ts";
import { geminiSignIn } from "./sign-in.ts";
import { GeminiWorker } from "./worker.ts";
import { type Duty, geminiOffers } from "./worker-fence.ts";
import type { LogState } from "./worker-report.ts";

/** A warm Gemini CLI, with a fresh session for each task. */
export class AcpBackend implements TaskBackend {
  readonly route = "acp";
  readonly #machine: Machine;
  readonly #pool: Pool;
  readonly #log: LogState = { isUnreadable: false };

  constructor(machine: Machine) {
    this.#machine = machine;
    this.#pool = new Pool(machine);
  }

  offers(): Offer[] {
    return geminiOffers(this.#machine);
  }

  check(account: Account): Promise<Readiness> {
    return checkGemini(this.#machine, account);
  }

  run(job: Job): Promise<void> {
    const machine = this.#machine;
    const { kind, model } = job.task;
    const duty: Duty = { kind, model, synthesises: kind === "search" && this.#log.isUnreadable };
    return this.#pool.run(job, {
      // A session can change its own model, but not the one that its searches use.
      terms: [geminiProgram(machine, job.account), geminiSignIn(machine, job.account), kind === "search" && duty],
      start: () => new GeminiWorker(machine, job.account, duty, this.#log),
    });
  }

  close(): Promise<void> {
    return this.#pool.close();
  }
}
