import { clip } from "../../../core/text.ts";
import { diffWorktree, mergeWorktree } from "../../../workspace/worktrees/merge.ts";
import { removeWorktree } from "../../../workspace/worktrees/worktrees.ts";
import type { Chats } from "../chat/chats.ts";
import { obtainWorktree, savedWorktree, saveWorktree } from "../chat/worktree.ts";
import type { Host } from "../host.ts";
import type { ExtensionCommandContext } from "../sdk.ts";
import { keywords, wordsOf } from "./words.ts";

const MAX_DIFF_CHARS = 20_000;
const NOTHING_NEW = "The worktree has nothing that your branch lacks.";
const USAGE = "/gemini-worktree diff, merge or discard.";

export async function runWorktreeCommand(
  host: Host,
  chats: Chats,
  args: string,
  ctx: ExtensionCommandContext,
): Promise<string> {
  const [verb, confirmation] = keywords(wordsOf(args), /^discard/i.test(args) ? 2 : 1, `Use ${USAGE}`);
  // Brings the folder back if it was deleted by hand.
  const worktree = savedWorktree(host) && (await obtainWorktree(host, ctx.cwd));
  if (!worktree) {
    return "This chat has no worktree. With /gemini-config set isolation worktree, a direct or native chat makes one on its next prompt.";
  }
  const { path, branch, repository } = worktree;
  if (!verb) {
    const isInUse = host.runtime.settings.current.isolation === "worktree";
    return `This chat ${isInUse ? "works" : "now works in place. Its earlier work is"} in ${path}, on branch ${branch}. ${USAGE}`;
  }
  if (verb === "diff") {
    const diff = await diffWorktree(worktree);
    const more = diff.length > MAX_DIFF_CHARS ? `\nThe rest is in ${path}.` : "";
    return diff ? clip(diff, MAX_DIFF_CHARS) + more : NOTHING_NEW;
  }
  if (verb !== "merge" && verb !== "discard") throw new Error(`Use ${USAGE}`);
  if (!ctx.isIdle()) throw new Error(`A turn is under way. Press Esc, then ${verb}.`);
  if (verb === "merge") {
    if (!(await mergeWorktree(worktree))) return NOTHING_NEW;
    return `Merged ${branch} into ${repository}. The chat goes on in its worktree.`;
  }

  if (worktree.owner !== ctx.sessionManager.getSessionId()) {
    throw new Error("This worktree belongs to the chat that this one was forked from. Resume that chat to discard it.");
  }
  const isConfirmed =
    confirmation === "confirm" ||
    (await ctx.ui.confirm("Discard this chat's work?", `Deletes ${path} and branch ${branch}.`));
  if (!isConfirmed) return "Nothing was deleted. With nobody to ask, use /gemini-worktree discard confirm.";
  await Promise.all(chats.all.map(({ conversation }) => conversation.close()));
  await removeWorktree(worktree);
  saveWorktree(host, undefined);
  return `Deleted the worktree and branch ${branch}.`;
}
