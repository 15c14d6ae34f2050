// A sheet as a table of only the rows and columns that hold something, each under its own number or letter.
import { type Blocks, heading, hiddenIf, requireRoom, table } from "./markdown.ts";

/** What a cell takes in a table, besides its text. */
export const BORDER = " | ".length;

/** Columns count from 1, as rows do. */
export const columnName = (column: number): string =>
  column > 0 ? columnName(Math.floor((column - 1) / 26)) + String.fromCharCode(65 + ((column - 1) % 26)) : "";

export function columnOf(reference: string): number {
  let column = 0;
  for (let at = 0; reference.charCodeAt(at) >= 65; at++) column = column * 26 + (reference.charCodeAt(at) & 31);
  return column;
}

export const uncalculated = (formula: string): string => `${formula} (not calculated)`;

export type Cell = [column: number, text: string];

export class Sheet {
  /** What lies over the cells, such as comments and text boxes. */
  readonly notes: string[] = [];
  readonly #blocks: Blocks;
  readonly #rows: { label: string; cells: Cell[] }[] = [];
  readonly #columns = new Set<number>();
  readonly #hiddenColumns: [first: number, last: number][] = [];
  #characters = 0;

  constructor(blocks: Blocks, name: string, isHidden: boolean) {
    this.#blocks = blocks;
    blocks.add(heading(2, hiddenIf(isHidden, `Sheet "${name}"`)));
  }

  hideColumns(first: number, last: number): void {
    this.#hiddenColumns.push([first, last]);
  }

  addRow(number: number, isHidden: boolean, all: Cell[]): void {
    const cells = all.filter(([, text]) => text.trim());
    if (cells.length === 0) return;
    const label = hiddenIf(isHidden, number);
    this.#rows.push({ label, cells });
    this.#characters += label.length;
    for (const [column, text] of cells) {
      this.#columns.add(column);
      this.#characters += text.length;
    }
    requireRoom(this.#blocks.length + this.#characters + this.#rows.length * (this.#columns.size + 1) * BORDER);
  }

  end(): void {
    const columns = [...this.#columns].sort((a, b) => a - b);
    const isHidden = (column: number) => this.#hiddenColumns.some(([first, last]) => column >= first && column <= last);
    const header = ["Row", ...columns.map((column) => hiddenIf(isHidden(column), columnName(column)))];
    const rows = this.#rows.map(({ label, cells }) => {
      const texts = new Map(cells);
      return [label, ...columns.map((column) => texts.get(column) ?? "")];
    });
    if (rows.length > 0) this.#blocks.add(table([header, ...rows]));
    for (const note of this.notes) this.#blocks.add(note);
  }
}
