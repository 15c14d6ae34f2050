// Gathers a change in git: its patch, and each changed file whole, as it is after the change.

import { existsSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { join, relative } from "node:path";
import { decodeText } from "../../runtime/decode.ts";
import { isInside, isReallyInside } from "../../runtime/paths.ts";
import { fieldsOf, gitFailure, runGit } from "../git.ts";
import type { FileOrigin } from "../screen/screen.ts";
import { requireReadPermission } from "./access.ts";
import type { FileContext } from "./context.ts";
import { fileRefusal, type Reason } from "./file.ts";
import type { Gathering } from "./gathering.ts";
import { slashed } from "./patterns.ts";
import { type Comparison, comparisonOf } from "./revisions.ts";

export interface Change {
  title: string;
  comparison: Comparison;
  patches: { path: string; patch: string }[];
}

export interface ChangeRequest {
  /** A folder of the repository. */
  base: string;
  /** The call's `git` argument. */
  written: string;
  /** What `written` meant in an earlier call. A name such as HEAD may have moved since. */
  compared?: Comparison;
  /** It is given a file's absolute path, or both paths of a renamed file. */
  isWanted(names: string[]): boolean;
}

interface ChangedFile {
  /** From the top of the repository. A renamed file has its old name too, after the new. */
  names: string[];
  /** Git's mode after the change. */
  mode: string;
  blob?: string;
  patch: Buffer;
}

/** Each of these undoes a setting by which a user could change the output, or have git run another program. */
const PLAIN_DIFF = [
  ...["--no-color", "--no-ext-diff", "--no-textconv", "--no-relative", "--src-prefix=a/", "--dst-prefix=b/"],
  ...["--submodule=short", "--ignore-submodules=dirty", "--find-renames", "--diff-filter=u", "--unified=3"],
];
const DELETED = "000000";
const NOT_FILES: Record<string, Reason> = { "120000": "links", "160000": "submodules" };

export async function gatherChange(
  context: FileContext,
  gathering: Gathering,
  { base, written, compared, isWanted }: ChangeRequest,
): Promise<Change> {
  const { screen, signal } = context;
  if (!existsSync(base) || !isReallyInside(context.cwd, base)) {
    throw fileRefusal(base, "is not a folder within the working folder, so its changes are not read.");
  }
  const top = String(await runGit(base, ["rev-parse", "--show-toplevel"], { signal })).replace(/\n$/, "");
  const [repository, root] = await Promise.all([realpath(top), realpath(context.cwd)]);
  const comparison = compared ?? (await comparisonOf(repository, written.trim(), signal));
  await requireReadPermission(context, [`the files of the ${comparison.title}`]);
  context.progress(`Reading the ${comparison.title}`);
  const locate = (name: string): FileOrigin => {
    const real = join(repository, name);
    return { path: slashed(relative(root, real)), absolute: join(context.cwd, relative(root, real)), real };
  };
  const reasonByName = (found: FileOrigin): Reason | undefined =>
    isInside(root, found.real) ? screen.withholds(found) : "outside the working folder";

  const allowed: (ChangedFile & { found: FileOrigin; text: string })[] = [];
  for (const file of await changedFiles(repository, comparison, signal)) {
    await screen.pause();
    const places = file.names.map(locate);
    const [found, former] = places;
    if (!found || !isWanted(places.map(({ absolute }) => absolute))) continue;
    const reason = places.map(reasonByName).find(Boolean) ?? NOT_FILES[file.mode];
    const text = reason ? undefined : await textOfPatch(file.patch);
    if (text === undefined) gathering.leaveOut(found.path, reason ?? "binary");
    else allowed.push({ ...file, text, found: { ...found, formerPath: former?.path } });
  }

  const blobs = await readBlobs(
    repository,
    allowed.flatMap(({ blob }) => blob ?? []),
    signal,
  );
  const patches: Change["patches"] = [];
  for (const { found, mode, blob, text } of allowed) {
    await screen.pause();
    const passed = await screen.pass({ patchOf: found, text: shortened(text) });
    const bytes = blob && blobs.get(blob);
    const add = () => (bytes ? gathering.addBytes(found, bytes) : gathering.addFromDisk(found));
    const reason = "withheld" in passed ? passed.withheld : mode !== DELETED && (await add());
    if (reason) gathering.leaveOut(found.path, reason);
    else if ("text" in passed) patches.push({ path: found.path, patch: passed.text });
  }
  for (const { path, patch } of patches) gathering.count(path, Buffer.byteLength(patch));
  return { title: comparison.title, comparison, patches };
}

async function textOfPatch(patch: Buffer): Promise<string | undefined> {
  const decoded = await decodeText(patch);
  return decoded && !/^Binary files .* differ$/m.test(decoded.text) ? decoded.text : undefined;
}

/** A new file is sent whole, so its patch needs no lines. */
const shortened = (patch: string): string => /^diff --git .*\nnew file mode \d+\n/.exec(patch)?.[0] ?? patch;

async function changedFiles(repository: string, comparison: Comparison, signal?: AbortSignal): Promise<ChangedFile[]> {
  const { diffArguments, isWorkingTree } = comparison;
  const flags = ["--raw", "--patch", "-z", "--no-abbrev", ...PLAIN_DIFF];
  const output = await runGit(repository, ["diff", ...flags, ...diffArguments, "--"], { signal });
  // The list of files comes first, then an empty field, then each file's patch in the same order.
  const listEnd = output.indexOf("\0\0") + 1;
  const fields = fieldsOf(output.subarray(0, listEnd)).values();
  const patches = splitPatch(output.subarray(listEnd + 1));
  const files: ChangedFile[] = [];
  for (const field of fields) {
    const [, mode = "", , blob, status = ""] = field.split(" ");
    const names = Array.from({ length: /^[RC]/.test(status) ? 2 : 1 }, () => fields.next().value ?? "").reverse();
    const patch = patches[files.length] ?? Buffer.alloc(0);
    files.push({ names, mode, blob: isWorkingTree || mode === DELETED ? undefined : blob, patch });
  }
  // With one missing, a secret's patch could pass under another file's name.
  if (patches.length !== files.length) throw gitFailure("The files changed while git compared them. Try again.");
  if (!isWorkingTree) return files;
  const untracked = fieldsOf(
    await runGit(repository, ["ls-files", "-z", "--others", "--exclude-standard"], { signal }),
  );
  return files.concat(
    untracked.map((name) => ({
      names: [name],
      mode: name.endsWith("/") ? "160000" : "100644",
      patch: Buffer.from(`diff --git a/${name} b/${name}\nnew file mode 100644\n`),
    })),
  );
}

/** A file that became a link, or the reverse, has two sections under one heading. */
function splitPatch(whole: Buffer): Buffer[] {
  const byHeading = new Map<string, string>();
  for (const section of whole
    .toString("latin1")
    .split(/(?<=\n)(?=diff --git )/)
    .filter(Boolean)) {
    const heading = section.slice(0, section.indexOf("\n"));
    byHeading.set(heading, (byHeading.get(heading) ?? "") + section);
  }
  return [...byHeading.values()].map((patch) => Buffer.from(patch, "latin1"));
}

async function readBlobs(repository: string, ids: string[], signal?: AbortSignal): Promise<Map<string, Buffer>> {
  const blobs = new Map<string, Buffer>();
  if (ids.length === 0) return blobs;
  const output = await runGit(repository, ["cat-file", "--batch=%(objectsize)"], {
    signal,
    input: `${ids.join("\n")}\n`,
  });
  let at = 0;
  for (const id of ids) {
    const start = output.indexOf("\n", at) + 1;
    const size = Number(output.toString("latin1", at, start));
    if (Number.isNaN(size)) throw gitFailure(`This clone lacks the object ${id}. Fetch it, and try again.`);
    blobs.set(id, output.subarray(start, start + size));
    at = start + size + 1;
  }
  return blobs;
}
