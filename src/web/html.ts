import { type ElementNode, htmlToMarkdown, type TagOverride, type TransformPlugin } from "@mdream/js";
import { oneLine, printable } from "../core/text.ts";

const SKIPPED = ["title", "nav", '[role="navigation"]', "svg", "select"];
/** A shorter `<article>` is likely to be a teaser for another page. */
const MIN_ARTICLE_CHARS = 500;
const MAX_COLUMN_SPAN = 100;

/** An image with no description, or a link around one or around nothing. The converter's `clean` option is slow. */
const WORDLESS_LINK = /(?:!\[\]|\[(?:!\[\]\([^\s()]*\))?\])\((?:https?:|#)[^\s()]*\)|!\[\]\(\)/g;

const PLAIN: TagOverride = { enter: "", exit: "" };
const LINE: TagOverride = { ...PLAIN, spacing: [1, 1] };
/** Markdown has no form for these tags, and the converter would keep most of them as HTML. */
const TAG_OVERRIDES: Record<string, TagOverride> = {
  ...Object.fromEntries(["abbr", "ins", "mark", "small", "sub", "time", "u"].map((tag) => [tag, PLAIN])),
  ...Object.fromEntries(["dd", "details", "dl", "dt", "summary"].map((tag) => [tag, LINE])),
  // Otherwise "1815" followed by footnote 2 would read "18152".
  sup: { enter: "^", exit: "" },
};

/** A page's title, and its content as Markdown: its `<main>`, or else its only `<article>`, or else all of it. */
export function convertHtml(html: string, url: string): { title?: string; markdown: string } {
  const title = oneLine(htmlToMarkdown(/<title\b[^<>]*>([^<]*)/i.exec(html)?.[1] ?? "", { format: "text" }));
  return { title: title || undefined, markdown: printable(contentOf(html, url)).replace(WORDLESS_LINK, "").trim() };
}

function contentOf(html: string, url: string): string {
  const main = /<main[\s>]/i.test(html) ? markdownOf(html, url, ["main"]) : "";
  if (main.trim()) return main;
  const article = html.match(/<article[\s>]/gi)?.length === 1 ? markdownOf(html, url, ["article"]) : "";
  return article.length >= MIN_ARTICLE_CHARS ? article : markdownOf(html, url);
}

const markdownOf = (html: string, origin: string, include?: string[]): string =>
  htmlToMarkdown(html, {
    origin,
    plugins: { filter: { include, exclude: SKIPPED }, tagOverrides: TAG_OVERRIDES },
    hooks: [WITHOUT_INLINE_IMAGES, rowSpanPadding()],
  });

const WITHOUT_INLINE_IMAGES: TransformPlugin = {
  processAttributes({ attributes }) {
    if (attributes.src?.startsWith("data:")) attributes.src = "";
  },
};

/** Leaves an empty cell under one that spans rows. The converter would shift the rest of the row a column left. */
function rowSpanPadding(): TransformPlugin {
  let lastRowByColumn: number[] = [];
  let row = 0;
  let column = 0;
  const padCell = ({ attributes }: ElementNode): string => {
    const expected = column;
    while ((lastRowByColumn[column] ?? 0) >= row) column++;
    const padding = " | ".repeat(column - expected);
    const end = column + Math.min(Number(attributes.colspan) || 1, MAX_COLUMN_SPAN);
    for (; column < end; column++) lastRowByColumn[column] = row + (Number(attributes.rowspan) || 1) - 1;
    return padding;
  };
  return {
    onNodeEnter(element) {
      if (element.name === "table") lastRowByColumn = [];
      if (element.name === "tr") [row, column] = [row + 1, 0];
      return (row > 0 && /^t[dh]$/.test(element.name) && padCell(element)) || undefined;
    },
  };
}
