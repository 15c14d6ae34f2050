import { type Element, isTag } from "domhandler";
import { first, isHeading, outermost, type Test, textOf } from "./tree.ts";

/** Spans fill no column past this one, or a few bytes of HTML could ask for millions of empty cells. */
const MAX_SPANNED_COLUMNS = 100;

const rowsOf = (table: Element): Element[][] =>
  outermost(table, ({ name }) => name === "tr").map((row) =>
    row.children.filter(isTag).filter(({ name }) => name === "td" || name === "th"),
  );

const isLinesOfCode: Test = (element) => element.name === "pre" && textOf(element).includes("\n");
const isPartOfPage: Test = (element) => ["table", "blockquote"].includes(element.name) || isHeading(element);

/** False for a table that lays a page out, and for one with code, whose lines a Markdown cell cannot hold. */
export function isGrid(table: Element): boolean {
  const rows = rowsOf(table);
  if (table.attribs.role === "presentation" || first(table, isLinesOfCode)) return false;
  if (rows.every((cells) => cells.length < 2)) return false;
  const hasHeader = rows.some((cells) => cells.length > 1 && cells.some(({ name }) => name === "th"));
  return hasHeader || !first(table, isPartOfPage);
}

/** A Markdown table in which each cell stays in its column. `write` gives a cell's text. */
export function gridOf(table: Element, write: (cell: Element) => string): string {
  const lastRowByColumn: number[] = [];
  const rows = rowsOf(table).map((cells, row) => {
    const texts: string[] = [];
    for (const cell of cells) {
      while ((lastRowByColumn[texts.length] ?? -1) >= row) texts.push("");
      const start = texts.length;
      texts.push(write(cell).replace(/\n+/g, "<br>").replaceAll("|", "\\|"));
      const end = Math.min(start + (Number(cell.attribs.colspan) || 1), MAX_SPANNED_COLUMNS);
      while (texts.length < end) texts.push("");
      for (let column = start; column < end; column++)
        lastRowByColumn[column] = row + (Number(cell.attribs.rowspan) || 1) - 1;
    }
    return texts;
  });
  const [header, ...body] = rows.filter((texts) => texts.some(Boolean));
  if (!header) return "";
  // Markdown drops the cells of a row that go past its header.
  const width = body.reduce((widest, texts) => Math.max(widest, texts.length), header.length);
  const padded = Array.from({ length: width }, (_, column) => header[column] ?? "");
  return [padded, padded.map(() => "---"), ...body].map((texts) => `| ${texts.join(" | ")} |`).join("\n");
}
