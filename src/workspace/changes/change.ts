// Reads a change from git: its commits, and each changed file as Gemini will be shown it.

import { ArgumentError } from "../../core/arguments.ts";
import { MEBIBYTE } from "../../core/numbers.ts";
import { isInside } from "../../runtime/paths.ts";
import { locate, requireReadPermission } from "../files/access.ts";
import type { FileContext } from "../files/context.ts";
import type { LeftOut, Reason } from "../files/file.ts";
import { isExclusion } from "../files/patterns.ts";
import type { FileOrigin, Screen } from "../screen/screen.ts";
import { isTextAllTheSame, isUtf8Text, type RawFile, rawFileOf, screenedFile } from "./changed-file.ts";
import { type ChangeName, type Comparison, comparisonOf, isCommitted } from "./comparison.ts";
import { contentsOf } from "./contents.ts";
import { declaredAt } from "./generated.ts";
import { type Commit, commitsOf, type DiffEntry, diffEntries, patchesAsText } from "./git-diff.ts";
import type { ChangedFile } from "./listing.ts";
import { PathFilter } from "./path-filter.ts";
import { openRepository, type Repository } from "./repository.ts";

export interface ChangeRequest extends ChangeName {
  /** The folder that the call names, from which `paths` start. */
  cwd?: string;
  paths: string[];
  /** What the name meant in an earlier call. One such as HEAD may have moved since. */
  compared?: Comparison;
}

export interface Change {
  /** What reads this change again, from any folder. */
  selection: ChangeRequest;
  repository: Repository;
  comparison: Comparison;
  commits: Commit[];
  files: ChangedFile[];
  leftOut: LeftOut[];
  /** The screen's reason, which tells a file that the change itself hides from one that the project keeps back. */
  withholds(file: FileOrigin): Reason | undefined;
}

const MAX_DIFF_MIB = 10;
const NOT_FILES: Record<string, Reason> = {
  "120000": "links",
  "160000": "submodules",
  unmerged: "unresolved conflicts",
};

export async function readChange(context: FileContext, request: ChangeRequest): Promise<Change> {
  const { screen } = context;
  const base = locate(context, context.cwd, request.cwd ?? ".");
  const located = (path: string): string => locate(context, base, path);
  const repository = await openRepository(
    context,
    base,
    request.paths.filter((path) => !isExclusion(path)).map(located),
  );
  const comparison = request.compared ?? (await comparisonOf(repository, request));
  await requireReadPermission(context, [`the files of the ${comparison.title}`]);
  context.progress(`Reading the ${comparison.title}`);

  const filter = new PathFilter(request.paths, located);
  const [entries, commits] = await Promise.all([
    diffEntries(repository, comparison),
    commitsOf(repository, comparison),
  ]);
  const withholds = withholdingIn(screen, new Set(entries.map(({ name }) => repository.originOf(name).real)));
  const { allowed, leftOut } = await judgeByName(context, { repository, withholds }, entries, filter);
  const files: ChangedFile[] = [];
  for (const [{ path }, raw] of await rawFilesOf(context, { repository, comparison }, allowed, filter)) {
    await screen.pause();
    const file = typeof raw === "string" ? raw : await screenedFile(screen, raw);
    if (typeof file === "string") leftOut.push({ path, reason: file });
    else files.push(file);
  }
  // With no file at all, the result names the paths as it says so.
  if (files.length > 0)
    leftOut.push(...filter.unmatched.map((path): LeftOut => ({ path, reason: "not in the change" })));

  const compared = request.compared ?? (isCommitted(comparison) || request.base ? comparison : undefined);
  const selection = { git: comparison.to, compared, cwd: base, paths: request.paths };
  return {
    selection,
    repository,
    comparison,
    commits: await screen.mask(commits, "the commit messages"),
    files,
    leftOut,
    withholds,
  };
}

const withholdingIn =
  (screen: Screen, changed: Set<string>): Change["withholds"] =>
  (file) => {
    const reason = screen.withholds(file);
    const isHidden = reason === "ignored for Gemini" && screen.isIgnoredOnlyBy(changed, file);
    return isHidden ? "by an ignore file that the change edits" : reason;
  };

/** A renamed file is judged by both its names. One that the filter does not admit is on neither list. */
async function judgeByName(
  { screen }: FileContext,
  { repository, withholds }: Pick<Change, "repository" | "withholds">,
  entries: DiffEntry[],
  filter: PathFilter,
) {
  const leftOut: LeftOut[] = [];
  const allowed = new Map<DiffEntry, FileOrigin>();
  for (const entry of entries) {
    await screen.pause();
    const origin = repository.originOf(entry.name);
    const former = entry.formerName === undefined ? undefined : repository.originOf(entry.formerName);
    const origins = former ? [origin, former] : [origin];
    if (!filter.admits(origins.map(({ real }) => real))) {
      if (former && filter.admits([origin.real]))
        leftOut.push({ path: origin.path, reason: "moved from an excluded path" });
      continue;
    }
    const reasons = origins.map((each) =>
      isInside(repository.boundary, each.real) ? withholds(each) : "outside the working folder",
    );
    const reason = reasons.find(Boolean) ?? NOT_FILES[entry.mode];
    if (reason) leftOut.push({ path: origin.path, reason });
    else allowed.set(entry, { ...origin, formerPath: former?.path });
  }
  return { allowed, leftOut };
}

async function rawFilesOf(
  context: FileContext,
  { repository, comparison }: Pick<Change, "repository" | "comparison">,
  origins: Map<DiffEntry, FileOrigin>,
  filter: PathFilter,
): Promise<Map<FileOrigin, RawFile | Reason>> {
  const entries = [...origins.keys()];
  const names = entries.map(({ name }) => name);
  const [contents, declared] = await Promise.all([
    contentsOf(context, repository, entries),
    declaredAt(repository, comparison.from, names),
  ]);
  const undiffed = entries.filter((entry) => isTextAllTheSame(entry, contents.get(entry)));
  const patches = await patchesAsText(repository, comparison, undiffed);
  const files = new Map<FileOrigin, RawFile | Reason>();
  let diffChars = 0;
  for (const [entry, origin] of origins) {
    await context.screen.pause();
    const known = {
      contents: contents.get(entry),
      declared: declared.get(entry.name),
      isNamed: filter.names(origin.real),
    };
    // The file may have been binary, or UTF-16, before the change.
    const patch = patches.get(entry.name);
    const raw = await rawFileOf(patch && isUtf8Text(patch) ? { ...entry, patch } : entry, origin, known);
    files.set(origin, raw);
    if (typeof raw !== "string" && !raw.generated) diffChars += (raw.patch ?? raw.text ?? "").length;
    if (diffChars > MAX_DIFF_MIB * MEBIBYTE) {
      const rule = `is over ${MAX_DIFF_MIB} MB of diff, generated files apart. Nothing was sent. Narrow it with paths`;
      throw new ArgumentError("The change", rule, { paths: [`!${origin.path}`] });
    }
  }
  return files;
}
