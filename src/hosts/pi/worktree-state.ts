// Whether a Pi session works in a worktree. It is kept in the session, so it outlasts a change of model or settings.
import { jsonIn } from "../../core/json.ts";
import { isReallyInside } from "../../runtime/paths.ts";
import { folderIn, type Worktree } from "../../workspace/worktrees/worktrees.ts";
import type { ExtensionAPI, ExtensionContext } from "./sdk.ts";

const ENTRY = "gemini-worktree";
/** Tells the sessions that this one starts, such as sub-agents, of its worktree. */
const PARENT = "PI_GEMINI_PARENT_WORKTREE";

export interface WorktreeState {
  /** Absent until the session has chosen. */
  isIsolated?: boolean;
  /** Absent until it is first needed, and once it has been discarded. It stays after the session has left it. */
  worktree?: Worktree;
}

interface Parent {
  pid: number;
  sessionId: string;
  sessionFile?: string;
  worktree: Worktree;
}

const parentInEnv = (): Parent | undefined => jsonIn(process.env[PARENT] ?? "") as Parent | undefined;

/** A session that was forked into another project leaves its worktree behind. */
const serves = (worktree: Worktree, { cwd }: ExtensionContext): boolean =>
  [worktree.repository, worktree.path].some((folder) => isReallyInside(folder, cwd));

function savedState(ctx: ExtensionContext): WorktreeState | undefined {
  const entry = ctx.sessionManager
    .getEntries()
    .findLast((entry) => entry.type === "custom" && entry.customType === ENTRY);
  if (entry?.type !== "custom") return undefined;
  const { worktree, isIsolated = worktree && true } = entry.data as WorktreeState;
  return { isIsolated, worktree: worktree && serves(worktree, ctx) ? worktree : undefined };
}

function inheritedState(ctx: ExtensionContext): WorktreeState | undefined {
  const parent = parentInEnv();
  if (!parent?.worktree || !serves(parent.worktree, ctx)) return undefined;
  const startedBy = ctx.sessionManager.getHeader()?.parentSession;
  const isChild = parent.pid !== process.pid || (startedBy !== undefined && startedBy === parent.sessionFile);
  return isChild ? { isIsolated: true, worktree: parent.worktree } : undefined;
}

export const worktreeState = (ctx: ExtensionContext): WorktreeState => savedState(ctx) ?? inheritedState(ctx) ?? {};

export function saveWorktreeState(pi: ExtensionAPI, ctx: ExtensionContext, state: WorktreeState): void {
  pi.appendEntry(ENTRY, { version: 1, ...state });
  shareWorktree(ctx);
}

/** The folder whose files the session means. */
export function workingFolder(ctx: ExtensionContext): string {
  const { isIsolated, worktree } = worktreeState(ctx);
  return folderIn(isIsolated ? worktree : undefined, ctx.cwd);
}

/** Pi's tools start their children from its environment. */
export function shareWorktree(ctx: ExtensionContext): void {
  const { isIsolated, worktree } = savedState(ctx) ?? {};
  const [sessionId, sessionFile] = [ctx.sessionManager.getSessionId(), ctx.sessionManager.getSessionFile()];
  if (!isIsolated || !worktree) stopSharingWorktree(ctx);
  // A runner of background sub-agents holds several sessions, which must all go on finding the parent's.
  else if (!inheritedState(ctx)) {
    process.env[PARENT] = JSON.stringify({ pid: process.pid, sessionId, sessionFile, worktree } satisfies Parent);
  }
}

export function stopSharingWorktree(ctx: ExtensionContext): void {
  if (parentInEnv()?.sessionId === ctx.sessionManager.getSessionId()) delete process.env[PARENT];
}
