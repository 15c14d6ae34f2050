import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";

/** As much of another program's file as can be made out, whatever its faults. */
export const salvageJsonc = (source: string): unknown => parse(source);

/** Parses JSON with comments and trailing commas. An error names the file, the line and the column. */
export function parseJsonc(source: string, file: string): unknown {
  if (source.trim() === "") return undefined;
  if (source.includes("\0")) throw new Error(`${file} is not UTF-8 text. Save it as UTF-8.`);
  const errors: ParseError[] = [];
  const value: unknown = parse(source, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return value;
  const lines = source.slice(0, first.offset).split(/\r\n?|\n/);
  const problem = printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&");
  const column = (lines.at(-1) ?? "").length + 1;
  throw new Error(`${file}, line ${lines.length}, column ${column}: ${problem.toLowerCase()}.`);
}
