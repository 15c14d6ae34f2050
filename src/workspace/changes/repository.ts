// Finds the repository that a call means: the working folder's, one nested in it, or a worktree of the same project.

import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { isInside, realPath } from "../../runtime/paths.ts";
import { checkoutOf, projectOf } from "../../runtime/project.ts";
import { rootOver } from "../files/access.ts";
import type { FileContext } from "../files/context.ts";
import { fileRefusal } from "../files/file.ts";
import { slashed } from "../files/patterns.ts";
import { askGit, runGit } from "../git.ts";
import type { FileOrigin } from "../screen/screen.ts";

type Place = Pick<FileContext, "runtime" | "cwd" | "otherRoots" | "signal">;

export interface Repository {
  /** The top of its checkout, as a real path. */
  top: string;
  /** Files are named from this folder, which is a real path too. */
  folder: string;
  /** Files outside this folder are not sent. */
  boundary: string;
  run(args: string[], options?: { input?: string; env?: Record<string, string> }): Promise<Buffer>;
  /** The output of a git command that may well fail, or `undefined` if it did. */
  ask(...args: string[]): Promise<string | undefined>;
  /** Where the file is that git knows by this name. */
  originOf(name: string): FileOrigin;
}

/** `base` is the folder that the call names, and `paths` are absolute. Paths that all lie in another checkout name it. */
export async function openRepository(context: Place, base: string, paths: string[]): Promise<Repository> {
  const { cwd, signal } = context;
  const folder = checkoutNamedBy(realPath(base), paths) ?? realPath(base);
  const root = realPath(cwd);
  const boundary = rootOver(context, folder) ?? counterpartOf(context, folder);
  if (!existsSync(folder) || !boundary) {
    throw fileRefusal(folder, "is not a folder within the working folder, or a worktree of it, so it is not read.");
  }
  const top = realPath(String(await runGit(folder, ["rev-parse", "--show-toplevel"], { signal })).replace(/\n$/, ""));
  return {
    top,
    folder,
    boundary,
    run: (args, options) => runGit(top, args, { ...options, signal }),
    ask: (...args) => askGit(top, args, { signal }),
    originOf(name) {
      const real = join(top, name);
      const absolute = isInside(root, real) ? join(cwd, relative(root, real)) : real;
      return { path: slashed(relative(folder, real)), absolute, real };
    },
  };
}

function checkoutNamedBy(base: string, paths: string[]): string | undefined {
  const checkouts = new Set(paths.map((path) => checkoutOf(realPath(path))));
  const others = [...checkouts].filter((checkout) => checkout && checkout !== checkoutOf(base));
  if (others[0] && checkouts.size > 1) {
    throw fileRefusal(others[0], "is a repository of its own, and a change is of one repository. Name it alone.");
  }
  return others[0];
}

/** What stands for the working folder in another worktree of the project, if `folder` is in one. */
function counterpartOf({ cwd, runtime: { home } }: Place, folder: string): string | undefined {
  const [ours, theirs] = [checkoutOf(realPath(cwd)), checkoutOf(folder)];
  if (!ours || !theirs || ours === theirs || projectOf(ours, home) !== projectOf(theirs, home)) return undefined;
  return join(theirs, relative(ours, realPath(cwd)));
}
