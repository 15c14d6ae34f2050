// Splits a text into the patches that it holds and what lies between them. It reads what git, diff, svn and Codex
// print, in colour or indented, and what people and models paste, whose counts of lines may be wrong.
import { CODEX_HEADING, namesIn } from "./diff-names.ts";

/** Consecutive lines of a file, without their marks. */
export interface HunkSide {
  /** Absent if the hunk's heading has no numbers. */
  firstLine?: number;
  text: string;
}

export interface Hunk {
  before: HunkSide;
  after: HunkSide;
}

/** One file's patch, or the text between two patches, which has no names. */
export interface Section {
  /** Exactly as written, so that the sections add up to the whole. */
  text: string;
  /** The name after the change comes first. */
  names: string[];
  hunks: Hunk[];
}

/** What a quotation, an indented block or `git log --graph` puts before each line. */
const MARGIN = /^[ \t|>]*(?=diff -|Index: |--- |\*\*\* )/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's colours start with one
export const COLOUR = /\x1b\[[\d;]{0,20}m/g;
const COMMAND = /^(diff -|Index: )/;
const HEADING_LINE =
  /^(index |(old|new|deleted file|new file) mode |mode |(dis)?similarity |(rename|copy) (from|to) |={10}|--- |\+\+\+ |\*\*\* |Binary files )/;
const BODY_LINE = /^([ +\-\\<>!*]|$|\d[\d,]*[acd]\d)/;
const BINARY_LINE = /^((literal|delta) \d+|[A-Za-z]\S{5,}|)$/;
const RANGES = /^@@+ -(\d+)(?:,(\d+))?(?: -\S+)* \+(\d+)(?:,(\d+))?/;
/** Such a hunk runs to the next heading. */
const UNCOUNTED = { before: Infinity, after: Infinity };

/** A quick test, which a text with any patch that names its file passes. */
export const mayHoldPatch = (text: string): boolean => /diff -|Index: |\+\+\+ |\*\*\*[* ]/.test(text);

/** One at a time, so that a caller can pause within a long diff. */
export function* sectionsOf(text: string): Generator<Section> {
  const written = text.split("\n");
  const lines = text
    .replace(COLOUR, "")
    .replace(/^\ufeff/, "")
    .split(/\r?\n/);
  if (text.endsWith("\n")) lines.pop();
  const between = (from: number, to: number): string =>
    written.slice(from, to).join("\n") + (to < written.length ? "\n" : "");
  let end = 0;
  for (let at = 0; at < lines.length; at = Math.max(at + 1, end)) {
    if (!startsPatch(lines, at) && !lines[at]?.startsWith("@@")) continue;
    if (at > end) yield { text: between(end, at), names: [], hunks: [] };
    const reader = new PatchReader(lines, at);
    const patch = reader.read();
    end = reader.at;
    yield { text: between(at, end), ...patch };
  }
  if (end < lines.length) yield { text: between(end, lines.length), names: [], hunks: [] };
}

const marginOf = (line = ""): number => MARGIN.exec(line)?.[0].length ?? 0;

function startsPatch(lines: string[], at: number): boolean {
  const margin = marginOf(lines[at]);
  const [first = "", second = ""] = [lines[at]?.slice(margin), lines[at + 1]?.slice(margin)];
  if (CODEX_HEADING.test(first)) return true;
  if (COMMAND.test(first))
    return first.startsWith("diff --git ") || HEADING_LINE.test(second) || /^\d[\d,]*[acd]\d/.test(second);
  if (first.startsWith("--- ")) return second.startsWith("+++ ");
  return /^\*\*\* (?![\d,]+ \*)/.test(first) && second.startsWith("--- ");
}

class PatchReader {
  /** The next line to read. */
  at: number;
  readonly #lines: string[];
  readonly #margin: number;
  readonly #isFromGit: boolean;
  readonly #hunks: Hunk[] = [];
  /** How many lines the hunk's heading says are still to come. */
  #left = { before: 0, after: 0 };

  constructor(lines: string[], at: number) {
    this.at = at;
    this.#lines = lines;
    this.#margin = marginOf(lines[at]);
    this.#isFromGit = this.#line().startsWith("diff --git ");
  }

  read(): Omit<Section, "text"> {
    const names = namesIn(this.#readHeading());
    const isBinary = this.#line() === "GIT binary patch";
    if (isBinary) this.at++;
    for (; this.at < this.#lines.length; this.at++) {
      const line = this.#line();
      if (isBinary ? !BINARY_LINE.test(line) : this.#endsPatch(line)) break;
      if (line.startsWith("@@")) this.#startHunk(line);
      else this.#addToHunk(line);
    }
    return { names, hunks: this.#hunks };
  }

  #line(ahead = 0): string {
    return this.#lines[this.at + ahead]?.slice(this.#margin) ?? "";
  }

  #readHeading(): string[] {
    const heading: string[] = [];
    while (HEADING_LINE.test(this.#line()) || (heading.length === 0 && COMMAND.test(this.#line()))) {
      heading.push(this.#line());
      this.at++;
      if (heading.at(-1)?.startsWith("+++ ")) break;
    }
    return heading;
  }

  #endsPatch(line: string): boolean {
    if (line.startsWith("@@")) return false;
    if (this.#left.before <= 0 && this.#left.after <= 0) {
      // A combined diff's hunk, or one that was edited, may go on past its counts.
      return startsPatch(this.#lines, this.at) || !BODY_LINE.test(line);
    }
    if (line.startsWith("diff --git ") || CODEX_HEADING.test(line)) return true;
    // A removed `-- a` before an added `++ b` looks like a heading too.
    const isHeading = line.startsWith("--- ") && this.#line(1).startsWith("+++ ") && this.#line(2).startsWith("@@");
    return isHeading && !(this.#isFromGit && this.#left.before === 1 && this.#left.after === 1);
  }

  #startHunk(heading: string): void {
    const [ranges, oldLine, oldCount = 1, newLine, newCount = 1] = RANGES.exec(heading) ?? [];
    const side = (line?: string): HunkSide => ({ firstLine: line === undefined ? line : Number(line), text: "" });
    this.#hunks.push({ before: side(oldLine), after: side(newLine) });
    this.#left = ranges ? { before: Number(oldCount), after: Number(newCount) } : { ...UNCOUNTED };
  }

  #addToHunk(line: string): void {
    const hunk = this.#hunks.at(-1);
    if (!hunk || line.startsWith("\\")) return;
    // A diff of words marks no line, so its counts say nothing of where it ends.
    if (!BODY_LINE.test(line)) this.#left = { ...UNCOUNTED };
    for (const [side, otherMark] of [
      ["before", "+"],
      ["after", "-"],
    ] as const) {
      if (line.startsWith(otherMark)) continue;
      hunk[side].text += `${line.replace(/^[ +-]/, "")}\n`;
      this.#left[side]--;
    }
  }
}
