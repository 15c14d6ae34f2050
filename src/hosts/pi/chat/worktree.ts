import { existsSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { FailureError, messageOf } from "../../../core/failure.ts";
import { addWorktree, findRepository, hasBranch, type Worktree } from "../../../workspace/worktrees/worktrees.ts";
import type { Host } from "../host.ts";
import type { ExtensionContext } from "../sdk.ts";
import { saveWorktreeState, worktreeState } from "../worktree-state.ts";

/** The session's worktree, which is made on first use, and again if its folder was deleted by hand. */
export async function obtainWorktree(host: Host, ctx: ExtensionContext): Promise<Worktree> {
  try {
    const redirect = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"].find((name) => host.runtime.env[name]);
    if (redirect) throw new Error(`${redirect} would point git back at your own files: unset it.`);
    const { worktree: saved, isIsolated = true } = worktreeState(ctx);
    if (saved && existsSync(saved.path)) return saved;

    const { root, subfolder } = await findRepository(ctx.cwd);
    const name = crypto.randomUUID().slice(0, 8);
    const path = saved?.path ?? join(host.runtime.root, "worktrees", `${basename(root)}-${name}`);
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
      branch: saved?.branch ?? `pi-gemini/${name}`,
      subfolder,
      owner,
    });
    saveWorktreeState(host.pi, ctx, { isIsolated, worktree });
    if (!isIsolated) return worktree;
    const where = relative(host.runtime.home, path).startsWith("..")
      ? path
      : join("~", relative(host.runtime.home, path));
    host.say(
      `This chat works in ${where}, on branch ${worktree.branch}. Your uncommitted changes are not in it. /gemini-worktree diff, merge, discard or leave.`,
      "warning",
    );
    return worktree;
  } catch (error) {
    const message = `No worktree could be used. ${messageOf(error)} To work in place, run /gemini-worktree leave, and for new chats /gemini-config set isolation none.`;
    throw new FailureError({ kind: "invalid", message });
  }
}
