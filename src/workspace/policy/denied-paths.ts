import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { DeniedPath } from "../../core/limits.ts";
import { expand } from "../../runtime/environment.ts";
import { isInside, realPath, rebased, spellingsOf } from "../../runtime/paths.ts";
import { linkedWorktreeOf } from "../../runtime/project.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { withDefaultDenials } from "../../settings/denied-path-list.ts";
import { matcherFor, normalized, patternIn } from "./path-pattern.ts";

/** A folder with more entries than this is not checked for a match, and may not be searched. */
const MAX_SCANNED = 200_000;

/** What holds the secrets of an account that has a Gemini CLI home of its own. */
const LOGIN_FILES = ["oauth_creds.json", "gemini-credentials.json", ".env"];

/** The `deniedPaths` setting, with relative entries taken from `cwd`. Our own secrets are always on it. */
export function deniedPathsIn(runtime: Runtime, cwd: string): DeniedPath[] {
  const worktree = linkedWorktreeOf(cwd, runtime.home);
  if (!worktree) return listedFrom(runtime, cwd);
  // What is denied in the main checkout is denied in a worktree's copy of it.
  const { path, repository } = worktree;
  const inMain = listedFrom(runtime, rebased(cwd, path, repository));
  const copies = inMain.map((denied) =>
    typeof denied === "string"
      ? rebased(denied, repository, path)
      : { ...denied, folder: rebased(denied.folder, repository, path) },
  );
  return [...new Set([...listedFrom(runtime, cwd), ...inMain, ...copies])];
}

function listedFrom(runtime: Runtime, cwd: string): DeniedPath[] {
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

/** A model may write a path with a leading `@`, a `~` and a file URL. */
export function asPiReadsIt(path: string, home: string): string {
  const bare = path.replace(/^@/, "").replace(/^~(?=$|[\\/])/, () => home);
  return bare.startsWith("file://") ? fileURLToPath(bare) : bare;
}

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

const isListed = (path: string): string => `${path} is on the list of denied paths`;

/** Why the files in `folder` may not be searched, as a clause. Like a search, it follows no link below `folder`. */
export async function whyNotSearchable(folder: string, deniedPaths: DeniedPath[]): Promise<string | undefined> {
  const inReach = deniedPaths.filter((denied) => reachesInto(folder, denied));
  const existing = inReach.find((denied) => typeof denied === "string" && spellingsOf(denied).some(existsSync));
  if (typeof existing === "string") return isListed(existing);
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
      if (tests.some((test) => test(path))) return isListed(path);
      if (++scanned > MAX_SCANNED) return `${folder} holds too many files to check against the denied paths`;
      if (entry.isDirectory() && mayHoldMatch(path)) queue.push(path);
    }
  }
  return undefined;
}
