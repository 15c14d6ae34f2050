import { agentFor } from "../../../backends/registry.ts";
import { FailureError } from "../../../core/failure.ts";
import { oneAtATime } from "../../../core/lazy.ts";
import type { Limits } from "../../../core/limits.ts";
import { type Policy, uniformPolicy } from "../../../core/policy.ts";
import { isTrusted } from "../../../workspace/policy/grants.ts";
import { limitsOf, policyOf, type SessionFacts } from "../../../workspace/policy/limits.ts";
import type { Worktree } from "../../../workspace/worktrees/worktrees.ts";
import type { Host } from "../host.ts";
import type { AssistantMessage, ExtensionContext } from "../sdk.ts";
import { sessionControls, worktreeState } from "./state.ts";
import { dropIfUntouched, obtainWorktree } from "./worktree.ts";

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
  /** A worktree that has been made for the chat's prompt, until something uses it. */
  #unused?: Worktree;

  constructor(host: Host) {
    this.#host = host;
  }

  /** The `isolation` setting only decides how a session starts. */
  get isIsolated(): boolean {
    const ctx = this.#host.context();
    const startsIsolated = this.#host.runtime.settings.current.isolation === "worktree";
    return ctx ? (worktreeState(ctx).isIsolated ?? (startsIsolated && !hasStarted(ctx))) : startsIsolated;
  }

  policyFor(isOurModel: boolean): Policy {
    return policyOf(this.#host.runtime, this.#grants(isOurModel));
  }

  /** For the user's chat. Makes the worktree if one is due. */
  current(): Promise<Limits> {
    return this.#limits(undefined, true);
  }

  /** For a call of a tool, or a sub-agent's request. `folder` is where it starts, if that is known. */
  async forCall(folder: string | undefined, isOurModel = true): Promise<Limits> {
    const limits = await this.#limits(folder, isOurModel);
    this.#unused = undefined;
    return limits;
  }

  /** A prompt that fails before anything has run leaves no worktree behind. `stopAgents` ends the programs in it. */
  async afterReply({ stopReason }: AssistantMessage, stopAgents: () => Promise<void>): Promise<void> {
    const [worktree, ctx] = [this.#unused, this.#host.context()];
    this.#unused = undefined;
    if (!worktree || !ctx || stopReason !== "error") return;
    await stopAgents();
    await this.#inOrder(() => dropIfUntouched(this.#host, ctx, worktree));
  }

  #grants(isOurModel: boolean): Pick<SessionFacts, "policy" | "ownPolicy" | "deniedPaths"> {
    const ctx = this.#host.context();
    const ownPolicy = ctx && sessionControls(ctx).policy;
    // The settings are about our providers. What the session itself rules out binds any model.
    return isOurModel ? { ownPolicy } : { ownPolicy, policy: uniformPolicy(true), deniedPaths: [] };
  }

  async #limits(folder: string | undefined, isOurModel: boolean): Promise<Limits> {
    const { pi, runtime } = this.#host;
    const worktree = await this.#inOrder(() => this.#worktree(isOurModel));
    const ctx = this.#host.context();
    const project = ctx?.cwd ?? process.cwd();
    // Only an agent's own tools go by these, and it has none outside a running session.
    const tools = ctx
      ? { active: pi.getActiveTools(), registered: pi.getAllTools().map(({ name }) => name) }
      : { active: [], registered: [] };
    return limitsOf(runtime, {
      ...this.#grants(isOurModel),
      folder: folder ?? project,
      tools,
      worktree,
      trusted: isTrusted(runtime, project),
      file: ctx?.sessionManager.getSessionFile(),
    });
  }

  async #worktree(isOurModel: boolean): Promise<Worktree | undefined> {
    const ctx = this.#host.context();
    const state = ctx && worktreeState(ctx);
    if (!(isOurModel ? this.isIsolated : state?.isIsolated)) return undefined;
    if (!ctx) throw new FailureError({ kind: "invalid", message: UNBOUND });
    const worktree = await obtainWorktree(this.#host, ctx);
    if (!state?.worktree) this.#unused = worktree;
    return worktree;
  }
}
