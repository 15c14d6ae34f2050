import { existsSync, utimesSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { FailureError, messageOf } from "../../../core/failure.ts";
import type { Runtime } from "../../../runtime/runtime.ts";
import { isMerged } from "../../../workspace/worktrees/merge.ts";
import {
  addWorktree,
  branchFor,
  findRepository,
  hasBranch,
  removeWorktree,
  type Worktree,
} from "../../../workspace/worktrees/worktrees.ts";
import { CARD, CARD_START } from "../cards.ts";
import type { Host } from "../host.ts";
import type { ExtensionContext } from "../sdk.ts";
import { saveWorktreeState, type WorktreeState, worktreeState } from "../session-state.ts";

export const worktreesFolder = ({ root }: Runtime): string => join(root, "worktrees");

export const shownPath = ({ home }: Runtime, path: string): string =>
  relative(home, path).startsWith("..") ? path : join("~", relative(home, path));

/** The session's worktree, which is made on first use, and again if its folder was deleted by hand. */
export async function obtainWorktree(host: Host, ctx: ExtensionContext): Promise<Worktree> {
  try {
    const redirect = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"].find((name) => host.runtime.env[name]);
    if (redirect) throw new Error(`${redirect} would point git back at your own files: unset it.`);
    const { worktree: saved, isIsolated = true } = worktreeState(ctx);
    if (saved && existsSync(saved.path)) {
      // The folder's date tells a prune that it is in use.
      utimesSync(saved.path, new Date(), new Date());
      return saved;
    }

    const { root, subfolder } = await findRepository(ctx.cwd);
    const name = crypto.randomUUID().slice(0, 8);
    const path = saved?.path ?? join(worktreesFolder(host.runtime), `${basename(root)}-${name}`);
    if (saved && !(await hasBranch(root, saved.branch))) {
      host.say(
        `This chat's worktree and its branch ${saved.branch} are gone, so it starts again from HEAD.`,
        "warning",
      );
    }
    const owner = saved?.owner ?? ctx.sessionManager.getSessionId();
    // If only the folder is gone, the branch still holds whatever was committed.
    const worktree = await addWorktree({
      repository: root,
      path,
      branch: saved?.branch ?? branchFor(path),
      subfolder,
      owner,
    });
    saveWorktreeState(host.pi, ctx, { isIsolated, worktree });
    if (!isIsolated) return worktree;
    host.say(
      `This chat works in ${shownPath(host.runtime, path)}, on branch ${worktree.branch}. Your uncommitted changes are not in it. /gemini-worktree diff, merge, discard or leave.`,
      "warning",
    );
    return worktree;
  } catch (error) {
    const message = `No worktree could be used. ${messageOf(error)} To work in place, run /gemini-worktree leave, and for new chats /gemini-config set isolation none.`;
    throw new FailureError({ kind: "invalid", message });
  }
}

/** Takes back a new worktree, unless an agent has used a tool in it or git finds work there. */
export async function dropIfUntouched(host: Host, ctx: ExtensionContext, worktree: Worktree): Promise<void> {
  const entries = ctx.sessionManager.getEntries().filter((entry) => entry.type === "custom");
  const made = entries.findIndex(({ data }) => (data as WorktreeState | undefined)?.worktree?.path === worktree.path);
  if (entries.slice(made).some(({ customType }) => customType === CARD || customType === CARD_START)) return;
  try {
    if (!(await isMerged(worktree))) return;
    await removeWorktree(worktree);
    saveWorktreeState(host.pi, ctx, { isIsolated: true });
    host.say("Nothing ran, so the new worktree was removed. The next prompt makes another.");
  } catch (error) {
    host.say(`The unused worktree could not be removed. ${messageOf(error)}`, "warning");
  }
}
