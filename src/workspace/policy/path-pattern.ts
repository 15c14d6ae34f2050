import { relative, resolve, sep } from "node:path";
import picomatch from "picomatch";
import type { PathPattern } from "../../core/limits.ts";

const WILDCARD = /[*?]|\[.+\]|\{.*,.*\}/;
const IGNORES_CASE = process.platform === "darwin" || process.platform === "win32";

export const hasWildcard = (path: string): boolean => WILDCARD.test(path);

/**
 * One spelling for the names that look alike: macOS stores "ä" as two characters, and Pi's `read` falls back to curly
 * apostrophes and narrow spaces.
 */
export const normalized = (path: string): string =>
  path
    .normalize("NFC")
    .replaceAll("’", "'")
    .replace(/\p{Zs}/gu, " ");

/** The pattern in an entry, if it has wildcards. `expand` is for the folders before the first wildcard. */
export function patternIn(entry: string, cwd: string, expand: (path: string) => string): PathPattern | undefined {
  const names = entry.replaceAll(sep, "/").replace(/\/+$/, "").split("/");
  const first = names.findIndex(hasWildcard);
  if (first < 0) return undefined;
  const glob = normalized(names.slice(first).filter(Boolean).join("/"));
  if (names.length === 1) return { folder: cwd, glob: `**/${glob}`, isAnywhere: true };
  const folder = first === 0 ? cwd : resolve(cwd, expand(`${names.slice(0, first).join("/")}/`));
  return { folder, glob, isAnywhere: first === 0 && names[0] === "**" };
}

/** Compiles a pattern into a test of absolute paths. */
export function matcherFor({ folder, glob, isAnywhere }: PathPattern): (path: string) => boolean {
  // picomatch would read these as a regular expression's, and they are common in names.
  const escaped = glob.replace(/(?<!\\)[()|+"]/g, "\\$&");
  const matches = picomatch([escaped, `${escaped}/**`], {
    dot: true,
    posix: true,
    windows: false,
    flags: IGNORES_CASE ? "is" : "s",
  });
  const base = normalized(folder);
  return (path) => {
    const names = relative(base, normalized(path)).split(sep);
    if (names[0] === ".." && !isAnywhere) return false;
    // The folders above the project are left out, or `*secret*` would deny all of a project in `~/secret-work`.
    const below = names.filter((name) => name !== "..").join("/");
    return below === "" ? glob === "**" : matches(below);
  };
}
