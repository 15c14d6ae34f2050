// Merges search answers into one text with citations. Sources come from Google's grounding data and nowhere else.

import { clip, oneLine, plural } from "../core/text.ts";
import type { Answer } from "../core/tool-request.ts";
import { linksIn, normalizedUrl, webUrl } from "../web/links.ts";
import type { Author } from "./authors.ts";
import { type CitedText, cite, joinCited, uncited } from "./citations.ts";
import { type DomainFilter, passesFilter } from "./domains.ts";
import { searchLink } from "./suggestions.ts";

export interface Source {
  /** `s1` is the source that `[1]` points to. */
  id: string;
  title: string;
  url: string;
  normalizedUrl: string;
  snippet: string;
  snippetAuthor: Author;
  ranking: number;
}

export interface SourcedAnswer extends CitedText {
  sources: Source[];
  /** The sources past `maxResults`. The text may cite these too. */
  moreSources: Source[];
  /** The queries that Google ran. */
  queries: string[];
  searches: number;
  /** Addresses in the text that grounding data does not back. */
  unverifiedLinks: string[];
  warnings: string[];
  /** Whether every answer has a source. */
  isSourced: boolean;
}

export interface SourceOptions {
  /** Sources to keep for each answer. */
  maxResults: number;
  domains: DomainFilter;
  /** Maps Google's redirect links to the pages that they lead to. */
  targets: ReadonlyMap<string, string>;
}

type Searched = Pick<Answer, "text" | "groundings" | "searches">;

export interface QueryAnswer {
  query: string;
  answer: Searched;
}

type SourceLink = Pick<Source, "title" | "url" | "normalizedUrl">;

export const sourceOf = (
  { url, title }: { url: string; title?: string },
  ranking: number,
  snippet = "",
  snippetAuthor: Author = "caller",
): Source => ({
  id: `s${ranking}`,
  title: clip(oneLine(title ?? ""), 200) || (webUrl(url)?.hostname ?? oneLine(url)),
  url: oneLine(url),
  normalizedUrl: normalizedUrl(oneLine(url)),
  snippet: clip(oneLine(snippet), 400),
  snippetAuthor,
  ranking,
});

/** Joins the answers and marks their claims. A source keeps one number across all of them. */
export function citeAnswers(answers: QueryAnswer[], { maxResults, domains, targets }: SourceOptions): SourcedAnswer {
  const locate = locator(targets);
  const found = answers.map(({ answer }) =>
    distinct([...new Set(sourcesOf(answer))].map(locate)).filter(({ url }) => webUrl(url)),
  );
  const allowed = found.map((sources) => sources.filter((source) => passesFilter(domains, source)));
  const kept = distinct(allowed.flatMap((sources) => sources.slice(0, maxResults)));
  const numbered = distinct([...kept, ...allowed.flat()]);
  const numbers = new Map(numbered.map((source, index) => [source.normalizedUrl, index + 1]));
  const numberOf = (source: { url: string; title: string }) => numbers.get(locate(source).normalizedUrl);

  const { text, citations } = joinCited(
    answers.flatMap(({ query, answer }) => {
      const heading = uncited(answers.length > 1 ? `## ${oneLine(query)}` : "");
      const cited = answer.groundings.map((grounding) => cite(grounding, grounding.sources.map(numberOf)));
      return [heading, ...(cited.some((part) => part.text.trim()) ? cited : [uncited(answer.text)])];
    }),
  );
  const firstClaims = new Map(citations.toReversed().map(({ source, text }) => [source, text]));
  const all = numbered.map((source, index) => sourceOf(source, index + 1, firstClaims.get(index + 1), "gemini"));
  const groundings = answers.flatMap(({ answer }) => answer.groundings);
  const backed = groundings.flatMap(({ sources }) => sources.flatMap(({ url }) => [url, targets.get(url) ?? url]));
  const known = new Set([...new Set(backed), ...answers.flatMap(({ query }) => linksIn(query))].map(normalizedUrl));
  const filtered = distinct(found.flat()).length - all.length;
  const warnings = answers.flatMap(({ query, answer }) =>
    [...sourceWarnings(answer), ...markerWarnings(answer)].map((warning) =>
      answers.length > 1 ? `${oneLine(query)}: ${warning}` : warning,
    ),
  );
  if (filtered > 0) {
    warnings.push(`The domain filter removed ${plural(filtered, "source")}. A claim with no marker may rest on one.`);
  }
  return {
    text,
    citations,
    sources: all.slice(0, kept.length),
    moreSources: all.slice(kept.length),
    queries: [...new Set(groundings.flatMap(({ queries }) => queries).map(oneLine))],
    searches: answers.reduce((sum, { answer }) => sum + answer.searches, 0),
    unverifiedLinks: linksIn(text).filter((link) => !known.has(normalizedUrl(link))),
    warnings,
    isSourced: allowed.every((sources) => sources.length > 0),
  };
}

