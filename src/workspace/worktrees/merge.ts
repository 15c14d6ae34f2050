// Shows a worktree's work, and brings it to the user's branch. A merge that would spoil or lose anything is refused.
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { messageOf } from "../../core/failure.ts";
import { git, gitWith, succeeds } from "../git.ts";
import { hasBranch, type Worktree } from "./worktrees.ts";

/** The agent may have left the branch that we made, so the work is wherever the worktree now stands. */
const headOf = (path: string): Promise<string> => git(path, "rev-parse", "HEAD");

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

/** The files in which the worktree has work that the user's branch lacks. */
export const unmergedFiles = async (worktree: Worktree): Promise<string[]> =>
  pathsIn(await compare(worktree, "-z", "--name-only"));

const pathsIn = (listing: string): string[] => [...new Set(listing.split("\0").filter(Boolean))];

/** A folder whose work a commit would hold only a pointer to, or nothing of. */
async function nestedRepository(worktree: Worktree): Promise<string | undefined> {
  const { path } = worktree;
  const untracked = pathsIn(await git(path, "ls-files", "-z", "--others", "--exclude-standard"));
  const submodules = pathsIn(await git(path, "ls-files", "-z", "--stage")).flatMap(
    (entry) => /^160000 .*?\t(.*)/s.exec(entry)?.[1] ?? [],
  );
  const isWrittenTo = (folder: string): boolean =>
    existsSync(folder) && readdirSync(folder).length > 0 && !existsSync(join(folder, ".git"));
  return (
    untracked.find((name) => name.endsWith("/")) ??
    submodules.find((name) => isWrittenTo(join(path, name))) ??
    /^:\d+ 160000 .*\t(.*)$/m.exec(await compare(worktree, "--raw"))?.[1]
  );
}

/** Whether deleting the worktree and its branch would lose no commit, and no file that git would track. */
export async function isMerged(worktree: Worktree): Promise<boolean> {
  const { repository, path, branch } = worktree;
  const tips = [await headOf(path), ...((await hasBranch(repository, branch)) ? [`refs/heads/${branch}`] : [])];
  if (await git(repository, "rev-list", "--max-count=1", ...tips, "--not", "HEAD", "--")) return false;
  const changes = await git(path, "status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none");
  return changes === "" && !(await nestedRepository(worktree));
}

async function unresolvedFiles(worktree: Worktree): Promise<string[]> {
  const { path } = worktree;
  const unmerged = await git(path, "diff", "-z", "--name-only", "--diff-filter=U");
  if (unmerged) return pathsIn(unmerged);
  const marked = pathsIn(await compare(worktree, "-z", "--name-only", "--diff-filter=d", "-G^<{7} "));
  return marked.filter((name) => /^<{7} /m.test(readFileSync(join(path, name), "utf8")));
}

async function commitAll(worktree: Worktree): Promise<void> {
  const { path, branch } = worktree;
  const nested = await nestedRepository(worktree);
  if (nested) {
    throw new Error(
      `Nothing was merged: ${resolve(path, nested)} is a repository of its own, whose work a merge would leave behind. Save that work elsewhere, or delete a new one's .git. Or commit and merge ${branch} by hand.`,
    );
  }
  const unresolved = await unresolvedFiles(worktree);
  if (unresolved.length > 0) {
    throw new Error(
      `Nothing was merged: resolve the conflict in ${unresolved.join(", ")} first, and git add it, in ${path}.`,
    );
  }
  await git(path, "add", "--all");
  if (!(await git(path, "status", "--porcelain"))) return;
  await git(path, "commit", "-m", "Work from a Pi chat").catch((error: unknown) => {
    throw new Error(`Nothing was merged. Commit in ${path} by hand, then merge again. ${messageOf(error)}`);
  });
}

/** Git overwrites an ignored file without a word, and has no copy of it. */
async function requireNoOverwrite(repository: string, head: string): Promise<void> {
  const namesIn = async (...range: string[]): Promise<string[]> =>
    pathsIn(await git(repository, "diff", "-z", "--name-only", "--no-renames", ...range));
  const changed = new Set(await namesIn(`HEAD...${head}`));
  const added = (await namesIn("--diff-filter=A", "HEAD", head)).filter((name) => changed.has(name));
  const inTheWay = added.filter((name) => statSync(join(repository, name), { throwIfNoEntry: false })?.isFile());
  if (inTheWay.length === 0) return;
  throw new Error(
    `Nothing was merged: it would overwrite your untracked ${inTheWay.join(", ")}. Move that away first.`,
  );
}

/** Commits the worktree's changes and merges them into the user's branch. A conflict changes neither side. False if there were none. */
export async function mergeWorktree(worktree: Worktree): Promise<boolean> {
  const { repository, path, branch } = worktree;
  const isMerging = (): Promise<boolean> => succeeds(git(repository, "rev-parse", "--verify", "MERGE_HEAD"));
  if (await isMerging()) throw new Error(`A merge is already under way in ${repository}. Finish or abort it first.`);
  await commitAll(worktree);
  const head = await headOf(path);
  if (await succeeds(git(repository, "merge-base", "--is-ancestor", head, "HEAD"))) return false;
  await requireNoOverwrite(repository, head);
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
