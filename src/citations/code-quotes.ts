// Looks for a quotation in the code that Gemini was sent. That vouches for the quotation, not for what is said of it.
import { sectionsOf } from "../workspace/screen/diff.ts";

/** Consecutive lines of the code. */
export interface Passage {
  /** Absent for pasted code with no name, which any name matches. */
  file?: string;
  /** Absent for a pasted diff that has no line numbers. */
  firstLine?: number;
  text: string;
  /** It is from before the change. */
  isOld?: boolean;
}

export interface Quotation {
  file: string;
  line: number;
  quote: string;
}

/** `removed` is a quotation of lines that a change deletes, and its `line` is then the old file's. */
export type QuoteCheck = "found" | "removed" | "not found";

/** What a model may copy with a line: its number, its mark in a diff, or both. */
const MARGINS = [/^ *\d+\|/gm, /^[+-]/gm, /^ *\d*\|[ +-]/gm];

const bare = (file: string): string => file.trim().replaceAll("\\", "/").replace(/^\.\//, "");
const squeezed = (text: string): string => text.replace(/[^\S\n]+/g, "").normalize();

/** Where the quotation is found, `file` and `line` become its place, whatever Gemini said. */
export function checkQuote<Claim extends Quotation>(claim: Claim, passages: Passage[]): Claim & { check: QuoteCheck } {
  const quotes = [claim.quote, ...MARGINS.map((margin) => claim.quote.replace(margin, ""))];
  const inFile = passagesOfFile(bare(claim.file), passages);
  for (const quote of new Set(quotes)) {
    const places = inFile.flatMap((passage) =>
      linesWith(quote, passage).map((line = claim.line) => ({ passage, line })),
    );
    const distance = ({ passage, line }: (typeof places)[number]): number =>
      Math.abs(line - claim.line) + (passage.isOld ? Number.MAX_SAFE_INTEGER / 2 : 0);
    const [nearest] = places.sort((a, b) => distance(a) - distance(b));
    if (!nearest) continue;
    const { file = claim.file, isOld } = nearest.passage;
    return { ...claim, file, line: nearest.line, quote, check: isOld ? "removed" : "found" };
  }
  return { ...claim, check: "not found" };
}

/** A diff names a file from the top of the repository, after `a/` or `b/`, so an end of the name is enough. */
function passagesOfFile(name: string, passages: Passage[]): Passage[] {
  const exact = passages.filter(({ file }) => file !== undefined && bare(file) === name);
  if (exact.length > 0) return exact;
  return passages.filter(({ file }) => !file || name.endsWith(`/${bare(file)}`) || file.endsWith(`/${name}`));
}

/** The line at which each occurrence starts. Spacing and line breaks do not count. */
function linesWith(quote: string, { text, firstLine }: Passage): (number | undefined)[] {
  const wanted = squeezed(quote).replaceAll("\n", "");
  if (!wanted) return [];
  const lines = squeezed(text.replace(/\r\n?/g, "\n")).split("\n");
  const whole = lines.join("");
  const found: (number | undefined)[] = [];
  let next = whole.indexOf(wanted);
  let lineEnd = 0;
  for (const [index, line] of lines.entries()) {
    lineEnd += line.length;
    if (next < 0 || next >= lineEnd) continue;
    found.push(firstLine === undefined ? undefined : firstLine + index);
    next = whole.indexOf(wanted, lineEnd);
  }
  return found;
}

/** Both sides of each hunk. Without `path`, the names come from the patch. */
export const passagesOfPatch = (patch: string, path?: string): Passage[] =>
  [...sectionsOf(patch)].flatMap(({ text, names: [name], hunks }): Passage[] => {
    const file = path ?? name;
    if (hunks.length > 0)
      return hunks.flatMap(({ before, after }) => [
        { file, ...before, isOld: true },
        { file, ...after },
      ]);
    // Marked lines may be pasted with no heading at all.
    return file ? [] : passagesOfPatch(`@@\n${text.replace(/^(?![+-])/gm, " ")}`);
  });
