// Asks git which files differ, and how.

import { fieldsOf, gitFailure } from "../git.ts";
import { type Comparison, isCommitted } from "./comparison.ts";
import type { Repository } from "./repository.ts";

export interface DiffEntry {
  /** From the top of the repository. */
  name: string;
  formerName?: string;
  status: "new" | "deleted" | "changed";
  /** Git's mode after the change, or `unmerged`. */
  mode: string;
  /** Its contents after the change, unless it is deleted or they are on disk. */
  blob?: string;
  /** Empty for an untracked file. */
  patch: Buffer;
}

export interface Commit {
  id: string;
  message: string;
}

/** Each of these undoes a setting by which a user could change the output, or have git run another program. */
const PLAIN_DIFF = [
  ...["--no-color", "--no-ext-diff", "--no-textconv", "--no-relative", "--src-prefix=a/", "--dst-prefix=b/"],
  ...["--submodule=short", "--ignore-submodules=dirty", "--find-renames", "--diff-filter=u", "--unified=3"],
];
const STATUSES: Record<string, DiffEntry["status"]> = { A: "new", D: "deleted" };

export const headingOf = ({ patch }: DiffEntry): string => patch.toString("latin1", 0, 10_000);

/** Git gives no diff of a file that holds a NUL, or that `.gitattributes` marks as binary. */
export const isUndiffed = (entry: DiffEntry): boolean => /\nBinary files .* differ\n$/.test(headingOf(entry));

export async function diffEntries(repository: Repository, comparison: Comparison): Promise<DiffEntry[]> {
  const tracked = await trackedEntries(repository, comparison, []);
  if (comparison.to === "staged") return tracked.concat(await unmergedEntries(repository));
  return comparison.to === "working" ? tracked.concat(await untrackedEntries(repository)) : tracked;
}

/** The patches of these files by name, whether or not git takes them for binary. */
export async function patchesAsText(
  repository: Repository,
  comparison: Comparison,
  entries: DiffEntry[],
): Promise<Map<string, Buffer>> {
  const paths = entries.flatMap(({ name, formerName = name }) => [name, formerName]).map((name) => `:(literal)${name}`);
  const asText = paths.length > 0 ? await trackedEntries(repository, comparison, ["--text"], paths) : [];
  return new Map(asText.map(({ name, patch }) => [name, patch]));
}

async function trackedEntries(
  repository: Repository,
  { from, to }: Comparison,
  flags: string[],
  paths: string[] = [],
): Promise<DiffEntry[]> {
  const ends = to === "working" ? [from] : to === "staged" ? ["--cached", from] : [from, to];
  const output = await repository.run([
    "diff",
    "--raw",
    "--patch",
    "-z",
    "--no-abbrev",
    ...PLAIN_DIFF,
    ...flags,
    ...ends,
    "--",
    ...paths,
  ]);
  // The list of files comes first, then an empty field, then each file's patch in the same order.
  const listEnd = output.indexOf("\0\0") + 1;
  const fields = fieldsOf(output.subarray(0, listEnd)).values();
  const patches = splitPatch(output.subarray(listEnd + 1));
  const entries: DiffEntry[] = [];
  for (const field of fields) {
    const [, mode = "", , blob, letter = ""] = field.split(" ");
    const formerName = /^[RC]/.test(letter) ? fields.next().value : undefined;
    const status = STATUSES[letter] ?? "changed";
    entries.push({
      name: fields.next().value ?? "",
      formerName,
      status,
      mode,
      blob: to === "working" || status === "deleted" ? undefined : blob,
      patch: patches[entries.length] ?? Buffer.alloc(0),
    });
  }
  // With one missing, a secret's patch could pass under another file's name.
  if (patches.length !== entries.length) throw gitFailure("The files changed while git compared them. Try again.");
  return entries;
}

async function untrackedEntries(repository: Repository): Promise<DiffEntry[]> {
  const names = fieldsOf(await repository.run(["ls-files", "-z", "--others", "--exclude-standard"]));
  return names.map((name) => ({
    name,
    status: "new",
    mode: name.endsWith("/") ? "160000" : "100644",
    patch: Buffer.alloc(0),
  }));
}

/** The index holds no one version of these. */
async function unmergedEntries(repository: Repository): Promise<DiffEntry[]> {
  const names = fieldsOf(await repository.run(["ls-files", "-z", "--unmerged"])).map((row) =>
    row.replace(/^.*?\t/, ""),
  );
  return [...new Set(names)].map((name) => ({ name, status: "changed", mode: "unmerged", patch: Buffer.alloc(0) }));
}

/** A file that became a link, or the reverse, has two sections under one heading. */
function splitPatch(whole: Buffer): Buffer[] {
  const sections = whole.toString("latin1").split(/(?<=\n)(?=diff --git )/);
  const byHeading = Map.groupBy(sections.filter(Boolean), (section) => section.slice(0, section.indexOf("\n")));
  return [...byHeading.values()].map((patch) => Buffer.from(patch.join(""), "latin1"));
}

/** Newest first. */
export async function commitsOf(repository: Repository, comparison: Comparison): Promise<Commit[]> {
  const range = `${comparison.from}..${isCommitted(comparison) ? comparison.to : "HEAD"}`;
  // This fails where there is no commit yet.
  const log = (await repository.ask("log", "-z", "--no-show-signature", "--format=%h %B", range, "--")) ?? "";
  return log
    .split("\0")
    .slice(0, -1)
    .map((entry) => ({ id: entry.slice(0, entry.indexOf(" ")), message: entry.slice(entry.indexOf(" ")).trim() }));
}
