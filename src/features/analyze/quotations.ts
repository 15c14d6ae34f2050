// Checks the code that an answer in prose quotes, as a review's findings are checked.
import { checkQuote, type Passage, type Quotation, type QuoteCheck } from "../../citations/code-quotes.ts";
import type { Tree } from "../../workspace/read-only/tree.ts";

export const HOW_TO_QUOTE =
  "Back each statement about the code with its place and a short exact quotation of the line, in this form: " +
  "`src/cart.ts:12` `return sum;`";

const UNVERIFIED = " **(unverified: the quotation is not in this file)**";
const PLACE =
  /(?<=`)(?<path>[^`\n]{1,300}):(?<lines>\d+(?:[-–]\d+)?)`|(?<![\w./@`-])(?<bare>[\w./@-]{1,300}):(?<bareLines>\d+(?:[-–]\d+)?)/g;
/** Code that comes straight after a place: in a fence, or within the line. */
const QUOTE =
  /[*):, —–-]{0,6}(?:\n{1,2} {0,12}(`{3,9})\w{0,20}\n(?<block>[\s\S]{1,4000}?)\n {0,12}\1|(``?)(?<inline>[^`\n][^\n]{0,999}?)\3)/y;

export type CheckedQuotation = Quotation & { check: QuoteCheck };

/** The answer with each quotation's line put right, and a mark on each that is not in its file. */
export async function checkQuotations(
  answer: string,
  tree: Tree,
  seen: Passage[],
): Promise<{ text: string; quotations: CheckedQuotation[] }> {
  const quotations: CheckedQuotation[] = [];
  let [text, at] = ["", 0];
  for (const place of answer.matchAll(PLACE)) {
    const { path, bare = "", lines: quotedLines, bareLines = "" } = place.groups ?? {};
    const [file, lines] = [path ?? bare, quotedLines ?? bareLines];
    const end = place.index + place[0].length;
    const quote = place.index < at ? undefined : quoteAt(answer, end);
    if (!quote) continue;
    const read = await tree.read(file);
    // A host and port, or a time, has the form of a place too.
    if ("refusal" in read && !/\/|\.[a-z]/i.test(file)) continue;
    const passages = "text" in read ? [{ file: read.path, firstLine: 1, text: read.text }] : seen;
    const [first = 0, last] = lines.split(/[-–]/).map(Number);
    const checked = checkQuote({ file: "path" in read ? read.path : file, line: first, quote: quote.text }, passages);
    quotations.push(checked);
    // A quotation may come from anywhere in a range.
    const isRight = checked.line >= first && checked.line <= (last ?? first);
    const written = `${checked.file}:${isRight ? lines : checked.line}${path ? "`" : ""}`;
    const mark = checked.check === "found" ? "" : UNVERIFIED;
    text += answer.slice(at, place.index) + written + mark + answer.slice(end, quote.end);
    at = quote.end;
  }
  return { text: text + answer.slice(at), quotations };
}

function quoteAt(answer: string, start: number): { text: string; end: number } | undefined {
  const pattern = new RegExp(QUOTE);
  pattern.lastIndex = start;
  const { block, inline } = pattern.exec(answer)?.groups ?? {};
  const text = block ?? inline;
  // In a list of places, the next is no quotation of this one.
  return text && !/^\S+:[\d–-]+$/.test(text) ? { text, end: pattern.lastIndex } : undefined;
}
