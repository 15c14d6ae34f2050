import { isDeepStrictEqual } from "node:util";
import type { Agent } from "../../../backends/agent.ts";
import type { Failure } from "../../../core/failure.ts";
import { chatProblem, problemOf } from "../../../features/admin/chat-status.ts";
import type { Host } from "../host.ts";

const RECHECK_MS = 3000;

const NOT_SET_UP = "Gemini is not set up: /gemini-config setup";

/** Shows a warning in Pi's status line while the selected model cannot answer. */
export class StatusLine {
  readonly #host: Host;
  readonly #agents: Agent[];
  /** By provider, the problem that its last start or request met, and what it was tried with. */
  readonly #lastProblems = new Map<string, { problem?: string; setup: unknown }>();
  #timer?: NodeJS.Timeout;

  constructor(host: Host, agents: Agent[]) {
    this.#host = host;
    this.#agents = agents;
  }

  /** Records how a provider's last start or request ended. */
  recordOutcome(provider: string, failure?: Failure): void {
    // A missing program or a ban is not remembered here: each status check finds out whether it still holds.
    if (failure && failure.kind !== "missing" && failure.kind !== "banned") {
      this.#lastProblems.set(provider, { problem: problemOf(failure), setup: this.#setupOf(provider) });
    } else this.#lastProblems.delete(provider);
    void this.update();
  }

  async update(): Promise<void> {
    if (!this.#host.context()?.hasUI) return;
    const provider = this.#host.context()?.model?.provider;
    const agent = this.#agents.find(({ definition }) => definition.provider === provider);
    const problem = agent && (await this.#problemOf(agent));
    // With a key, such an agent needs no program, so a missing program is not the thing to name.
    const isNew = problem && agent.modes && !(await agent.definition.isSetUp(this.#host.runtime));
    // The session may have ended, or moved to another model, during the check.
    const ctx = this.#host.context();
    if (!ctx || ctx.model?.provider !== provider) return;
    const text = problem && (isNew ? NOT_SET_UP : `${agent.definition.label} ${problem}: /gemini-config status`);
    ctx.ui.setStatus("pi-gemini", text && (ctx.mode === "tui" ? ctx.ui.theme.fg("warning", text) : text));
    clearTimeout(this.#timer);
    // The fix is often made in another terminal, or with Pi's /login.
    const recheck = () => this.#host.refreshKeys().then(() => this.update());
    if (problem && ctx.mode === "tui") this.#timer = setTimeout(recheck, RECHECK_MS).unref();
  }

  async #problemOf(agent: Agent): Promise<string | undefined> {
    const problem = await chatProblem(this.#host.runtime, agent);
    if (problem) return problem;
    // A change of settings, or a new key, may have been the fix.
    const last = this.#lastProblems.get(agent.definition.provider);
    return isDeepStrictEqual(last?.setup, this.#setupOf(agent.definition.provider)) ? last?.problem : undefined;
  }

  #setupOf(provider: string): unknown {
    const accounts = this.#agents.find(({ definition }) => definition.provider === provider)?.accounts() ?? [];
    return [this.#host.runtime.settings.current, accounts.map(({ credential }) => credential?.id)];
  }
}
