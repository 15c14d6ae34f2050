// Gathers what research reports: the findings, their sources, and what each source's page says.

import { type Citation, type CitedText, cite, joinCited, uncited } from "../../citations/citations.ts";
import { openQuoteChecker, type QuoteChecker } from "../../citations/quote-checker.ts";
import type { Verdict } from "../../citations/quotes.ts";
import { listedSources, type Source, type SourcedAnswer, sourceOf } from "../../citations/sources.ts";
import { plural } from "../../core/text.ts";
import { bestPassage } from "../../core/text-search/ranking.ts";
import type { Call } from "../../toolbox/call.ts";
import type { Document } from "../../toolbox/schema.ts";
import type { Page } from "../../web/outcome.ts";

export const MAX_FETCHES = 20;

/** Only a page that was read gives a verdict. */
export type Check = Verdict | Exclude<Page["outcome"], "read">;

export interface EvidenceSource extends Source {
  /** Present when pages were asked for. */
  page?: Page;
  /** The text that the caller gave. */
  supplied?: string;
}

export interface Evidence extends CitedText {
  sources: EvidenceSource[];
  /** Empty unless pages were asked for. */
  checks: Map<Citation, Check>;
}

/** With `hydrate`, reads the listed sources' pages and checks each claim against its own. */
export async function fromSearch(call: Call, sourced: SourcedAnswer, hydrate: boolean): Promise<Evidence> {
  const { text, citations } = sourced;
  const listed = listedSources(sourced);
  if (!hydrate) return { text, citations, sources: listed, checks: new Map() };
  const checker = openQuoteChecker(call.runtime.converters, call.signal);
  const sources = await withPages(call, listed);
  return { text, citations, sources, checks: await checkAll(checker, citations, sources, call.signal) };
}

/** Researches the caller's documents without Gemini. Each one's finding is the passage that best fits the query. */
export async function fromDocuments(
  call: Call,
  query: string,
  documents: Document[],
  hydrate: boolean,
): Promise<Evidence> {
  const given = documents.map((document, index): EvidenceSource => {
    const passage = bestPassage(query, [document.snippet, document.text].join("\n"));
    return { ...sourceOf(document, index + 1, passage), supplied: document.text };
  });
  if (!hydrate) return { ...findingsOf(given), sources: given, checks: new Map() };
  const checker = openQuoteChecker(call.runtime.converters, call.signal);
  const sources = await withPages(call, given);
  for (const source of sources) {
    if (source.snippet || source.page?.outcome !== "read") continue;
    source.snippet = await checker.run("passageOfPage", source.page.markdown, query);
    source.snippetAuthor = "page";
  }
  const { text, citations } = findingsOf(sources);
  return { text, citations, sources, checks: await checkAll(checker, citations, sources, call.signal) };
}

function findingsOf(sources: Source[]): CitedText {
  const findings = sources
    .filter(({ snippet }) => snippet)
    .map(({ snippet: text, ranking }) =>
      cite({ text, queries: [], sources: [], supports: [{ end: text.length, sources: [0] }] }, [ranking]),
    );
  if (findings.length > 0) return joinCited(findings);
  return uncited("The sources have no text. Give each a text or a snippet, or set hydrateSources.");
}

/** The sources, each with its page if that is wanted. */
export async function withPages(
  call: Call,
  sources: EvidenceSource[],
  isWanted: (source: EvidenceSource) => boolean = () => true,
): Promise<EvidenceSource[]> {
  const fetched = sources.filter(isWanted).slice(0, MAX_FETCHES);
  if (fetched.length === 0) return sources;
  call.progress(`Fetching ${plural(fetched.length, "page")}`);
  const { readPages } = await import("../../web/page.ts");
  const addresses = fetched.map(({ url }) => url);
  const pages = await readPages(call, addresses);
  const reason = `Research fetches at most ${MAX_FETCHES} pages.`;
  return sources.map((source) => {
    const skipped: Page = { url: source.url, isPublic: false, outcome: "not fetched", reason };
    return isWanted(source) ? { ...source, page: pages[fetched.indexOf(source)] ?? skipped } : source;
  });
}

async function checkAll(
  checker: QuoteChecker,
  citations: Citation[],
  sources: EvidenceSource[],
  signal: AbortSignal | undefined,
): Promise<Map<Citation, Check>> {
  const bySource = Map.groupBy(citations, ({ source }) => source);
  const checks = new Map<Citation, Check>();
  for (const { ranking, page } of sources) {
    const citing = bySource.get(ranking);
    if (!page || !citing) continue;
    const claims = citing.map(({ text }) => text);
    // The search has been paid for, so a page that cannot be searched must not fail the call.
    const verdicts =
      page.outcome === "read" ? await checker.run("checkQuotes", page.markdown, claims).catch(() => []) : [];
    const otherwise = page.outcome === "read" ? "unreadable" : page.outcome;
    for (const [index, citation] of citing.entries()) checks.set(citation, verdicts[index] ?? otherwise);
  }
  signal?.throwIfAborted();
  return checks;
}
