import { blocksOf, CODE_SPAN, LINE_PREFIX } from "../core/markdown.ts";

const TARGET = String.raw`\((?:<[^<>]*>|[^\s()]*)(?: "(?:[^"\\]|\\.){0,500}")?\)`;
const IMAGE = String.raw`!\[(?:[^[\]\\]|\\.){0,500}\]${TARGET}`;
const LINK = String.raw`\[(?<label>(?:${IMAGE}|[^[\]\\]|\\.){0,1000})\]${TARGET}`;
const ESCAPE = String.raw`\\(?<escaped>[!-/:-@[-\x60{-~])`;
/** Markdown has HTML where it cannot nest, such as several lines in a table's cell. */
const TAG = "(?<tag></?(?:blockquote|br|code|h[1-6r]|li|[ou]l|p|pre|table|t[dhr]|tbody|tfoot|thead)(?: [^<>]*)?>)";
const MARKUP = new RegExp([ESCAPE, CODE_SPAN.source, IMAGE, LINK, TAG].join("|"), "g");

/** The words that a reader of a page sees: its Markdown without addresses, images, bullets or escapes. */
export function wordsOfMarkdown(markdown: string): string {
  const blocks = blocksOf(markdown).map(({ kind, start, end }) => {
    const block = markdown.slice(start, end);
    if (kind === "code") return block;
    const lines = block.split("\n").map((line) => withoutMarkup(line.replace(LINE_PREFIX, "")));
    return lines.join("\n");
  });
  return blocks.join("\n");
}

const withoutMarkup = (line: string): string =>
  line.replace(MARKUP, (markup, escaped?: string, ticks?: string, label?: string, tag?: string) => {
    if (ticks) return markup;
    if (label) return withoutMarkup(label);
    return tag ? " " : (escaped ?? "");
  });
