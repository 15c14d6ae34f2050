import { cpSync, existsSync, mkdirSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { messageOf } from "../core/failure.ts";

export interface Worktree {
  repository: string;
  path: string;
  branch: string;
  /** Where in the repository the chat started. */
  subfolder: string;
  /** The Pi session that made it. A fork of that session works in it too. */
  owner: string;
}

async function gitWith(env: Record<string, string>, cwd: string, ...args: string[]): Promise<string> {
  const { execa } = await import("execa");
  const options = { cwd, env, reject: false, stdin: "ignore" } as const;
  const result = await execa("git", ["-c", "core.quotePath=false", ...args], options);
  if (result.failed) {
    throw new Error(`git ${args[0]} failed: ${(result.stderr || result.stdout || result.originalMessage)?.trim()}`);
  }
  return result.stdout;
}

const git = (cwd: string, ...args: string[]): Promise<string> => gitWith({}, cwd, ...args);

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
  await git(repository, "worktree", "add", "--force", ...(exists ? [path, branch] : ["-b", branch, path])).catch(
    (error: unknown) => {
      // A post-checkout hook that fails leaves the worktree whole.
      if (!existsSync(join(path, ".git"))) throw error;
    },
  );
  mkdirSync(join(path, subfolder), { recursive: true });
  return worktree;
}

/** The agent may have left the branch that we made, so the work is wherever the worktree now stands. */
const headOf = (path: string): Promise<string> => git(path, "rev-parse", "HEAD");

export const hasBranch = (repository: string, branch: string): Promise<boolean> =>
  succeeds(git(repository, "rev-parse", "--verify", `refs/heads/${branch}`));

/** Compares all that the worktree holds, committed or not, with where it left the user's branch. */
async function compare({ repository, path }: Worktree, ...format: string[]): Promise<string> {
  const base = await git(repository, "merge-base", "HEAD", await headOf(path));
  // New files show only once an index lists them, and in the real one that would change what git does to them.
  const index = resolve(path, await git(path, "rev-parse", "--git-path", "index"));
  const env = { GIT_INDEX_FILE: `${index}-${crypto.randomUUID()}` };
  cpSync(index, env.GIT_INDEX_FILE, { preserveTimestamps: true });
  try {
    await gitWith(env, path, "add", "--all", "--intent-to-add");
    return await gitWith(env, path, "diff", ...format, "--no-color", "--no-ext-diff", "--ignore-submodules=none", base);
  } finally {
    rmSync(env.GIT_INDEX_FILE, { force: true });
  }
}

export const diffWorktree = (worktree: Worktree): Promise<string> => compare(worktree, "--stat", "--patch");

/** Refuses where a commit would hold conflict markers, or only a pointer to work that goes when the worktree does. */
async function commitAll(worktree: Worktree): Promise<void> {
  const { path, branch } = worktree;
  const unresolved = await git(path, "diff", "--name-only", "--diff-filter=U");
  if (unresolved)
    throw new Error(`Nothing was merged: resolve the conflict in ${listed(unresolved)} first, in ${path}.`);
  const [, nested] = /^:\d+ 160000 .*\t(.*)$/m.exec(await compare(worktree, "--raw")) ?? [];
  if (nested) {
    throw new Error(
      `Nothing was merged: ${join(path, nested)} is a repository of its own, whose work a merge would leave behind. Push that work, then commit and merge ${branch} by hand.`,
    );
  }
  await git(path, "add", "--all");
  if (!(await git(path, "status", "--porcelain"))) return;
  await git(path, "commit", "-m", "Work from a Pi chat").catch((error: unknown) => {
    throw new Error(`Nothing was merged. Commit in ${path} by hand, then merge again. ${messageOf(error)}`);
  });
}

const listed = (lines: string): string => [...new Set(lines.split("\n"))].join(", ");

/** Commits the worktree's changes and merges them into the user's branch. A conflict changes neither side. False if there were none. */
export async function mergeWorktree(worktree: Worktree): Promise<boolean> {
  const { repository, path, branch } = worktree;
  const isMerging = (): Promise<boolean> => succeeds(git(repository, "rev-parse", "--verify", "MERGE_HEAD"));
  if (await isMerging()) throw new Error(`A merge is already under way in ${repository}. Finish or abort it first.`);
  await commitAll(worktree);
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
      `Nothing was merged: both sides changed ${listed(conflicts)}. Both are intact. To resolve it, run git merge ${head.slice(0, 12)}`,
    );
  }
}

export async function removeWorktree({ repository, path, branch }: Worktree): Promise<void> {
  await git(repository, "worktree", "remove", "--force", path);
  if (await hasBranch(repository, branch)) await git(repository, "branch", "-D", branch);
}
