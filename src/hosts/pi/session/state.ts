// A session's worktree and its own controls. They are kept in the session, so they outlast a change of model or
// settings. The last entry in the file holds, on whichever branch, so that going back in the tree lifts no limit.

import type { SessionControls } from "../../../core/limits.ts";
import { worktreeEntryUpgrade } from "../../../core/migrations.ts";
import { isRestrictive, narrowestOf } from "../../../core/policy.ts";
import { isReallyInside } from "../../../runtime/paths.ts";
import { folderIn, type Worktree } from "../../../workspace/worktrees/worktrees.ts";
import type { ExtensionAPI, ExtensionContext } from "../sdk.ts";
import { handDown, parentOf } from "./parent.ts";
import type { SubAgentGuard } from "./sub-agents.ts";

const WORKTREE = "gemini-worktree";
const CONTROLS = "gemini-session";
/** On the global object, since a fork gets its own copy of this module. */
const FORKED = Symbol.for("pi-gemini.forked");

interface ControlsHost {
  pi: ExtensionAPI;
  subAgents: SubAgentGuard;
}

export interface WorktreeState {
  /** Absent until the session has chosen. */
  isIsolated?: boolean;
  /** Absent until it is first needed, and once it has been discarded. It stays after the session has left it. */
  worktree?: Worktree;
}

function lastEntry(ctx: ExtensionContext, type: string): unknown {
  const entry = ctx.sessionManager
    .getEntries()
    .findLast((entry) => entry.type === "custom" && entry.customType === type);
  return entry?.type === "custom" ? entry.data : undefined;
}

/** A session that was forked into another project leaves its worktree behind. */
const ifItServes = (worktree: Worktree | undefined, { cwd }: ExtensionContext): Worktree | undefined =>
  worktree && [worktree.repository, worktree.path].some((folder) => isReallyInside(folder, cwd)) ? worktree : undefined;

/** A sub-agent cannot leave its parent's worktree. */
export function worktreeState(ctx: ExtensionContext): WorktreeState {
  const { worktree, isIsolated } = (lastEntry(ctx, WORKTREE) ?? {}) as WorktreeState;
  const own = { isIsolated, worktree: ifItServes(worktree, ctx) };
  const inherited = ifItServes(parentOf(ctx)?.worktree, ctx);
  return inherited && !(own.isIsolated && own.worktree) ? { isIsolated: true, worktree: inherited } : own;
}

/** A sub-agent can only narrow its parent's grants. */
export function sessionControls(ctx: ExtensionContext): SessionControls {
  const own = (lastEntry(ctx, CONTROLS) ?? {}) as SessionControls;
  const inherited = parentOf(ctx)?.controls;
  const policy = narrowestOf(own.policy, inherited?.policy);
  return { toolMode: own.toolMode ?? inherited?.toolMode, policy: Object.keys(policy).length > 0 ? policy : undefined };
}

/** Whether the session has limits of its own, which bind any provider's model. */
export const hasOwnLimits = (ctx: ExtensionContext): boolean =>
  worktreeState(ctx).isIsolated === true || isRestrictive(sessionControls(ctx).policy);

/** The folder whose files the session means. */
export function workingFolder(ctx: ExtensionContext): string {
  const { isIsolated, worktree } = worktreeState(ctx);
  return folderIn(isIsolated ? worktree : undefined, ctx.cwd);
}

export function saveWorktreeState(pi: ExtensionAPI, ctx: ExtensionContext, state: WorktreeState): void {
  pi.appendEntry(WORKTREE, { version: 1, ...state });
  shareWithChildren(ctx);
}

export function saveControls(host: ControlsHost, ctx: ExtensionContext, controls: SessionControls): void {
  if (JSON.stringify(controls) === JSON.stringify(sessionControls(ctx))) return;
  host.pi.appendEntry(CONTROLS, { version: 1, ...controls });
  shareWithChildren(ctx);
  guardChildren(host, ctx);
}

function shareWithChildren(ctx: ExtensionContext): void {
  const { isIsolated, worktree } = worktreeState(ctx);
  const controls = sessionControls(ctx);
  handDown(ctx, {
    worktree: isIsolated ? worktree : undefined,
    controls: controls.toolMode || controls.policy ? controls : undefined,
  });
}

const guardChildren = ({ subAgents }: ControlsHost, ctx: ExtensionContext): void =>
  subAgents.requireIn(ctx, isRestrictive(sessionControls(ctx).policy));

/** Brings the state up to date as a session opens, and passes it on to sub-agents and to forks. */
export function registerSessionState(host: ControlsHost): void {
  const { pi } = host;
  const shared = globalThis as { [FORKED]?: [type: string, data: unknown][] };
  const migrate = (ctx: ExtensionContext): void => {
    const upgrade = worktreeEntryUpgrade(lastEntry(ctx, WORKTREE));
    if (upgrade) pi.appendEntry(WORKTREE, upgrade);
  };
  // A session of Pi's SDK may have no start event.
  pi.on("before_agent_start", (_event, ctx) => migrate(ctx));
  pi.on("session_shutdown", ({ reason }, ctx) => {
    // A fork copies only the entries above its starting point.
    if (reason === "fork") shared[FORKED] = [WORKTREE, CONTROLS].map((type) => [type, lastEntry(ctx, type)]);
    if (!parentOf(ctx)) handDown(ctx, {});
    host.subAgents.requireIn(ctx, false);
  });
  pi.on("session_start", ({ reason }, ctx) => {
    if (reason === "fork") {
      for (const [type, data] of shared[FORKED] ?? []) if (data) pi.appendEntry(type, data);
      delete shared[FORKED];
    }
    migrate(ctx);
    shareWithChildren(ctx);
    guardChildren(host, ctx);
  });
}
