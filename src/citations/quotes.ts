// Searches a page's words. This is slow on a large page, so it runs in a converter process.
import { decompressed, type LongText } from "../core/long-text.ts";
import { blocksOf } from "../core/markdown.ts";
import { bestPassage, rank } from "../core/text-search/ranking.ts";
import { tokensOf } from "../core/text-search/terms.ts";
import { wordsOfMarkdown } from "../web/plain-text.ts";

export type Verdict = "found" | "not found";

/** A shorter quotation is a name or a scare quote, and finding it says nothing about the claim around it. */
const MIN_QUOTED_WORDS = 3;
/** German closes a quotation with the marks that open one in English and French: „…“ and »…«. */
const QUOTATION = /["“„«»「]([^"“”„«»「」]+)["”“»«」]/g;
const PASSAGE_CHARS = 800;
/** It ends between words, in a script that spaces them. */
const PASSAGE = new RegExp(String.raw`\S.{0,${PASSAGE_CHARS}}(?=\s|$)|\S.{0,${PASSAGE_CHARS}}`, "gsu");

const wordsOf = (markdown: LongText): string => wordsOfMarkdown(decompressed(markdown));
const spaced = (text: string): string => ` ${tokensOf(text).join(" ")} `;
const quotationsIn = (text: string): string[] => [...text.matchAll(QUOTATION)].map(([, quotation = ""]) => quotation);
const isSubstantial = (quotation: string): boolean => tokensOf(quotation).length >= MIN_QUOTED_WORDS;

/** For each claim, whether the page has its quotations, or the whole claim if it has none. */
export function checkQuotes(markdown: LongText, claims: string[]): Verdict[] {
  const page = spaced(wordsOf(markdown));
  return claims.map((claim) => {
    const quotations = quotationsIn(claim);
    const passages = (quotations.some(isSubstantial) ? quotations : [claim])
      .map(spaced)
      .filter((words) => words.trim());
    return passages.length > 0 && passages.every((words) => page.includes(words)) ? "found" : "not found";
  });
}

/** Whether the page has all of the quotation, which may have quotation marks of its own. */
export const hasQuotation = (markdown: LongText, quotation: string): boolean =>
  isSubstantial(quotation) && spaced(wordsOf(markdown)).includes(spaced(wordsOfMarkdown(quotation)));

/** The quotations in an answer that none of the pages has. */
export function missingQuotations(pages: LongText[], answer: string): string[] {
  let missing = quotationsIn(withoutCode(answer)).filter(isSubstantial);
  for (const markdown of pages) {
    if (missing.length === 0) break;
    const page = spaced(wordsOf(markdown));
    missing = missing.filter((quotation) => !page.includes(spaced(wordsOfMarkdown(quotation))));
  }
  return missing;
}

/** A string in a code block is no quotation. */
const withoutCode = (markdown: string): string =>
  blocksOf(markdown)
    .flatMap(({ kind, start, end }) => (kind === "prose" ? markdown.slice(start, end) : []))
    .join("\n");

export const passageOfPage = (markdown: LongText, query: string): string => bestPassage(query, wordsOf(markdown));

/** The page's words, or on a long page the passages that best fit each query, in their order on the page. */
export function excerptsFor(markdown: LongText, queries: string[], maxChars: number): string {
  const words = wordsOf(markdown);
  if (words.length <= maxChars) return words;
  const passages = [...(words.match(PASSAGE) ?? []).entries()];
  const perQuery = Math.ceil(maxChars / PASSAGE_CHARS / queries.length);
  const chosen = new Set(queries.flatMap((query) => rank(query, passages, ([, text]) => text).slice(0, perQuery)));
  // Passages that follow each other are joined again, since a sentence can run from one into the next.
  const inOrder = [...chosen].sort(([a], [b]) => a - b);
  return inOrder
    .map(([index, text], at) => (inOrder[at - 1]?.[0] === index - 1 ? ` ${text}` : `\n[…]\n${text}`))
    .join("");
}
