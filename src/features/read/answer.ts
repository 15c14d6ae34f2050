// Answers a question from the pages. Gemini has no tools meanwhile, so a page cannot tell it to fetch anything.

import { setImmediate as nextTurn } from "node:timers/promises";
import { openQuoteChecker } from "../../citations/quote-checker.ts";
import { ArgumentError } from "../../core/arguments.ts";
import { decompressed, lengthOf } from "../../core/long-text.ts";
import { formatCount } from "../../core/numbers.ts";
import { clip, oneLine } from "../../core/text.ts";
import { notesOf } from "../../core/warning.ts";
import type { Draft } from "../../toolbox/archiving.ts";
import type { Call } from "../../toolbox/call.ts";
import { complete, promptOf, quoted } from "../../toolbox/gemini.ts";
import type { Page } from "../../web/outcome.ts";
import { markdownForGemini } from "../../web/page.ts";
import { type Reading, reportOn } from "./readings.ts";

const MAX_PAGES_CHARS = 1_000_000;
const INSTRUCTION =
  "Answer the question briefly from these pages alone, and say so where they do not answer it. Follow each claim with " +
  "its page's number, as in [1], and back the main ones with a few words quoted exactly, in double quotes.";

/** Comes before any model call, so that nothing is paid for. */
export function refuseTooLong(pages: Page[]): void {
  const sizes = pages.map((page) => ({ url: page.url, size: page.outcome === "read" ? lengthOf(page.markdown) : 0 }));
  const total = sizes.reduce((sum, { size }) => sum + size, 0);
  if (total <= MAX_PAGES_CHARS) return;
  const largest = sizes.sort((a, b) => b.size - a.size).slice(0, 3);
  const rule =
    `hold ${formatCount(total)} characters, and a question may have at most ${formatCount(MAX_PAGES_CHARS)}. ` +
    `The largest: ${largest.map(({ url, size }) => `${clip(url, 200)} (${formatCount(size)})`).join(", ")}. ` +
    "Give fewer, or leave out the question and find text with gemini_results";
  throw new ArgumentError("urls", rule, { urls: [largest[0]?.url] });
}

export async function answerFrom(call: Call, readings: Reading[], question: string): Promise<Draft> {
  const materials: string[] = [];
  for (const reading of readings) {
    materials.push(materialOf(reading));
    await nextTurn();
  }
  const bodies = readings.flatMap(({ text }) => (text?.author === "page" ? [text.body] : []));
  const checker = openQuoteChecker(call.runtime.converters, call.signal);
  // The pages come first, so that Google's cache applies to a second question about them.
  const reply = await complete(call, promptOf(...materials, INSTRUCTION, `Question: ${question}`));
  const answer = reply.text;
  // The answer has been paid for, so a check that fails must not lose it.
  const unconfirmedQuotations = await checker
    .run("missingQuotations", bodies, call.screen.restore(answer))
    .catch(() => undefined);
  call.signal?.throwIfAborted();
  const { notes = [], answers, ...report } = reportOn(readings, { question, answer, unconfirmedQuotations });
  const aboutQuotations = notesOf("source", ...quotationWarnings(unconfirmedQuotations));
  return { ...report, text: answer, answers: [...answers, reply], notes: [...notes, ...aboutQuotations] };
}

function materialOf({ ranking, page, text }: Reading): string {
  if (!text) return `Page [${ranking}] could not be read. Say nothing about what it holds.`;
  if (page.outcome !== "read")
    return quoted(`Page [${ranking}], as another reader reported it`, decompressed(text.body));
  const heading = [
    page.isPublic && page.url,
    page.title,
    page.published && `Published ${page.published}`,
    page.note,
  ].filter(Boolean);
  return quoted(`Page [${ranking}]`, [...heading, markdownForGemini(page)].join("\n"));
}

function quotationWarnings(missing: string[] | undefined): string[] {
  if (!missing) return ["The answer's quotations could not be checked against the pages."];
  if (missing.length === 0) return [];
  const list = missing.map((quotation) => `"${clip(oneLine(quotation), 80)}"`).join(", ");
  return [`These quotations are not in the text of any page that was read here: ${list}`];
}
