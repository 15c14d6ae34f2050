import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { isReallyInside, rebased } from "../../runtime/paths.ts";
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

/** The worktree's counterpart of a folder in the user's repository. Any other folder stands for itself. */
export const folderIn = (worktree: Pick<Worktree, "repository" | "path"> | undefined, folder: string): string =>
  !worktree || isReallyInside(worktree.path, folder) ? folder : rebased(folder, worktree.repository, worktree.path);

/** A worktree's folder ends in the id that names its branch. */
export const branchFor = (path: string): string => `pi-gemini/${path.split("-").at(-1)}`;

export async function findRepository(folder: string): Promise<{ root: string; subfolder: string }> {
  if (!(await succeeds(git(folder, "rev-parse", "--verify", "HEAD")))) {
    throw new Error(`${folder} is not in a git repository with a commit: run git init there, and commit.`);
  }
  return {
    root: await git(folder, "rev-parse", "--show-toplevel"),
    subfolder: await git(folder, "rev-parse", "--show-prefix"),
  };
}

/** Checks the branch out at `path`, starting it from HEAD unless it exists. */
export async function addWorktree(worktree: Worktree): Promise<Worktree> {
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
