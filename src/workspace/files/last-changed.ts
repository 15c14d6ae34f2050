// Google's cache serves a prompt only as far as its first change, so the files that are likeliest to change go last.
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { askGit } from "../git.ts";

/** Between one and two times this many commits are read. */
const COMMITS = 500;

/**
 * Committed files go in the order of their last commits, since a checkout gives them all one time on disk. The rest
 * follow by that time. Paths start at `base`.
 */
export async function leastRecentlyChangedFirst<File extends { path: string }>(
  files: File[],
  base: string,
  signal?: AbortSignal,
): Promise<File[]> {
  const commitOrder = await committedOrder(base, signal);
  const timeOf = ({ path }: File): number =>
    commitOrder.get(path) ?? statSync(resolve(base, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return files
    .map((file) => ({ file, time: timeOf(file) }))
    .sort((a, b) => a.time - b.time)
    .map(({ file }) => file);
}

/** A negative number for each file that is as it was committed, lower for an older one. Empty outside a repository. */
async function committedOrder(folder: string, signal?: AbortSignal): Promise<Map<string, number>> {
  const count = Number(await askGit(folder, ["rev-list", "--count", "--first-parent", "HEAD", "--"], { signal }));
  if (!count) return new Map();
  const names = async (...args: string[]): Promise<string[]> =>
    (await askGit(folder, args, { signal }))?.split("\0") ?? [];
  const namesOnly = ["-z", "--name-only", "--relative", "--no-renames"];
  // The oldest commit read stays the same from one commit to the next, and so does the order of the files before it.
  const history = ["--first-parent", "--no-show-signature", "--format=", `--max-count=${COMMITS + (count % COMMITS)}`];
  const [tracked, newestFirst, edited] = await Promise.all([
    names("ls-files", "-z"),
    names("log", ...namesOnly, ...history),
    names("diff", ...namesOnly, "HEAD", "--"),
  ]);
  const oldestFirst = tracked.concat(newestFirst.reverse());
  const order = new Map(oldestFirst.map((name, index) => [name, index - oldestFirst.length]));
  for (const name of edited) order.delete(name);
  return order;
}
