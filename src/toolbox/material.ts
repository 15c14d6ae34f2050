// Reads the files that a call selects, and packs them for Gemini. They never pass through the calling model.

import { resolve } from "node:path";
import type { Report, Selection } from "../archive/report.ts";
import { ArgumentError } from "../core/arguments.ts";
import { digestOf } from "../core/digest.ts";
import { MAX_INLINE_BYTES, type RequestPart } from "../core/media.ts";
import { clip, oneLine } from "../core/text.ts";
import { gapsOf, type Note, notesOf } from "../core/warning.ts";
import { MAX_INPUT_BYTES, textBytesIn, tooLarge } from "../core/window.ts";
import { readAddress, readNamedFile } from "../documents/named-file.ts";
import { isNamedForReader } from "../documents/readers.ts";
import { type Change, readChange } from "../workspace/changes/change.ts";
import type { FileContext } from "../workspace/files/context.ts";
import type { InputFile, LeftOut } from "../workspace/files/file.ts";
import { Gathering } from "../workspace/files/gathering.ts";
import { leastRecentlyChangedFirst } from "../workspace/files/last-changed.ts";
import { gatherPaths } from "../workspace/files/paths.ts";
import { splitPaths } from "../workspace/files/targets.ts";
import { blocksOfChange, digestOfChange, fittedChange, inputFilesOf } from "./change-content.ts";
import { numbered, quoted } from "./gemini.ts";
import { type FileBlock, packed } from "./packing.ts";
import { leftOutGaps, leftOutNotes, listing } from "./screening.ts";

/** Results list this many files at most, since Pi keeps their details in its session file. */
const MAX_LISTED = 200;
/** This leaves room in the window for the answers, and for looking around. */
const MAX_BYTES_SENT_AGAIN = MAX_INPUT_BYTES * 0.6;

export interface FileMaterial {
  /** With an absolute `cwd`, since a follow-up may come from another folder. */
  selection: Selection;
  files: InputFile[];
  change?: Change;
  leftOut: LeftOut[];
  blocks: FileBlock[];
  content: RequestPart[];
  /** It does not depend on the order of the blocks, which a commit can change. */
  digest: string;
}

export const readMaterial = (call: FileContext, selection: Selection): Promise<FileMaterial> =>
  selection.git ? materialOfChange(call, selection) : materialOfPaths(call, selection);

async function materialOfChange(call: FileContext, given: Selection): Promise<FileMaterial> {
  const change = await readChange(call, given);
  const { selection, leftOut } = change;
  const [files, blocks] = [inputFilesOf(change.files), blocksOfChange(change)];
  const content = packed(blocks);
  if (textBytesIn(content) > MAX_INPUT_BYTES) throw tooLarge(textBytesIn(content), files);
  return { selection, files, change, leftOut, blocks, content, digest: digestOfChange(change) };
}

/** The files that led to an answer. A review goes in parts, so its change may be too large to go whole. */
export async function readMaterialAgain(
  call: FileContext,
  selection: Selection,
  answer: string,
): Promise<Pick<FileMaterial, "change" | "blocks" | "digest"> & { isCut?: boolean }> {
  if (!selection.git) return materialOfPaths(call, selection);
  const change = await readChange(call, selection);
  const [blocks, digest] = [blocksOfChange(change), digestOfChange(change)];
  if (textBytesIn(packed(blocks)) <= MAX_BYTES_SENT_AGAIN) return { change, blocks, digest };
  return { change, blocks: blocksOfChange(fittedChange(change, answer, MAX_BYTES_SENT_AGAIN)), digest, isCut: true };
}

