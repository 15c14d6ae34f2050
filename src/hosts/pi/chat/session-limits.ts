import { agentFor } from "../../../backends/registry.ts";
import { FailureError } from "../../../core/failure.ts";
import { oneAtATime } from "../../../core/lazy.ts";
import type { Limits } from "../../../core/limits.ts";
import { isTrusted } from "../../../workspace/policy/grants.ts";
import { limitsOf } from "../../../workspace/policy/limits.ts";
import type { Worktree } from "../../../workspace/worktrees/worktrees.ts";
import type { Host } from "../host.ts";
import type { ExtensionContext } from "../sdk.ts";
import { worktreeState } from "../worktree-state.ts";
import { obtainWorktree } from "./worktree.ts";

const UNBOUND =
  "isolation is worktree, but this session has no place to keep one. Call bindExtensions on it, or set isolation to none.";

const hasStarted = (ctx: ExtensionContext): boolean =>
  ctx.sessionManager
    .getEntries()
    .some(
      (entry) =>
        entry.type === "message" &&
        entry.message.role === "assistant" &&
        agentFor(entry.message.provider) !== undefined &&
        entry.message.stopReason !== "error",
    );

/** The limits of one Pi session, and of every sub-agent and side call that its providers answer. */
export class SessionLimits {
  readonly #host: Host;
  /** Sub-agents that start together must not each make a worktree. */
  readonly #inOrder = oneAtATime();

  constructor(host: Host) {
    this.#host = host;
  }

  /** The `isolation` setting only decides how a session starts. */
  get isIsolated(): boolean {
    const ctx = this.#host.context();
    const startsIsolated = this.#host.runtime.settings.current.isolation === "worktree";
    return ctx ? (worktreeState(ctx).isIsolated ?? (startsIsolated && !hasStarted(ctx))) : startsIsolated;
  }

  /** Makes the worktree if one is due. `folder` is that of a sub-agent, where it is known. */
  async current(folder?: string): Promise<Limits> {
    const { pi, runtime } = this.#host;
    const worktree = await this.#inOrder(() => this.#worktree());
    const ctx = this.#host.context();
    const project = ctx?.cwd ?? process.cwd();
    // Only an agent's own tools go by these, and it has none outside a running session.
    const tools = ctx
      ? { active: pi.getActiveTools(), registered: pi.getAllTools().map(({ name }) => name) }
      : { active: [], registered: [] };
    return limitsOf(runtime, { folder: folder ?? project, tools, worktree, trusted: isTrusted(runtime, project) });
  }

  async #worktree(): Promise<Worktree | undefined> {
    if (!this.isIsolated) return undefined;
    const ctx = this.#host.context();
    if (!ctx) throw new FailureError({ kind: "invalid", message: UNBOUND });
    return obtainWorktree(this.#host, ctx);
  }
}
