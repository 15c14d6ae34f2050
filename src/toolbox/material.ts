// Reads the files that a call selects, and packs them for Gemini. They never pass through the calling model.

import { resolve } from "node:path";
import type { Report, Selection } from "../archive/report.ts";
import { ArgumentError } from "../core/arguments.ts";
import { digestOf } from "../core/digest.ts";
import { textsOf } from "../core/events.ts";
import { MAX_INLINE_BYTES, type RequestPart } from "../core/media.ts";
import { clip, oneLine } from "../core/text.ts";
import { gapsOf, notesOf } from "../core/warning.ts";
import { readAddress, readNamedFile } from "../documents/named-file.ts";
import { isNamedForReader } from "../documents/readers.ts";
import { locate } from "../workspace/files/access.ts";
import { type Change, gatherChange } from "../workspace/files/changes.ts";
import type { FileContext } from "../workspace/files/context.ts";
import type { InputFile, LeftOut } from "../workspace/files/file.ts";
import { Gathering } from "../workspace/files/gathering.ts";
import { leastRecentlyChangedFirst } from "../workspace/files/last-changed.ts";
import { gatherPaths } from "../workspace/files/paths.ts";
import { matcherOf } from "../workspace/files/patterns.ts";
import { splitPaths } from "../workspace/files/targets.ts";
import { numbered, quoted } from "./gemini.ts";
import { type Block, packed } from "./packing.ts";
import { leftOutGaps, leftOutNotes } from "./screening.ts";

/** Results list this many files at most, since Pi keeps their details in its session file. */
const MAX_LISTED = 200;

export interface Material {
  /** With an absolute `cwd`, since a follow-up may come from another folder. */
  selection: Selection;
  files: InputFile[];
  change?: Change;
  leftOut: LeftOut[];
  blocks: Block[];
  content: RequestPart[];
  /** It does not depend on the order of the blocks, which a commit can change. */
  digest: string;
}

export async function readMaterial(call: FileContext, given: Selection): Promise<Material> {
  const { base, paths, isExcluded } = splitPaths(call, given);
  const selection = { ...given, cwd: base };
  const gathering = new Gathering(call.screen);
  let change: Change | undefined;
  if (selection.git) {
    const filters = paths.map((path) => ({ path, matches: matcherOf(locate(call, base, path)) }));
    const unmatched = new Set(paths);
    const isWanted = (names: string[]): boolean => {
      const matching = filters.filter(({ matches }) => names.some(matches));
      for (const { path } of matching) unmatched.delete(path);
      return (paths.length === 0 || matching.length > 0) && !names.some(isExcluded);
    };
    change = await gatherChange(call, gathering, {
      base,
      written: selection.git,
      compared: selection.compared,
      isWanted,
    });
    if (change.comparison.isFixed) selection.compared = change.comparison;
    // With no patch at all, `nothingToSend` names the paths.
    if (change.patches.length > 0) for (const path of unmatched) gathering.leaveOut(path, "not in the change");
  } else {
    if (paths.length === 0) throw new ArgumentError("paths", "only excludes", { paths: [".", ...selection.paths] });
    const range = () => selection.range ?? {};
    await gatherPaths(call, gathering, {
      base,
      paths,
      isExcluded,
      readFile: (path, realPath) => readNamedFile(call, { path, realPath, range }),
      readAddress: (address) => readAddress(call, address, range),
      asksForMedia: isNamedForReader,
    });
  }

  const { files, leftOut } = gathering;
  const blocksOf = (inOrder: InputFile[]): Block[] => [
    ...inOrder.map((file) => blockOf(file, selection)),
    ...blocksOfChange(change),
  ];
  const asGathered = packed(blocksOf(files));
  const sentBytes = textsOf(asGathered).reduce((sum, text) => sum + Buffer.byteLength(text), 0);
  gathering.requireFit(sentBytes);
  const inlineBytes = asGathered.reduce((sum, part) => sum + (part.type === "image" ? part.data.length * 0.75 : 0), 0);
  if (inlineBytes > MAX_INLINE_BYTES + 2) {
    throw new ArgumentError("paths", "may hold at most 20 MiB of images and PDFs", { paths: paths.slice(0, 1) });
  }
  // Files that were all named keep the caller's order.
  const isReordered = !change && files.some(({ path }) => !paths.includes(path));
  const blocks = blocksOf(isReordered ? await leastRecentlyChangedFirst(files, base, call.signal) : files);
  return { selection, files, change, leftOut, blocks, content: packed(blocks), digest: digestOf(asGathered) };
}

function blockOf({ path, text, content = [] }: InputFile, { cwd = "", hasLineNumbers }: Selection): Block {
  const [label, place] = [`File ${oneLine(path)}`, resolve(cwd, path)];
  if (text === undefined)
    return { identity: [place, content], media: [{ type: "text", text: `${label}:` }, ...content] };
  return { identity: [place, text], text: quoted(label, hasLineNumbers ? numbered(text) : text) };
}

function blocksOfChange(change: Change | undefined): Block[] {
  if (!change?.patches.length) return [];
  const diff = change.patches.map(({ patch }) => patch).join("");
  return [{ identity: diff, text: quoted(`Diff of the ${change.title}`, diff) }];
}

/** The folder counts too, or a follow-up to a reused answer would read the files of another checkout. */
export const cacheInputOf = (material?: Material): unknown => material && [material.selection.cwd, material.digest];

/** Each note once, after the files that it is about. */
function sharedNotes(files: InputFile[]): string[] {
  const groups = Map.groupBy(files, ({ note }) => note);
  return [...groups].flatMap(([note, group]) =>
    note ? `${clip(oneLine(group.map(({ path }) => path).join(", ")), 200)}: ${note}` : [],
  );
}

/** Adds what a result says of its files. A reused answer is for the same text, but other files may have been left out. */
export function withFiles<Data extends object>(
  report: Report<Data>,
  { files, leftOut }: Pick<Material, "files" | "leftOut">,
): Report<Data> {
  const data = {
    ...report.data,
    fileCount: files.length,
    files: files.slice(0, MAX_LISTED).map(({ path, mimeType, sizeBytes }) => ({ path, mimeType, sizeBytes })),
    leftOut: leftOut.slice(0, MAX_LISTED),
  };
  const aboutFiles = notesOf("source", ...files.map(({ warning }) => warning), ...sharedNotes(files));
  return { ...report, data, notes: [...leftOutNotes(leftOut), ...aboutFiles, ...(report.notes ?? [])] };
}

/** A change that is empty has been read whole. One whose every file was left out has not. */
export function nothingToSend(material: Material): Report<{ text: string; provider: "local" }> {
  const { change, leftOut, selection } = material;
  const among = selection.paths.length > 0 ? ` among ${clip(oneLine(selection.paths.join(", ")), 200)}` : "";
  const isUnchanged = change && leftOut.length === 0;
  const cause = isUnchanged ? `No file${among} differs in the ${change.title}.` : "No file is left to read.";
  const text = `${cause} Nothing was sent to Gemini.`;
  const gaps = [...gapsOf("unread", !isUnchanged && text), ...leftOutGaps(leftOut)];
  return withFiles({ text, data: { provider: "local", text }, gaps }, material);
}