/** Returns a function that gives a source's link. Google can list an address once for each claim, so each is parsed once. */
function locator(targets: SourceOptions["targets"]): (source: { url: string; title: string }) => SourceLink {
  const links = new Map<string, SourceLink>();
  return ({ url, title }) => {
    const link = links.get(url) ?? sourceOf({ url: targets.get(url) ?? url, title }, 0);
    links.set(url, link);
    return link;
  };
}

/** Sources that back a claim come first, in the order of their claims. */
const sourcesOf = ({ groundings }: Searched): { url: string; title: string }[] => [
  ...groundings.flatMap(({ sources, supports }) =>
    supports.toSorted((a, b) => a.end - b.end).flatMap((support) => support.sources.flatMap((at) => sources[at] ?? [])),
  ),
  ...groundings.flatMap(({ sources }) => sources),
];

const distinct = (sources: SourceLink[]): SourceLink[] =>
  [...Map.groupBy(sources, (source) => source.normalizedUrl).values()].flatMap((same) => same.slice(0, 1));

function sourceWarnings({ searches, groundings }: Searched): string[] {
  const hasSources = groundings.some(({ sources }) => sources.length > 0);
  if (hasSources) return [];
  if (searches === 0) return ["No search was run: Gemini answered from memory, so nothing here is sourced."];
  return groundings.length === 0
    ? ["A search ran, but its result could not be read, so nothing here is sourced."]
    : ["The search returned no sources, so nothing here is sourced."];
}

function markerWarnings({ groundings }: Searched): string[] {
  const brackets = clip(groundings.flatMap(({ possibleMarkers = [] }) => possibleMarkers).join(", "), 100);
  if (!brackets) return [];
  return [
    `Check ${brackets} in the code below: this route writes citation markers into code, where they look like an index.`,
  ];
}

/** The sources to list under an answer: those within `maxResults`, and every further one that it cites. */
export function listedSources({ sources, moreSources, citations }: SourcedAnswer): Source[] {
  const cited = new Set(citations.map(({ source }) => source));
  return [...sources, ...moreSources.filter(({ ranking }) => cited.has(ranking))];
}

export const sourceLine = ({ ranking, title, url }: Source): string => `${ranking}. ${title}: ${url}`;

/** The notes after the list of sources: sources left out, unverified links, and the queries that Google ran. */
export function footnotes(sourced: SourcedAnswer): string[] {
  const { sources, moreSources, unverifiedLinks, queries, searches } = sourced;
  const notes: string[] = [];
  const unlisted = sources.length + moreSources.length - listedSources(sourced).length;
  if (unlisted > 0) notes.push(`gemini_results has ${plural(unlisted, "more source")}, which no claim cites.`);
  if (unverifiedLinks.length > 0) {
    notes.push(
      ["Unverified links, written by the model and not found by the search:", ...unverifiedLinks].join("\n- "),
    );
  }
  if (searches > 0) {
    const ran = queries.map((query) => `\n- "${query}": ${searchLink(query)}`).join("");
    notes.push(`Google ran ${plural(searches, "search", "searches")}${ran ? `:${ran}` : "."}`);
  }
  return notes;
}