async function materialOfPaths(call: FileContext, given: Selection): Promise<FileMaterial> {
  const { base, paths, isExcluded } = splitPaths(call, given);
  if (paths.length === 0)
    throw new ArgumentError("paths", 'only leaves files out. Add what to take them from, such as "."', {
      paths: [".", ...given.paths],
    });
  const selection = { ...given, cwd: base };
  const gathering = new Gathering(call.screen);
  const { range = {} } = selection;
  await gatherPaths(call, gathering, {
    base,
    paths,
    isExcluded,
    readFile: (path, realPath) => readNamedFile(call, { path, realPath, range }),
    readAddress: (address) => readAddress(call, address, range),
    asksForMedia: isNamedForReader,
  });

  const { files, leftOut } = gathering;
  const blocksOf = (inOrder: InputFile[]): FileBlock[] => inOrder.map((file) => blockOf(file, selection));
  const asGathered = packed(blocksOf(files));
  gathering.requireFit(textBytesIn(asGathered));
  const inlineBytes = asGathered.reduce((sum, part) => sum + (part.type === "image" ? part.data.length * 0.75 : 0), 0);
  if (inlineBytes > MAX_INLINE_BYTES + 2) {
    throw new ArgumentError("paths", "may hold at most 20 MiB of images and PDFs", { paths: paths.slice(0, 1) });
  }
  // Files that were all named keep the caller's order.
  const isReordered = files.some(({ path }) => !paths.includes(path));
  const blocks = blocksOf(isReordered ? await leastRecentlyChangedFirst(files, base, call.signal) : files);
  return { selection, files, leftOut, blocks, content: packed(blocks), digest: digestOf(asGathered) };
}

function blockOf({ path, text, content = [] }: InputFile, { cwd = "", hasLineNumbers }: Selection): FileBlock {
  const [label, place] = [`File ${oneLine(path)}`, resolve(cwd, path)];
  if (text === undefined)
    return { identity: [place, content], media: [{ type: "text", text: `${label}:` }, ...content] };
  return { identity: [place, text], text: quoted(label, hasLineNumbers ? numbered(text) : text) };
}

/** The folder counts too, or a follow-up to a reused answer would read the files of another checkout. */
export const cacheInputOf = (material?: FileMaterial): unknown => material && [material.selection.cwd, material.digest];

/** Each note once, after the files that it is about. */
function sharedNotes(files: InputFile[]): string[] {
  const groups = Map.groupBy(files, ({ note }) => note);
  return [...groups].flatMap(([note, group]) =>
    note ? `${clip(oneLine(group.map(({ path }) => path).join(", ")), 200)}: ${note}` : [],
  );
}

export const notesOnFiles = (files: InputFile[]): Note[] => notesOf("source", ...sharedNotes(files));

type Files = Pick<FileMaterial, "files" | "leftOut"> & Partial<FileMaterial>;

export const filesData = ({ files, leftOut }: Files) => ({
  fileCount: files.length,
  files: files.slice(0, MAX_LISTED).map(({ path, mimeType, sizeBytes }) => ({ path, mimeType, sizeBytes })),
  leftOut: leftOut.slice(0, MAX_LISTED),
});

/** Adds what a result says of its files. A reused answer is for the same text, but other files may have been left out. */
export function withFiles<Data extends object>(report: Report<Data>, material: Files): Report<Data> {
  const { files, leftOut, change } = material;
  const summarized = change?.files.flatMap(({ path, isSummary }) => (isSummary ? path : [])) ?? [];
  const aboutChange = notesOf(
    "source",
    change?.comparison.caution,
    summarized.length > 0 && listing("Only summarized", summarized),
  );
  const notes = [...leftOutNotes(leftOut), ...notesOnFiles(files), ...aboutChange, ...(report.notes ?? [])];
  return { ...report, data: { ...report.data, ...filesData(material) }, notes };
}

/** A change that is empty has been read whole. One whose every file was left out has not. */
export function nothingToSend(material: FileMaterial): Report<{ text: string; provider: "local" }> {
  const { change, leftOut, selection } = material;
  const among = selection.paths.length > 0 ? ` among ${clip(oneLine(selection.paths.join(", ")), 200)}` : "";
  const isUnchanged = change && leftOut.length === 0;
  const cause = isUnchanged ? `No file${among} differs in the ${change.comparison.title}.` : "No file is left to read.";
  const text = `${cause} Nothing was sent to Gemini.`;
  const gaps = [...gapsOf("unread", !isUnchanged && text), ...leftOutGaps(leftOut)];
  return withFiles({ text, data: { provider: "local", text }, gaps }, material);
}
