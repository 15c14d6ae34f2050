// What can be learnt from a page that is, or has become, Markdown or plain text.
import { blocksOf, linesOf } from "../core/markdown.ts";
import { oneLine } from "../core/text.ts";
import { wordsOfMarkdown } from "./plain-text.ts";

const FRONT_MATTER = /^---\n(.{0,5000}?)\n---\n/s;
/** How code hosts name a line, or a range of lines. */
const LINE_NUMBER = /^L(\d+)(?:-|C|$)/;

function headingsIn(markdown: string): { start: number; text: string }[] {
  return blocksOf(markdown)
    .filter(({ kind }) => kind === "prose")
    .flatMap(({ start, end }) => [...linesOf(markdown.slice(start, end), start)])
    .filter(({ line }) => /^#{1,6} /.test(line))
    .map(({ start, line }) => ({ start, text: wordsOfMarkdown(line.replace(/^#+ /, "")) }));
}

/** The title and day of publication in the front matter, or else the first heading as the title. */
export function aboutMarkdown(markdown: string): { title?: string; published?: string } {
  const matter = FRONT_MATTER.exec(markdown)?.[1] ?? "";
  const title = /^title: *(["']?)(.+)\1$/m.exec(matter)?.[2] ?? headingsIn(markdown)[0]?.text;
  return {
    title: title && oneLine(title),
    published: /^(?:date|published): *["']?(\d{4}-\d\d-\d\d)/m.exec(matter)?.[1],
  };
}

/** The start of the paragraph, item, table or code that holds a position. */
export const startOfBlock = (markdown: string, position: number): number =>
  blocksOf(markdown).findLast(({ start }) => start < position)?.start ?? 0;

/** Where the heading, or the line, that a fragment names starts. */
export function startOfSection(text: string, fragment: string): number | undefined {
  const lineNumber = LINE_NUMBER.exec(fragment)?.[1];
  if (lineNumber) return [...linesOf(text)][Number(lineNumber) - 1]?.start;
  // Sites differ in what they make of spaces and punctuation.
  const lettersOf = (words: string): string => words.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  const wanted = lettersOf(fragment);
  if (!wanted) return undefined;
  return headingsIn(text).find(({ text }) => text.includes(`{#${fragment}}`) || lettersOf(text) === wanted)?.start;
}
