// A notebook's cells, taken line by line from its JSON, so that each keeps the number that it has in the file.

import { jsonIn } from "../../core/json.ts";
import { linesOf, type Row, rowsOfText } from "./rows.ts";

/** A line that holds a key, or a string, or both. A formatter puts a short list of strings on its key's line. */
const JSON_LINE = /^\s*(?:"([^"\\]*)": ?)?(".*"|\[\s*".*"\s*\])?/s;
const BASE64 = /^[A-Za-z\d+/=]{76,}$/;

export const isNotebook = (path: string): boolean => path.endsWith(".ipynb");

function fieldsIn(line: string): { key?: string; value?: string } {
  const [, key, literal = ""] = JSON_LINE.exec(line) ?? [];
  const parsed = jsonIn(literal);
  const value = Array.isArray(parsed) ? parsed.join("") : parsed;
  return { key, value: typeof value === "string" ? value.replace(/\n$/, "") : undefined };
}

/** Each cell's kind and source, without its outputs, pictures and metadata. */
export function cellRows(rows: Row[]): Row[] {
  // A hunk may start anywhere, and is taken to start in a cell's source.
  const keys = { before: "source", after: "source" };
  return rows.flatMap((row) => {
    const { key, value } = fieldsIn(row.text);
    if (key && row.mark !== "+") keys.before = key;
    if (key && row.mark !== "-") keys.after = key;
    if (value === undefined) return [];
    if (key === "cell_type") return { ...row, text: `# %% ${value}` };
    const isSource = keys[row.mark === "-" ? "before" : "after"] === "source" && !BASE64.test(value);
    return isSource ? value.split("\n").map((text) => ({ ...row, text })) : [];
  });
}

/** For a notebook saved as one line, whose diff cannot tell one cell from another. */
export function cellRowsOfOneLine(text: string): Row[] | undefined {
  const notebook = text.trimEnd().includes("\n") ? undefined : jsonIn(text);
  if (!notebook) return undefined;
  return cellRows(rowsOfText(JSON.stringify(notebook, null, 1), "+")).map((row) => ({ ...row, line: 1 }));
}

/** The lines of a notebook with their strings decoded, in which a quotation of a cell can be found. */
export const decodedLines = (text: string): string =>
  (cellRowsOfOneLine(text)?.map((row) => row.text) ?? linesOf(text).map((line) => fieldsIn(line).value ?? ""))
    .map((line) => line.replaceAll("\n", " "))
    .join(text.trimEnd().includes("\n") ? "\n" : " ");
