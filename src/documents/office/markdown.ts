// How every kind of Office file is written out.
import { MAX_INPUT_BYTES } from "../../core/window.ts";

/** The text has passed what Gemini can read, so there is no use in reading on. */
export class TooMuchText extends Error {}

export function requireRoom(characters: number): void {
  if (characters > MAX_INPUT_BYTES) throw new TooMuchText();
}

/** A document's text so far. */
export class Blocks {
  readonly #blocks: string[] = [];
  length = 0;

  add(...blocks: string[]): void {
    for (const block of blocks.filter((text) => text.trim())) {
      this.length += block.length;
      requireRoom(this.length);
      this.#blocks.push(block.trimEnd());
    }
  }

  toString(): string {
    return this.#blocks.join("\n\n");
  }
}

/** Sets apart what is not the body's own visible text, as in `[Header: Draft]`. */
export const marked = (label: string, text: string): string => (text.trim() ? `[${label}: ${text.trim()}]` : "");

export const comment = (author: string | undefined, text: string): string =>
  marked(author?.trim() ? `Comment by ${author}` : "Comment", text);

export const hiddenIf = (isHidden: boolean, name: string | number): string => `${name}${isHidden ? " (hidden)" : ""}`;

export const checkBox = (isChecked: boolean): string => (isChecked ? "☒" : "☐");

export const link = (text: string, address: string | undefined): string =>
  address && text.trim() && text !== address ? `[${text}](${address})` : text;

export const heading = (level: number, text: string): string =>
  text.trim() && `${"#".repeat(Math.min(level, 6))} ${text.trim()}`;

export const listItem = (depth: number, label: string, text: string): string =>
  text.trim() && `${"  ".repeat(depth)}${label} ${text.trim()}`;

export const lines = (texts: string[]): string => texts.filter((text) => text.trim()).join("\n");

const tableRow = (cells: string[]): string =>
  `| ${cells.map((cell) => cell.trim().replaceAll("|", "\\|").replace(/\r?\n/g, "<br>")).join(" | ")} |`;

/** The first row is the header. */
export function table(rows: string[][]): string {
  const width = rows.reduce((most, { length }) => Math.max(most, length), 0);
  if (!rows.some((cells) => cells.some(Boolean))) return "";
  const header = Array.from({ length: width }, (_, index) => rows[0]?.[index] ?? "");
  return [header, header.map(() => "---"), ...rows.slice(1)].map(tableRow).join("\n");
}

/** Innermost first. */
const LOOKS = {
  raised: ["<sup>", "</sup>"],
  lowered: ["<sub>", "</sub>"],
  italic: ["*", "*"],
  bold: ["**", "**"],
  struck: ["~~", "~~"],
  hidden: ["[Hidden: ", "]"],
} as const;

export type Look = Partial<Record<keyof typeof LOOKS, boolean>>;

export interface Span {
  text: string;
  look?: Look;
}

/** Editors split text into runs at will, so neighbours that look alike are marked as one. */
export function joinSpans(spans: Span[]): string {
  const runs: { text: string; looks: (keyof Look)[] }[] = [];
  for (const { text, look } of spans.filter(({ text }) => text)) {
    const looks = (Object.keys(LOOKS) as (keyof Look)[]).filter((name) => look?.[name]);
    const last = runs.at(-1);
    if (last && String(last.looks) === String(looks)) last.text += text;
    else runs.push({ text, looks });
  }
  const wrap = (words: string, name: keyof Look): string => LOOKS[name].join(words);
  return runs.map(({ text, looks }) => text.replace(/\S(.*\S)?/s, (words) => looks.reduce(wrap, words))).join("");
}
