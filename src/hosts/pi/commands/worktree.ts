import { clip, someOf } from "../../../core/text.ts";
import { keywords } from "../../../features/admin/words.ts";
import { diffWorktree, mergeWorktree, unmergedFiles } from "../../../workspace/worktrees/merge.ts";
import { removeWorktree, type Worktree } from "../../../workspace/worktrees/worktrees.ts";
import type { Chats } from "../chat/chats.ts";
import type { Host } from "../host.ts";
import type { ExtensionCommandContext } from "../sdk.ts";
import { saveWorktreeState, type WorktreeState, worktreeState } from "../session/state.ts";
import { obtainWorktree } from "../session/worktree.ts";
import { confirmDeletion, listWorktrees, pruneWorktrees } from "./old-worktrees.ts";
import { wordsOf } from "./words.ts";

const MAX_DIFF_CHARS = 20_000;
const NOTHING_NEW = "The worktree has nothing that your branch lacks.";
const USAGE = "/gemini-worktree diff, merge, discard, leave, enter, list or prune.";

export async function runWorktreeCommand(
  host: Host,
  chats: Chats,
  args: string,
  ctx: ExtensionCommandContext,
): Promise<string> {
  const [verb, confirmation] = keywords(wordsOf(args), /^(discard|prune)/i.test(args) ? 2 : 1, `Use ${USAGE}`);
  if (verb === "list") return listWorktrees(host, ctx);
  if (verb === "prune") return pruneWorktrees(host, ctx, confirmation === "confirm");
  if (verb && !["diff", "merge", "discard", "leave", "enter"].includes(verb)) throw new Error(`Use ${USAGE}`);
  if (verb && verb !== "diff" && !ctx.isIdle()) throw new Error(`A turn is under way. Press Esc, then ${verb}.`);
  const state = worktreeState(ctx);
  if (verb === "enter" || verb === "leave") {
    saveWorktreeState(host.pi, ctx, { ...state, isIsolated: verb === "enter" });
    return whereItWorks(worktreeState(ctx));
  }
  if (!verb || !state.worktree) return whereItWorks(state);

  // Brings the folder back if it was deleted by hand.
  const worktree = await obtainWorktree(host, ctx);
  const { path, branch, repository } = worktree;
  if (verb === "diff") {
    const diff = await diffWorktree(worktree);
    const more = diff.length > MAX_DIFF_CHARS ? `\nThe rest is in ${path}.` : "";
    return diff ? clip(diff, MAX_DIFF_CHARS) + more : NOTHING_NEW;
  }
  if (verb === "merge") {
    if (!(await mergeWorktree(worktree))) return NOTHING_NEW;
    return `Merged ${branch} into ${repository}.${state.isIsolated ? " The chat goes on in its worktree." : ""}`;
  }

  if (worktree.owner !== ctx.sessionManager.getSessionId()) {
    throw new Error("This worktree belongs to the chat that this one was forked from. Resume that chat to discard it.");
  }
  if (confirmation !== "confirm" && !(await confirmDiscard(worktree, ctx))) {
    return `Nothing was deleted.${ctx.hasUI ? "" : " With nobody to ask, use /gemini-worktree discard confirm."}`;
  }
  await chats.stopAgents();
  await removeWorktree(worktree);
  saveWorktreeState(host.pi, ctx, { isIsolated: state.isIsolated });
  const next = state.isIsolated ? " The next prompt makes a new one, unless you run /gemini-worktree leave." : "";
  return `Deleted the worktree and branch ${branch}.${next}`;
}

/** A user who sets `isolation` in a chat must not be mistaken about where that chat works. */
export function afterIsolationChange(host: Host, ctx: ExtensionCommandContext): string | undefined {
  const state = worktreeState(ctx);
  if (host.runtime.settings.current.isolation === "worktree") {
    saveWorktreeState(host.pi, ctx, { ...state, isIsolated: true });
    return undefined;
  }
  if (state.isIsolated && state.worktree) {
    return "That is for new chats. This one stays in its worktree until you run /gemini-worktree leave.";
  }
  if (state.isIsolated) saveWorktreeState(host.pi, ctx, { isIsolated: false });
  return undefined;
}

function whereItWorks({ isIsolated, worktree }: WorktreeState): string {
  if (worktree) {
    const place = isIsolated ? "works" : "now works in place. Its earlier work is";
    return `This chat ${place} in ${worktree.path}, on branch ${worktree.branch}. ${USAGE}`;
  }
  return isIsolated
    ? "This chat makes a worktree on its next prompt."
    : "This chat has no worktree. /gemini-worktree enter gives it one.";
}

async function confirmDiscard(worktree: Worktree, ctx: ExtensionCommandContext): Promise<boolean> {
  const files = await unmergedFiles(worktree);
  const loss = files.length > 0 ? `Unmerged work would be lost in ${someOf(files)}.` : NOTHING_NEW;
  const message = `${loss}\nDeletes ${worktree.path} and branch ${worktree.branch}.`;
  return confirmDeletion(ctx, "Discard this chat's work?", message);
}
