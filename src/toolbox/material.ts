// Reads the files that a call selects, and packs them for Gemini. They never pass through the calling model.

import type { Report, Selection } from "../archive/report.ts";
import { ArgumentError } from "../core/arguments.ts";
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
import { gatherPaths } from "../workspace/files/paths.ts";
import { matcherOf } from "../workspace/files/patterns.ts";
import { numbered, quoted } from "./gemini.ts";
import { leftOutGaps, leftOutNotes } from "./screening.ts";

/** Results list this many files at most, since Pi keeps their details in its session file. */
const MAX_LISTED = 200;

export interface Material {
  /** With an absolute `cwd`, since a follow-up may come from another folder. */
  selection: Selection;
  files: InputFile[];
  change?: Change;
  leftOut: LeftOut[];
  content: RequestPart[];
}

export async function readMaterial(call: FileContext, given: Selection): Promise<Material> {
  const base = locate(call, call.cwd, given.cwd ?? ".");
  const selection = { ...given, cwd: base };
  const anyOf = (paths: string[]) => {
    const tests = paths.map((path) => matcherOf(locate(call, base, path)));
    return (absolute: string): boolean => tests.some((test) => test(absolute));
  };
  const isExclusion = (path: string): boolean => path.startsWith("!");
  const paths = selection.paths.filter((path) => !isExclusion(path));
  const isExcluded = anyOf(selection.paths.filter(isExclusion).map((path) => path.slice(1)));

  const gathering = new Gathering(call.screen);
  let change: Change | undefined;
  if (selection.git) {
    const filters = paths.map((path) => ({ path, matches: anyOf([path]) }));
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
  const content = packed(files, change, selection.hasLineNumbers);
  gathering.requireFit(textsOf(content).reduce((sum, text) => sum + Buffer.byteLength(text), 0));
  const inlineBytes = content.reduce((sum, part) => sum + (part.type === "image" ? part.data.length * 0.75 : 0), 0);
  if (inlineBytes > MAX_INLINE_BYTES + 2) {
    throw new ArgumentError("paths", "may hold at most 20 MiB of images and PDFs", { paths: paths.slice(0, 1) });
  }
  return { selection, files, change, leftOut, content };
}

/** The texts make one part, so that thousands of files cost no more than one to send. */
function packed(files: InputFile[], change: Change | undefined, hasLineNumbers = false): RequestPart[] {
  const texts = files.flatMap(({ path, text }) =>
    text === undefined ? [] : quoted(`File ${oneLine(path)}`, hasLineNumbers ? numbered(text) : text),
  );
  if (change?.patches.length)
    texts.push(quoted(`Diff of the ${change.title}`, change.patches.map(({ patch }) => patch).join("")));
  const media = files.flatMap(({ path, content }): RequestPart[] =>
    content ? [{ type: "text", text: `File ${oneLine(path)}:` }, ...content] : [],
  );
  return texts.length > 0 ? [{ type: "text", text: texts.join("\n\n") }, ...media] : media;
}

/** The folder counts too, or a follow-up to a reused answer would read the files of another checkout. */
export const cacheInputOf = (material?: Material): unknown => material && [material.selection.cwd, material.content];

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
