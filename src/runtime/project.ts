import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { realPath } from "./paths.ts";

/**
 * The project that a folder belongs to, as a real path: the main checkout of its git repository, or else the folder
 * itself. It reads git's files, since running git would cost more than the cache hit that needs the answer.
 */
export function projectOf(folder: string, home: string): string {
  const checkout = projectCheckoutOf(folder, home);
  return checkout ? (mainCheckoutOf(checkout) ?? checkout) : realPath(folder);
}

/** The linked worktree that the folder is in, if any, and the checkout that it was added from. */
export function linkedWorktreeOf(folder: string, home: string): { path: string; repository: string } | undefined {
  const path = projectCheckoutOf(folder, home);
  const repository = path && mainCheckoutOf(path);
  return path && repository ? { path, repository } : undefined;
}

/** The top of the git checkout that holds a path, which need not exist. */
export function checkoutOf(path: string): string | undefined {
  if (existsSync(join(path, ".git"))) return path;
  return path === dirname(path) ? undefined : checkoutOf(dirname(path));
}

/** A repository of dotfiles in the home folder does not make one project of everything under it. */
function projectCheckoutOf(folder: string, home: string): string | undefined {
  const realHome = realPath(home);
  for (let at = realPath(folder); at !== realHome && at !== dirname(at); at = dirname(at)) {
    if (existsSync(join(at, ".git"))) return at;
  }
  return undefined;
}

/** For a linked worktree, the checkout or bare repository that it was added from. See gitrepository-layout(5). */
function mainCheckoutOf(checkout: string): string | undefined {
  const pathIn = (folder: string, file: string): string => {
    const written = readFileSync(join(folder, file), "utf8").replace(/^gitdir: /, "");
    return realPath(resolve(folder, written.trim()));
  };
  try {
    const gitDir = pathIn(checkout, ".git");
    const commonDir = pathIn(gitDir, "commondir");
    // The repository must list this worktree too, or any downloaded folder could claim to be part of it.
    const isListed = dirname(gitDir) === join(commonDir, "worktrees") && dirname(pathIn(gitDir, "gitdir")) === checkout;
    if (!isListed) return undefined;
    return basename(commonDir) === ".git" ? dirname(commonDir) : commonDir;
  } catch {
    // In a main checkout `.git` is a folder, and a submodule has no `commondir`.
    return undefined;
  }
}
