import { existsSync, readlinkSync, realpathSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { expand } from "../../runtime/environment.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { withDefaultDenials } from "../../settings/denied-path-list.ts";
import { type DeniedPath, matcherFor, normalized, patternIn } from "./path-pattern.ts";
import type { Workspace } from "./workspace.ts";

/** As many as Linux follows, which also ends a loop. */
const MAX_LINKS = 40;

/** A folder with more entries than this is not checked for a match, and may not be searched. */
const MAX_SCANNED = 200_000;

/** What holds the secrets of an account that has a Gemini CLI home of its own. */
const LOGIN_FILES = ["oauth_creds.json", "gemini-credentials.json", ".env"];

/** The `deniedPaths` setting, with relative entries taken from `cwd`. Our own secrets are always on it. */
export function deniedPathsIn(runtime: Runtime, cwd: string): DeniedPath[] {
  const expanded = (path: string): string => expand(path, runtime);
  const entries = withDefaultDenials(runtime.settings.current.deniedPaths).flatMap((entry): DeniedPath[] => {
    const path = resolve(cwd, expanded(entry));
    const pattern = patternIn(entry, cwd, expanded);
    if (!pattern) return [path];
    // Brackets and braces also occur in real names, such as `app/[id]`.
    return /[*?]/.test(entry) ? [pattern] : [path, pattern];
  });
  const logins = runtime.settings.current.accounts.flatMap(({ env: { GEMINI_CLI_HOME: home } }) =>
    home ? LOGIN_FILES.map((name) => resolve(expanded(home), ".gemini", name)) : [],
  );
  return [...entries, ...logins, ...["config", "run"].map((folder) => join(runtime.root, folder))];
}

/** Pi's file tools accept a leading `@`, a `~` and a file URL. */
export function asPiReadsIt(path: string, home: string): string {
  const bare = path.replace(/^@/, "").replace(/^~(?=$|[\\/])/, () => home);
  return bare.startsWith("file://") ? fileURLToPath(bare) : bare;
}

export function isInside(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route.split(sep)[0] !== ".." && !isAbsolute(route);
}

/** With links followed, as far as the path exists: a file about to be written does not yet, even behind a link. */
function realPath(path: string, links = { left: MAX_LINKS }): string {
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

/** The ways in which a file system may store this name. */
export const spellingsOf = (path: string): string[] => [
  ...new Set([path, path.normalize("NFC"), path.normalize("NFD")]),
];

/** A path as it is written, and where it leads. */
const locationsOf = (path: string): string[] => [
  ...new Set(spellingsOf(path).flatMap((spelled) => [spelled, realPath(spelled)])),
];

const contains = (folder: string, path: string): boolean => isInside(normalized(folder), normalized(path));

function testFor(denied: DeniedPath): (path: string) => boolean {
  const tests =
    typeof denied === "string"
      ? locationsOf(denied)
          .map(normalized)
          .map((folder) => (path: string) => isInside(folder, normalized(path)))
      : locationsOf(denied.folder).map((folder) => matcherFor({ ...denied, folder }));
  return (path) => tests.some((test) => test(path));
}

/** For many paths at once. The caller follows each path's own links. */
export function denialTest(deniedPaths: DeniedPath[]): (path: string) => boolean {
  const tests = deniedPaths.map(testFor);
  return (path) => tests.some((test) => test(path));
}

export function isDenied(path: string, deniedPaths: DeniedPath[]): boolean {
  return locationsOf(path).some(denialTest(deniedPaths));
}

/** Whether the entry could cover anything in `folder`, now or later. */
export function reachesInto(folder: string, denied: DeniedPath): boolean {
  if (typeof denied !== "string" && denied.isAnywhere) return true;
  const roots = locationsOf(typeof denied === "string" ? denied : denied.folder);
  return locationsOf(folder).some((inner) => roots.some((root) => contains(inner, root) || contains(root, inner)));
}

const wouldRead = (path: string): string => `That search would read ${path}, which is on the list of denied paths.`;

/** Why the files in `folder` may not be searched, if so. Like a search, it follows no link below `folder`. */
export async function whyNotSearchable(folder: string, deniedPaths: DeniedPath[]): Promise<string | undefined> {
  const inReach = deniedPaths.filter((denied) => reachesInto(folder, denied));
  const existing = inReach.find((denied) => typeof denied === "string" && spellingsOf(denied).some(existsSync));
  if (typeof existing === "string") return wouldRead(existing);
  const patterns = inReach.filter((denied) => typeof denied !== "string");
  if (patterns.length === 0) return undefined;

  const tests = patterns.map(testFor);
  const roots = patterns.flatMap((pattern) => locationsOf(pattern.folder));
  const mayHoldMatch = (path: string): boolean =>
    patterns.some(({ isAnywhere }) => isAnywhere) || roots.some((root) => contains(path, root) || contains(root, path));
  const queue = locationsOf(folder);
  let scanned = 0;
  for (const parent of queue) {
    for (const entry of await readdir(parent, { withFileTypes: true }).catch(() => [])) {
      const path = join(parent, entry.name);
      if (tests.some((test) => test(path))) return wouldRead(path);
      if (++scanned > MAX_SCANNED) return `${folder} holds too many files to check against the denied paths.`;
      if (entry.isDirectory() && mayHoldMatch(path)) queue.push(path);
    }
  }
  return undefined;
}

/** Whether the path is in the user's own tree, while the chat is to work in a worktree. */
export const escapesWorktree = (path: string, { isolation }: Workspace): boolean =>
  isolation !== undefined && isReallyInside(isolation.repository, path) && !isReallyInside(isolation.path, path);
