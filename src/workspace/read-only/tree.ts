// The files that Gemini may look through. Only a name in the listing can be read, so no path leads out of the project.
import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import type { Screened } from "../../core/screened.ts";
import { decodeText } from "../../runtime/decode.ts";
import { spellingsOf } from "../../runtime/paths.ts";
import { requireReadPermission } from "../files/access.ts";
import type { FileContext } from "../files/context.ts";
import type { LeftOut, Reason } from "../files/file.ts";
import { filesIn, type Paths, pathFrom, targetsOf } from "../files/targets.ts";
import type { FileOrigin, Screen } from "../screen/screen.ts";
import { filesOnDisk, MAX_FILE_MEGABYTES, type Snapshot, snapshotOf, type Unread } from "./snapshots.ts";

export interface TreeRequest {
  /** Absolute. */
  folder: string;
  /** A commit's id, "staged" or "working". */
  revision: string;
  /** Is given a name within `folder`. Returns nothing for a file that is out of reach, or not wanted. */
  locate(name: string): FileOrigin | undefined;
}

/** A whole file, as the screen passes it. */
export interface TreeFile {
  path: string;
  text: Screened<string>;
}

const REFUSALS: Partial<Record<Reason | Unread, string>> = {
  links: "is a symbolic link, which is not followed",
  submodule: "is a submodule, whose files are not part of this revision",
  "too large": `is over ${MAX_FILE_MEGABYTES} MB`,
  unreadable: "cannot be read",
  binary: "is not text",
};

/** Throws unless the user lets local files be sent. */
export async function openTree(context: FileContext, { folder, revision, locate }: TreeRequest): Promise<Tree> {
  await requireReadPermission(context, [`any file in ${folder} that Gemini opens`]);
  const snapshot = await snapshotOf(realpathSync.native(folder), revision, context.signal);
  return treeOf(context.screen, folder, snapshot, locate);
}

/** The files on disk that a call's `paths` name. Throws unless they may be sent. */
export async function openPaths(context: FileContext, request: Paths): Promise<{ tree: Tree; leftOut: LeftOut[] }> {
  const { base, paths } = request;
  const origins = new Map<string, FileOrigin>();
  const leftOut: LeftOut[] = [];
  for (const target of await targetsOf(context, base, paths)) {
    const named = { ...target, path: pathFrom(base, target.absolute) };
    const { files, ignored } = target.isFolder
      ? await filesIn(context, target, request)
      : { files: [named], ignored: [] };
    for (const path of ignored) leftOut.push({ path, reason: "ignored by git" });
    for (const file of files) origins.set(file.real, file);
  }
  const snapshot = await filesOnDisk(base, [...origins.keys()], context.signal);
  const tree = await treeOf(context.screen, base, snapshot, (real) => origins.get(real));
  return { tree, leftOut: tree.withheld.concat(leftOut) };
}

async function treeOf(
  screen: Screen,
  folder: string,
  snapshot: Snapshot,
  locate: TreeRequest["locate"],
): Promise<Tree> {
  const entries = new Map<string, Entry>();
  for (const name of snapshot.names) {
    await screen.pause();
    const origin = locate(name);
    if (origin) entries.set(origin.path, { name, origin, withheld: screen.withholds(origin) });
  }
  return new Tree(screen, folder, snapshot, entries);
}

interface Entry {
  /** In the snapshot. */
  name: string;
  origin: FileOrigin;
  withheld?: Reason;
  /** A file is screened once, and stays as Gemini first saw it. */
  passed?: TreeFile;
}

class Tree {
  /** Without those that the screen withholds by name. */
  readonly paths: string[];
  readonly withheld: LeftOut[];
  readonly #screen: Screen;
  readonly #folder: string;
  readonly #snapshot: Snapshot;
  readonly #entries: Map<string, Entry>;

  constructor(screen: Screen, folder: string, snapshot: Snapshot, entries: Map<string, Entry>) {
    this.paths = [...entries].flatMap(([path, { withheld }]) => (withheld ? [] : path));
    this.withheld = [...entries].flatMap(([path, { withheld: reason }]) => (reason ? { path, reason } : []));
    this.#screen = screen;
    this.#folder = folder;
    this.#snapshot = snapshot;
    this.#entries = entries;
  }

  /** Takes a path as a model writes it. `refusal` is a sentence. */
  async read(written: string): Promise<TreeFile | { refusal: string }> {
    const plain = pathFrom(this.#folder, resolve(this.#folder, written));
    const entry = [written, ...spellingsOf(plain)].map((path) => this.#entries.get(path)).find(Boolean);
    if (!entry) {
      return { refusal: `${written} is not among the files that can be read. It may be a folder, or ignored by git.` };
    }
    const found = entry.withheld ?? entry.passed ?? (await this.#open(entry));
    return typeof found === "object"
      ? found
      : { refusal: `${written} ${REFUSALS[found] ?? `is withheld (${found})`}.` };
  }

  /**
   * The files among `paths` whose text passes `test` once it has been screened, so that nobody can learn what was
   * masked by guessing at it. `onTooLarge` hears of each file that was not searched for its size.
   */
  async *search(
    paths: string[],
    test: (text: string) => boolean,
    onTooLarge: (path: string) => void,
  ): AsyncIterable<TreeFile> {
    const entries = paths.flatMap((path) => this.#entries.get(path) ?? []).filter(({ withheld }) => !withheld);
    for await (const [entry, contents] of this.#snapshot.read(entries)) {
      await this.#screen.pause();
      if (contents === "too large") onTooLarge(entry.origin.path);
      if (typeof contents === "string") continue;
      const decoded = await decodeText(contents);
      // Screening is slow, so it is only for a file that might match.
      if (!decoded || !test(decoded.text)) continue;
      const file = entry.passed ?? (await this.#pass(entry, decoded.text));
      if (typeof file === "object" && test(file.text)) yield file;
    }
  }

  async #open(entry: Entry): Promise<TreeFile | Reason | Unread> {
    for await (const [, contents] of this.#snapshot.read([entry])) {
      if (typeof contents === "string") return contents;
      const decoded = await decodeText(contents);
      return decoded ? this.#pass(entry, decoded.text) : "binary";
    }
    return "unreadable";
  }

  async #pass(entry: Entry, text: string): Promise<TreeFile | Reason> {
    const passed = await this.#screen.pass({ file: entry.origin, text });
    if ("withheld" in passed) return passed.withheld;
    entry.passed ??= { path: entry.origin.path, text: passed.text };
    return entry.passed;
  }
}

export type { Tree };
