// Takes one changed file through the screen, and lists it.

import { isUtf8 } from "node:buffer";
import { decodeText } from "../../runtime/decode.ts";
import type { Reason } from "../files/file.ts";
import type { FileOrigin, Screen } from "../screen/screen.ts";
import { type Declared, type Generated, generatedKindOf } from "./generated.ts";
import { type DiffEntry, headingOf, isUndiffed } from "./git-diff.ts";
import { type ChangedFile, countsOf, listingOf, MAX_GENERATED_CHARS, openingOf, summaryOf } from "./listing.ts";
import { isNotebook } from "./notebook.ts";
import { isChanged, linesOf, rowsOfPatch, rowsOfText } from "./rows.ts";

/** A changed file as git and the disk give it, which has not passed the screen. */
export interface RawFile {
  origin: FileOrigin;
  facts: string[];
  /** Absent where all of the file is shown as added. */
  patch?: string;
  text?: string;
  /** Each with its mark. */
  changedLines: string[];
  generated?: Generated;
}

/** A longer file is not screened for the sake of a few lines around its hunks. */
const MAX_CONTEXT_CHARS = 2 ** 20;
/** Source code may hold a stray NUL. UTF-16 and binary data hold many. */
const MAX_NUL_SHARE = 0.05;
const NO_DIFF = "shown whole, since git gives no diff of it";

export function isUtf8Text(bytes: Buffer): boolean {
  if (!isUtf8(bytes)) return false;
  return !bytes.includes(0) || bytes.filter((byte) => byte === 0).length <= bytes.length * MAX_NUL_SHARE;
}

/** Whether git gave no diff of a file that has lines to compare. */
export const isTextAllTheSame = (entry: DiffEntry, contents?: Buffer | Reason): boolean =>
  isUndiffed(entry) && typeof contents === "object" && isUtf8Text(contents);

const replaced = (bytes: Buffer, pattern: RegExp, by: string): Buffer =>
  Buffer.from(bytes.toString("latin1").replace(pattern, by), "latin1");

const withNulsSpelled = (bytes: Buffer): Buffer =>
  bytes.includes(0) && isUtf8Text(bytes) ? replaced(bytes, /\0/g, "\\0") : bytes;

/** To git a CR alone ends no line. It is spelled out, so that lines keep git's numbers and nothing hides behind it. */
const withGitsLines = (bytes: Buffer): Buffer => (bytes.includes("\r") ? replaced(bytes, /\r(?!\n)/g, "\\r") : bytes);

/** `contents` is absent for a deleted file. `isNamed` says that the caller asked for this very file. */
export async function rawFileOf(
  entry: DiffEntry,
  origin: FileOrigin,
  { contents, declared, isNamed }: { contents?: Buffer | Reason; declared?: Declared; isNamed: boolean },
): Promise<RawFile | Reason> {
  if (isUndiffed(entry) && typeof contents !== "object") return "binary";
  // A tracked file that is too large to read still has its patch.
  if (typeof contents === "string" && (contents !== "too large" || entry.patch.length === 0)) return contents;
  const bytes = typeof contents === "object" ? withNulsSpelled(contents) : undefined;
  const isNew = entry.status === "new";
  const isAllAdded = bytes !== undefined && (isNew || isUndiffed(entry));
  const text = bytes && (await decodeText(isAllAdded ? bytes : withGitsLines(bytes)))?.text;
  const patch = isAllAdded ? undefined : (await decodeText(withGitsLines(withNulsSpelled(entry.patch))))?.text;
  if ((isAllAdded ? text : patch) === undefined) return "binary";
  if (isNew && text?.trim() === "") return "empty";

  const changedLines =
    patch === undefined
      ? linesOf(text ?? "").map((line) => `+${line}`)
      : rowsOfPatch(patch).flatMap((row) => (isChanged(row) ? row.mark + row.text : []));
  const generated = isNamed ? undefined : generatedKindOf({ path: origin.path, changedLines, isNew, text, declared });
  const needsText =
    isAllAdded || (!generated && (isNotebook(origin.path) || Number(text?.length) <= MAX_CONTEXT_CHARS));
  return { origin, facts: factsOf(entry, origin), patch, text: needsText ? text : undefined, changedLines, generated };
}

function factsOf(entry: DiffEntry, { formerPath }: FileOrigin): string[] {
  const [, from, to] = /^old mode (\d+)\nnew mode (\d+)$/m.exec(headingOf(entry)) ?? [];
  return [
    entry.status !== "changed" && entry.status,
    formerPath !== undefined && `renamed from ${formerPath}`,
    from !== undefined && `mode changed from ${from} to ${to}`,
    entry.status === "changed" && isUndiffed(entry) && NO_DIFF,
  ].filter((fact) => fact !== false);
}

export async function screenedFile(screen: Screen, raw: RawFile): Promise<ChangedFile | Reason> {
  const { origin, facts, changedLines, generated } = raw;
  if (generated && (raw.patch ?? raw.text ?? "").length > MAX_GENERATED_CHARS) {
    const opening = await screen.pass({ patchOf: origin, text: openingOf(generated, changedLines) });
    return "withheld" in opening
      ? opening.withheld
      : summaryOf({ path: origin.path, generated, changedLines, facts }, opening.text);
  }
  const passedPatch =
    raw.patch === undefined ? { text: undefined } : await screen.pass({ patchOf: origin, text: raw.patch });
  if ("withheld" in passedPatch) return passedPatch.withheld;
  const passedText = raw.text === undefined ? { text: undefined } : await screen.pass({ file: origin, text: raw.text });
  if ("withheld" in passedText) return passedText.withheld;
  const [patch, text] = [passedPatch.text, passedText.text];
  const rows = patch === undefined ? rowsOfText(text ?? "", "+") : rowsOfPatch(patch);
  const { lines, shortened } = listingOf(origin.path, rows, text);
  return { path: origin.path, ...countsOf(changedLines), facts, lines, shortened: generated ?? shortened, patch, text };
}
