import type { Report } from "../../archive/report.ts";
import { domainFilter, passesFilter } from "../../citations/domains.ts";
import { footnotes, listedSources, sourceLine, sourceOf } from "../../citations/sources.ts";
import { ArgumentError, atMost, countUpTo20, queryOf, refuseUnused } from "../../core/arguments.ts";
import { plural } from "../../core/text.ts";
import { bestPassage, rank } from "../../core/text-search/ranking.ts";
import { HOUR_MS } from "../../core/time.ts";
import { archiveReport, type Draft, reuseOrRun } from "../../toolbox/archiving.ts";
import type { Call } from "../../toolbox/call.ts";
import { searchModel } from "../../toolbox/gemini.ts";
import { type Document, REQUEST_OPTIONS } from "../../toolbox/schema.ts";
import { type Arguments, NAME } from "./schema.ts";
import {
  BRIEF_ANSWER,
  DEFAULT_RESULTS,
  normalizedQuery,
  requireSearchEnabled,
  resultsFrom,
  searchReport,
  searchWeb,
} from "./web-search.ts";

const MAX_FURTHER_QUERIES = 8;

export async function search(call: Call, args: Arguments): Promise<Report> {
  const further = atMost(
    "queries",
    args.queries?.filter((query) => query.trim()) ?? [],
    MAX_FURTHER_QUERIES,
    "a second question",
  );
  const queries = [...new Set([args.query, ...further].map(queryOf))];
  const subject = queries.join("; ");
  const maxResults = countUpTo20("maxResults", args.maxResults) ?? DEFAULT_RESULTS;
  const domains = domainFilter(args.domains);
  if (args.localDocuments) {
    const example = { query: "refunds", localDocuments: [{ url: "faq.md", text: "Refunds take a week." }] };
    if (args.localDocuments.length === 0) {
      throw new ArgumentError("localDocuments", "is empty. Give a document, or leave it out to search Google", example);
    }
    refuseUnused(args, ["recency", ...REQUEST_OPTIONS], "with localDocuments", example);
    const documents = args.localDocuments.filter((document) => passesFilter(domains, document));
    return archiveReport(call, { tool: NAME, subject }, searchLocally(subject, documents, maxResults));
  }
  requireSearchEnabled(call);
  const options = { maxResults, domains, recency: args.recency };
  const request = {
    tool: NAME,
    subject,
    options: [options, searchModel(call.settings), call.settings.resolveRedirects],
    input: queries.map(normalizedQuery),
    cacheMs: HOUR_MS,
    isQuestion: true,
    recency: args.recency,
    flags: args,
  };
  return reuseOrRun(call, request, async () => {
    const searched = await searchWeb(call, { queries, instruction: BRIEF_ANSWER, ...options });
    const { sourced } = searched;
    const list = sourced.sources.length > 0 ? ["Sources:", ...listedSources(sourced).map(sourceLine)].join("\n") : "";
    return searchReport(call, searched, [list, ...footnotes(sourced)]);
  });
}

function searchLocally(query: string, documents: Document[], maxResults: number): Draft {
  const textOf = ({ title, url, snippet, text }: Document): string => [title, title, url, snippet, text].join("\n");
  const matches = rank(query, documents, textOf).slice(0, maxResults);
  const sources = matches.map((match, index) =>
    sourceOf(match, index + 1, bestPassage(query, [match.snippet, match.text].join("\n"))),
  );
  const list = sources.map((source) => `${sourceLine(source)}\n   ${source.snippet}`.trimEnd());
  return {
    text: list.join("\n") || `Nothing matches in the ${plural(documents.length, "document")} searched.`,
    data: { provider: "local", results: resultsFrom("local", sources) },
    pages: Object.fromEntries(matches.flatMap(({ text }, index) => (text ? [[`s${index + 1}`, text]] : []))),
    gaps: [],
    answers: [],
  };
}
