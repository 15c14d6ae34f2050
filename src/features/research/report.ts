import type { Report } from "../../archive/report.ts";
import type { Author } from "../../citations/authors.ts";
import { sourceLine } from "../../citations/sources.ts";
import { type LongText, openingOf } from "../../core/long-text.ts";
import { clip, oneLine } from "../../core/text.ts";
import { gapsOf } from "../../core/warning.ts";
import { fetchFailureOf, privateAddressesOf } from "../../web/outcome.ts";
import type { Evidence, EvidenceSource } from "./evidence.ts";

const CHECKS_HEADING =
  'Quotations checked against their pages. "found" vouches for the quoted words, not for the claim around them. ' +
  'A paraphrase is "not found". "unreadable" and "not fetched" say nothing about a quotation.';

export function wholeTextOf({ page, supplied }: EvidenceSource): { text: LongText; author: Author } | undefined {
  if (page?.outcome === "read") return { text: page.markdown, author: "page" };
  return supplied ? { text: supplied, author: "caller" } : undefined;
}

/** A source as `data` shows it. */
export function describeSource(evidenceSource: EvidenceSource) {
  const { page, supplied: _supplied, ...source } = evidenceSource;
  const whole = wholeTextOf(evidenceSource);
  return {
    ...source,
    text: whole && openingOf(whole.text),
    textAuthor: whole?.author,
    hydrated: page?.outcome === "read",
    outcome: page?.outcome,
    finalUrl: page && oneLine(page.url),
    fetchError: page && page.outcome !== "read" ? oneLine(fetchFailureOf(page)) : undefined,
  };
}

function listEntry(source: EvidenceSource): string {
  const { url, finalUrl, fetchError } = describeSource(source);
  const isRedirected = finalUrl && finalUrl !== URL.parse(url)?.href;
  const fetched = fetchError ?? (isRedirected && `Read at ${clip(finalUrl, 500)}`);
  const gap = source.page?.outcome === "read" && source.page.note;
  return [sourceLine(source), fetched, gap].filter(Boolean).join("\n   ");
}

/** `about` says how the evidence was gathered, and goes into `data`. */
export function reportOf({ text: summary, citations: claims, sources, checks }: Evidence, about: object): Report {
  const urls = new Map(sources.map(({ ranking, url }) => [ranking, url]));
  const citations = claims.map((citation) => {
    const { source, ...claim } = citation;
    return {
      sourceId: `s${source}`,
      url: urls.get(source),
      marker: `[${source}]`,
      ...claim,
      check: checks.get(citation),
    };
  });
  const checkLines = citations.map(({ marker, check, text }) => `- ${marker} ${check}: ${clip(oneLine(text), 100)}`);
  const references = [
    sources.length > 0 && ["Sources:", ...sources.map(listEntry)].join("\n"),
    checks.size > 0 && [CHECKS_HEADING, ...checkLines].join("\n"),
  ];
  const pages = sources.flatMap((source) => {
    const whole = wholeTextOf(source);
    return whole ? [[source.id, whole.text]] : [];
  });
  const unread = sources.filter(({ page }) => page && page.outcome !== "read").map(({ ranking }) => `[${ranking}]`);
  return {
    text: summary,
    gaps: gapsOf(
      "unread",
      unread.length > 0 && `Nothing was checked against ${unread.join(", ")}, which could not be read.`,
    ),
    references: references.filter(Boolean).join("\n\n"),
    data: {
      summary,
      sources: sources.map(describeSource),
      findings: citations.map(({ sourceId, text }) => ({ sourceId, text })),
      citations,
      ...about,
    },
    pages: Object.fromEntries(pages),
    privateAddresses: privateAddressesOf(sources),
  };
}
