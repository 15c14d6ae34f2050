// A cell's text as Excel shows it.
import { format, isDateFormat } from "numfmt";
import { type Archive, type Relationship, targetOfKind } from "./archive.ts";
import { requireRoom } from "./markdown.ts";
import { uncalculated } from "./sheet.ts";
import { child, type Element, findAll, isTrue, textIn } from "./xml.ts";

/** The formats that a workbook names by number alone. Excel shows the short date in the reader's own order. */
const BUILT_IN_FORMATS: [ids: number[], pattern: string][] = [
  [[1], "0"],
  [[2], "0.00"],
  [[3, 5, 6, 37, 38, 41, 42], "#,##0"],
  [[4, 7, 8, 39, 40, 43, 44], "#,##0.00"],
  [[9], "0%"],
  [[10], "0.00%"],
  [[11, 48], "0.00E+00"],
  [[12], "# ?/?"],
  [[13], "# ??/??"],
  [[14, 15, 16, 17, 27, 28, 29, 30, 31, 36, 50, 51, 54, 57, 58], "yyyy-mm-dd"],
  [[18, 20, 32], "h:mm"],
  [[19, 21, 33], "h:mm:ss"],
  [[22], "yyyy-mm-dd h:mm"],
  [[45], "mm:ss"],
  [[46], "[h]:mm:ss"],
  [[47], "mm:ss.0"],
];
const DAYS_FROM_1900_TO_1904 = 1462;
const SIGNIFICANT_DIGITS = 15;

export interface Workbook {
  strings: string[];
  /** By a cell's style. */
  formats: (string | undefined)[];
  countsFrom1904: boolean;
  /** A program that cannot calculate stores 0 for each formula, and asks Excel to work them out. */
  awaitsCalculation: boolean;
}

/** It leaves out the guide to pronunciation that Japanese text carries. */
export const richText = (text: Element | undefined): string =>
  findAll(text, "t", "rPh")
    .map((piece) => (piece.name === "t" ? textIn(piece) : ""))
    .join("")
    .replace(/_x([\dA-F]{4})_/g, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)));

export async function workbookOf(archive: Archive, part: string, relationships: Relationship[]): Promise<Workbook> {
  const strings: string[] = [];
  let characters = 0;
  const addString = (item: Element): void => {
    const text = richText(item);
    strings.push(text);
    characters += text.length;
    requireRoom(characters);
  };
  const stringsPart = targetOfKind(relationships, "sharedStrings");
  if (stringsPart && archive.has(stringsPart)) await archive.scan(stringsPart, { whole: { si: addString } });

  const [styles] = await archive.elements(targetOfKind(relationships, "styles"), "styleSheet");
  const patterns = new Map(BUILT_IN_FORMATS.flatMap(([ids, pattern]) => ids.map((id) => [String(id), pattern])));
  for (const { attributes } of findAll(child(styles, "numFmts"), "numFmt")) {
    patterns.set(attributes.numFmtId ?? "", attributes.formatCode ?? "");
  }
  const [workbook] = await archive.elements(part, "workbook");
  return {
    strings,
    formats: findAll(child(styles, "cellXfs"), "xf").map(({ attributes }) => patterns.get(attributes.numFmtId ?? "")),
    countsFrom1904: isTrue(child(workbook, "workbookPr")?.attributes.date1904),
    awaitsCalculation: isTrue(child(workbook, "calcPr")?.attributes.fullCalcOnLoad),
  };
}

/** `shared` has the sheet's formulas that were filled into other cells. */
export function cellText(cell: Element, workbook: Workbook, shared: Map<string | undefined, string>): string {
  const { r: reference, t: type = "n", s: style = "0" } = cell.attributes;
  if (type === "inlineStr") return richText(child(cell, "is"));
  const value = textIn(child(cell, "v"));
  const formula = child(cell, "f");
  if (formula) {
    const written = textIn(formula);
    if (written && formula.attributes.si) shared.set(formula.attributes.si, `=${written}, filled from ${reference}`);
    const isEmptyText = type === "str" && child(cell, "v") && !workbook.awaitsCalculation;
    const lacksValue = value === "" ? !isEmptyText : value === "0" && workbook.awaitsCalculation;
    if (lacksValue) return uncalculated(written ? `=${written}` : (shared.get(formula.attributes.si) ?? "A formula"));
  }
  if (value === "") return "";
  if (type === "s") return workbook.strings[Number(value)] ?? "";
  if (type === "b") return isTrue(value) ? "TRUE" : "FALSE";
  return type === "n" ? numberText(value, workbook.formats[Number(style)], workbook) : value;
}

function numberText(stored: string, pattern: string | undefined, { countsFrom1904 }: Workbook): string {
  const value = Number(stored);
  const plain = String(stored.length > SIGNIFICANT_DIGITS ? Number(value.toPrecision(SIGNIFICANT_DIGITS)) : value);
  if (!pattern || /^(general|@)$/i.test(pattern)) return plain;
  const isShifted = countsFrom1904 && isDateFormat(pattern) && !/\[[hms]+\]/i.test(pattern);
  const shown = format(pattern, isShifted ? value + DAYS_FROM_1900_TO_1904 : value, { throws: false, invalid: plain });
  return shown.trim() || `[Hidden: ${plain}]`;
}
