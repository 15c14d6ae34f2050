// A changed file as one run of lines, old and new together, so that no line has to be sent twice.

export interface Row {
  mark: "+" | "-" | " ";
  /** In the file after the change. A removed line has the number of the one that now follows it. */
  line: number;
  text: string;
}

const HUNK_START = /^@@ -\S+ \+(\d+)/;
/** Of a long file, this much is kept on each side of a changed line. */
const SURROUNDINGS = { lines: 30, chars: 1500 };
/** As git's hunk headings do, this takes an unindented word for the start of a function or class. */
const DEFINITION = /^[\p{L}_$]/u;

export const linesOf = (text: string): string[] => (text ? text.replace(/\n$/, "").split("\n") : []);

export const isChanged = ({ mark }: Row): boolean => mark !== " ";

export function rowsOfPatch(patch: string): Row[] {
  const rows: Row[] = [];
  let line: number | undefined;
  for (const written of linesOf(patch)) {
    const [, start] = HUNK_START.exec(written) ?? [];
    // With `diff.suppressBlankEmpty`, an empty line has no mark.
    const mark = written[0] ?? " ";
    if (start) line = Math.max(1, Number(start));
    else if (written.startsWith("diff --git ")) line = undefined;
    else if (line !== undefined && (mark === "+" || mark === "-" || mark === " ")) {
      rows.push({ mark, line: mark === "-" ? line : line++, text: written.slice(1) });
    }
  }
  return rows;
}

export const rowsOfText = (text: string, mark: Row["mark"]): Row[] =>
  linesOf(text).map((line, index) => ({ mark, line: index + 1, text: line }));

/** A patch's rows, with the lines of the file that lie before, between and after its hunks. */
export function filledIn(rows: Row[], text: string): Row[] {
  const inPatch = new Set(rows.filter(({ mark }) => mark !== "-").map(({ line }) => line));
  const rest = rowsOfText(text, " ").filter(({ line }) => !inPatch.has(line));
  return [...rows, ...rest].sort((a, b) => a.line - b.line);
}

/** The changed rows, those near them, and the line that opens the definition that each is in. */
export function nearChanges(rows: Row[]): Row[] {
  const kept = new Set<Row>();
  for (const direction of [rows, rows.toReversed()]) {
    let room = { lines: 0, chars: 0 };
    for (const row of direction) {
      room = isChanged(row) ? SURROUNDINGS : { lines: room.lines - 1, chars: room.chars - row.text.length };
      if (room.lines >= 0 && room.chars >= 0) kept.add(row);
    }
  }
  let definition: Row | undefined;
  for (const row of rows) {
    if (DEFINITION.test(row.text)) definition = row;
    if (definition && isChanged(row)) kept.add(definition);
  }
  return rows.filter((row) => kept.has(row));
}
