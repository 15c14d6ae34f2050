import { mkdirSync } from "node:fs";
import { join } from "node:path";

export interface Worktree {
  repository: string;
  path: string;
  branch: string;
  /** Where in the repository the chat started. */
  subfolder: string;
  /** The Pi session that made it. A fork of that session works in it too. */
  owner: string;
}

async function git(cwd: string, ...args: string[]): Promise<string> {
  const { execa } = await import("execa");
  const result = await execa("git", ["-c", "core.quotePath=false", ...args], { cwd, reject: false, stdin: "ignore" });
  if (result.failed) {
    throw new Error(`git ${args[0]} failed: ${(result.stderr || result.stdout || result.originalMessage)?.trim()}`);
  }
  return result.stdout;
}

const succeeds = (command: Promise<unknown>): Promise<boolean> =>
  command.then(
    () => true,
    () => false,
  );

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
  await git(repository, "worktree", "add", "--force", ...(exists ? [path, branch] : ["-b", branch, path]));
  mkdirSync(join(path, subfolder), { recursive: true });
  return worktree;
}

/** The agent may have left the branch that we made, so the work is wherever the worktree now stands. */
const headOf = (path: string): Promise<string> => git(path, "rev-parse", "HEAD");

export const hasBranch = (repository: string, branch: string): Promise<boolean> =>
  succeeds(git(repository, "rev-parse", "--verify", `refs/heads/${branch}`));

/** All that the worktree has and the user's branch lacks, committed or not, as a summary and a patch. */
export async function diffWorktree({ repository, path }: Worktree): Promise<string> {
  await git(path, "add", "--all", "--intent-to-add");
  const base = await git(repository, "merge-base", "HEAD", await headOf(path));
  return git(path, "diff", "--stat", "--patch", "--no-color", "--no-ext-diff", base);
}

/** Commits the worktree's changes and merges them into the user's branch. A conflict changes neither side. False if there were none. */
export async function mergeWorktree({ repository, path, branch }: Worktree): Promise<boolean> {
  const isMerging = (): Promise<boolean> => succeeds(git(repository, "rev-parse", "--verify", "MERGE_HEAD"));
  if (await isMerging()) throw new Error(`A merge is already under way in ${repository}. Finish or abort it first.`);
  await git(path, "add", "--all");
  if (await git(path, "status", "--porcelain")) await git(path, "commit", "-m", "Work from a Pi chat");
  const head = await headOf(path);
  if (await succeeds(git(repository, "merge-base", "--is-ancestor", head, "HEAD"))) return false;
  try {
    await git(repository, "merge", "--no-edit", "-m", `Merge ${branch}`, head);
    return true;
  } catch (error) {
    if (!(await isMerging())) throw error;
    const conflicts = await git(repository, "diff", "--name-only", "--diff-filter=U");
    await git(repository, "merge", "--abort");
    if (!conflicts) throw error;
    throw new Error(
      `Nothing was merged: both sides changed ${conflicts.split("\n").join(", ")}. Both are intact. To resolve it, run git merge ${head.slice(0, 12)}`,
    );
  }
}

export async function removeWorktree({ repository, path, branch }: Worktree): Promise<void> {
  await git(repository, "worktree", "remove", "--force", path);
  await git(repository, "branch", "-D", branch);
}
