import { existsSync } from "node:fs";
import { basename, dirname, relative, sep } from "node:path";
import { matcherFor } from "../policy/path-pattern.ts";

export const slashed = (path: string): string => path.replaceAll(sep, "/");

/** Among the paths of a call, such a one takes files away. */
export const isExclusion = (path: string): boolean => path.startsWith("!");

/** Splits an absolute path after its last part that exists, so that a real folder such as `[id]` is no wildcard. */
export function splitGlob(path: string): { folder: string; glob: string } {
  let folder = path;
  while (!existsSync(folder) && basename(folder)) folder = dirname(folder);
  return { folder, glob: slashed(relative(folder, path)) };
}

/** A test of absolute paths, which holds for the file, the folder's contents or the glob's matches that `path` names. */
export function matcherOf(path: string): (file: string) => boolean {
  const { folder, glob } = splitGlob(path);
  return matcherFor({ folder, glob: glob || "**", isAnywhere: false });
}
