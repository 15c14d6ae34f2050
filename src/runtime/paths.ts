import { existsSync, readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";

/** As many as Linux follows, which also ends a loop. */
const MAX_LINKS = 40;

export function isInside(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route.split(sep)[0] !== ".." && !isAbsolute(route);
}

/** With links followed, as far as the path exists: a file about to be written does not yet, even behind a link. */
export function realPath(path: string, links = { left: MAX_LINKS }): string {
  if (existsSync(path)) return realpathSync.native(path);
  if (dirname(path) === path) return path;
  const folder = realPath(dirname(path), links);
  const entry = join(folder, basename(path));
  const target = linkTarget(entry);
  return target && links.left-- > 0 ? realPath(resolve(folder, target), links) : entry;
}

function linkTarget(path: string): string | undefined {
  try {
    return readlinkSync(path);
  } catch {
    return undefined;
  }
}

export const isReallyInside = (folder: string, path: string): boolean => isInside(realPath(folder), realPath(path));

/** With `~` for the home folder. */
export const shownPath = ({ home }: { home: string }, path: string): string =>
  isInside(home, path) ? join("~", relative(home, path)) : path;

/** The ways in which a file system may store this name. */
export const spellingsOf = (path: string): string[] => [
  ...new Set([path, path.normalize("NFC"), path.normalize("NFD")]),
];

/** The path that is to `to` as `path` is to `from`. One outside `from` stays where it is. */
export const rebased = (path: string, from: string, to: string): string =>
  isReallyInside(from, path) ? join(to, relative(realPath(from), realPath(path))) : path;
