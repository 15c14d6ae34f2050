// How much of a changed file Gemini is shown: all of a short one, the hunks of a long one, a summary of a generated one.

import { formatCount } from "../../core/numbers.ts";
import { clip } from "../../core/text.ts";
import { type Generated, MAX_LINE_CHARS } from "./generated.ts";
import { cellRows, cellRowsOfOneLine, isNotebook } from "./notebook.ts";
import { filledIn, isChanged, linesOf, nearChanges, type Row } from "./rows.ts";

export type Shortening = Generated | "hunks" | "cells" | "long lines cut";

/** One file's share of a change. Its texts have passed the screen. */
export interface ChangedFile {
  /** Empty for pasted text that names no file. */
  path: string;
  added: number;
  removed: number;
  /** What to know besides its lines, such as that it was renamed. */
  facts: string[];
  /** What Gemini is shown. */
  lines: string[];
  shortened?: Shortening;
  /** Few of its changed lines are shown, or none. */
  isSummary?: boolean;
  /** The patch, and the file after the change, for looking up quotations. */
  patch?: string;
  text?: string;
}

type Listing = Pick<ChangedFile, "lines" | "shortened">;

/** About 250 lines. Past that, more of a file makes a review dearer and no better. */
const MAX_WHOLE_CHARS = 10_000;
const MAX_UNCHANGED_LINE_CHARS = 300;
/** A generated file's hunks are shown only if they are this short. */
export const MAX_GENERATED_CHARS = 2000;
const MAX_OPENING_CHARS = 1500;
const CHECKSUM = /[A-Za-z\d+=]{40,}[\w+/=]*/g;
const DATA_ADDRESS = /(?<=;base64,)[A-Za-z\d+/=]{200,}/g;

export const countsOf = (changedLines: string[]): Pick<ChangedFile, "added" | "removed"> => {
  const added = changedLines.filter((line) => line.startsWith("+")).length;
  return { added, removed: changedLines.length - added };
};

/** A lock file's first changed lines, without their checksums, show what was upgraded. Other such files show nothing. */
export function openingOf(kind: Generated, changedLines: string[]): string {
  let opening = "";
  for (const line of kind === "lock file" ? changedLines : []) {
    const short = `${clip(line.replace(CHECKSUM, "…"), MAX_UNCHANGED_LINE_CHARS)}\n`;
    if (opening.length + short.length > MAX_OPENING_CHARS) break;
    opening += short;
  }
  return opening;
}

export function summaryOf(
  {
    path,
    generated,
    changedLines,
    facts,
  }: { path: string; generated: Generated; changedLines: string[]; facts: string[] },
  opening: string,
): ChangedFile {
  const { added, removed } = countsOf(changedLines);
  const size = `lines added: ${formatCount(added)}, removed: ${formatCount(removed)}`;
  const file = { path, added, removed, facts: [...facts, size], lines: [], shortened: generated, isSummary: true };
  return opening ? { ...file, lines: [...linesOf(opening), "…"], patch: `@@\n${opening}` } : file;
}

/** Cuts what no reviewer reads to its end: a picture written out in base64, padding, or an endless line. */
export const shortLine = (text: string): string =>
  clip(text.replace(DATA_ADDRESS, "…").replace(/\s{200,}/g, " … "), MAX_LINE_CHARS);

/** `changed` are the rows of the file's patch. Without `text`, only they are known. */
export function listingOf(path: string, changed: Row[], text?: string): Listing {
  if (changed.length === 0) return { lines: [] };
  const all = text === undefined ? changed : filledIn(changed, text);
  const cells = isNotebook(path) ? (cellRowsOfOneLine(text ?? "") ?? cellRows(all)) : undefined;
  const uncut = cells ?? all;
  const rows = uncut.map((row) => ({
    ...row,
    text: isChanged(row) ? shortLine(row.text) : clip(row.text, MAX_UNCHANGED_LINE_CHARS),
  }));
  const isShort = rows.reduce((sum, row) => sum + row.text.length + 6, 0) <= MAX_WHOLE_CHARS;
  const shown = isShort ? rows : nearChanges(rows);
  const lines = shown.flatMap((row, index) => {
    const previous = shown[index - 1] ?? { mark: " ", line: 0 };
    const isAfterGap = !cells && row.line > previous.line + (previous.mark === "-" ? 0 : 1);
    const line = `${row.mark === "-" ? "" : row.line}|${row.mark}${row.text}`;
    return isAfterGap ? ["…", line] : line;
  });
  if (!cells && shown.at(-1) !== rows.at(-1)) lines.push("…");
  if (cells) return { lines, shortened: "cells" };
  if (rows.some((row, index) => isChanged(row) && row.text !== uncut[index]?.text)) {
    return { lines, shortened: "long lines cut" };
  }
  const isWhole = shown.length === rows.length && (text !== undefined || !rows.some((row) => row.mark === " "));
  return { lines, shortened: isWhole ? undefined : "hunks" };
}
