import { existsSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { FailureError, messageOf } from "../../../core/failure.ts";
import { isReallyInside } from "../../../workspace/policy/denied-paths.ts";
import { addWorktree, findRepository, hasBranch, type Worktree } from "../../../workspace/worktrees/worktrees.ts";
import type { Host } from "../host.ts";

const ENTRY = "gemini-worktree";

/** Kept in Pi's session, so that a resumed chat finds its work. `worktree` is absent once it has been discarded. */
interface WorktreeEntry {
  version: 1;
  worktree?: Worktree;
}

/** A session that was forked into another project leaves its worktree behind. */
export function savedWorktree(host: Host): Worktree | undefined {
  const ctx = host.context();
  const entry = ctx?.sessionManager
    .getEntries()
    .findLast((entry) => entry.type === "custom" && entry.customType === ENTRY);
  const worktree = entry?.type === "custom" ? (entry.data as WorktreeEntry).worktree : undefined;
  if (!ctx || !worktree) return undefined;
  return [worktree.repository, worktree.path].some((folder) => isReallyInside(folder, ctx.cwd)) ? worktree : undefined;
}

export function saveWorktree(host: Host, worktree: Worktree | undefined): void {
  host.pi.appendEntry<WorktreeEntry>(ENTRY, { version: 1, worktree });
}

/** The chat's worktree of `project`, which is made on first use. */
export async function obtainWorktree(host: Host, project: string): Promise<Worktree> {
  try {
    const redirect = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"].find((name) => host.runtime.env[name]);
    if (redirect) throw new Error(`${redirect} would point git back at your own files: unset it.`);
    const saved = savedWorktree(host);
    if (saved && existsSync(saved.path)) return saved;

    const { root, subfolder } = await findRepository(project);
    const name = crypto.randomUUID().slice(0, 8);
    const path = saved?.path ?? join(host.runtime.root, "worktrees", `${basename(root)}-${name}`);
    if (saved && !(await hasBranch(root, saved.branch))) {
      host.say(
        `This chat's worktree and its branch ${saved.branch} are gone, so it starts again from HEAD.`,
        "warning",
      );
    }
    const owner = host.context()?.sessionManager.getSessionId() ?? "";
    // If only the folder is gone, the branch still holds whatever was committed.
    const worktree = await addWorktree({
      repository: root,
      path,
      branch: saved?.branch ?? `pi-gemini/${name}`,
      subfolder,
      owner,
    });
    saveWorktree(host, worktree);
    const where = relative(host.runtime.home, path).startsWith("..")
      ? path
      : join("~", relative(host.runtime.home, path));
    host.say(
      `This chat works in ${where}, on branch ${worktree.branch}. Your uncommitted changes are not in it. /gemini-worktree diff, merge or discard.`,
      "warning",
    );
    return worktree;
  } catch (error) {
    const message = `No worktree could be used. ${messageOf(error)} To work in place, run /gemini-config set isolation none.`;
    throw new FailureError({ kind: "invalid", message });
  }
}
