import { existsSync, mkdirSync, utimesSync } from "node:fs";
import { basename, join } from "node:path";
import { isReallyInside, rebased } from "../../runtime/paths.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { git, succeeds } from "../git.ts";

export interface Worktree {
  repository: string;
  path: string;
  branch: string;
  /** Where in the repository the chat started. */
  subfolder: string;
  /** The Pi session that made it. A fork of that session works in it too. */
  owner: string;
}

export const worktreesFolder = ({ root }: Runtime): string => join(root, "worktrees");

/** The worktree's counterpart of a folder in the user's repository. Any other folder stands for itself. */
export const folderIn = (worktree: Pick<Worktree, "repository" | "path"> | undefined, folder: string): string =>
  !worktree || isReallyInside(worktree.path, folder) ? folder : rebased(folder, worktree.repository, worktree.path);

/** A worktree's folder ends in the id that names its branch. */
export const branchFor = (path: string): string => `pi-gemini/${path.split("-").at(-1)}`;

/** A chat's worktree, which is made on first use, and again if its folder was deleted by hand. */
export async function openWorktree(
  runtime: Runtime,
  { cwd, sessionId, saved }: { cwd: string; sessionId: string; saved?: Worktree },
  warn: (text: string) => void,
): Promise<Worktree> {
  const redirect = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"].find((name) => runtime.env[name]);
  if (redirect) throw new Error(`${redirect} would point git back at your own files: unset it.`);
  if (saved && existsSync(saved.path)) {
    // The folder's date tells a prune that it is in use.
    utimesSync(saved.path, new Date(), new Date());
    return saved;
  }

  const { root: repository, subfolder } = await findRepository(cwd);
  const id = crypto.randomUUID().slice(0, 8);
  const path = saved?.path ?? join(worktreesFolder(runtime), `${basename(repository)}-${id}`);
  if (saved && !(await hasBranch(repository, saved.branch))) {
    warn(`This chat's worktree and its branch ${saved.branch} are gone, so it starts again from HEAD.`);
  }
  // If only the folder is gone, the branch still holds whatever was committed.
  const branch = saved?.branch ?? branchFor(path);
  return addWorktree({ repository, path, branch, subfolder, owner: saved?.owner ?? sessionId });
}

async function findRepository(folder: string): Promise<{ root: string; subfolder: string }> {
  if (!(await succeeds(git(folder, "rev-parse", "--verify", "HEAD")))) {
    throw new Error(`${folder} is not in a git repository with a commit: run git init there, and commit.`);
  }
  return {
    root: await git(folder, "rev-parse", "--show-toplevel"),
    subfolder: await git(folder, "rev-parse", "--show-prefix"),
  };
}

/** Checks the branch out at `path`, starting it from HEAD unless it exists. */
async function addWorktree(worktree: Worktree): Promise<Worktree> {
  const { repository, path, branch, subfolder } = worktree;
  const exists = await hasBranch(repository, branch);
  // Forced, since git still lists a worktree whose folder was deleted by hand.
  await git(repository, "worktree", "add", "--force", ...(exists ? [path, branch] : ["-b", branch, path])).catch(
    (error: unknown) => {
      // A post-checkout hook that fails leaves the worktree whole.
      if (!existsSync(join(path, ".git"))) throw error;
    },
  );
  mkdirSync(join(path, subfolder), { recursive: true });
  return worktree;
}

export const hasBranch = (repository: string, branch: string): Promise<boolean> =>
  succeeds(git(repository, "rev-parse", "--verify", `refs/heads/${branch}`));

export async function removeWorktree({ repository, path, branch }: Worktree): Promise<void> {
  await git(repository, "worktree", "remove", "--force", path);
  if (await hasBranch(repository, branch)) await git(repository, "branch", "-D", branch);
}
