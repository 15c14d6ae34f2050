import type { Report } from "../../archive/report.ts";
import { domainFilter, passesFilter } from "../../citations/domains.ts";
import { footnotes, sourceOf } from "../../citations/sources.ts";
import { ArgumentError, atMost, countUpTo20, MAX_QUERY_CHARS, queryOf, refuseUnused } from "../../core/arguments.ts";
import { explain } from "../../core/failure.ts";
import { clip, oneLine } from "../../core/text.ts";
import { WEEK_MS } from "../../core/time.ts";
import { archiveReport, type Draft, reuseOrRun } from "../../toolbox/archiving.ts";
import type { Call } from "../../toolbox/call.ts";
import { PROVIDER, searchModel, toolsModel } from "../../toolbox/gemini.ts";
import { type Document, REQUEST_OPTIONS } from "../../toolbox/schema.ts";
import {
  DEFAULT_RESULTS,
  normalizedQuery,
  requireSearchEnabled,
  searchWeb,
  type WebSearch,
} from "../search/web-search.ts";
import { checkClaims, withoutVerdicts } from "./claims.ts";
import { fromDocuments, fromSearch, MAX_FETCHES, withPages } from "./evidence.ts";
import { describeSource, reportOf } from "./report.ts";
import { type Arguments, NAME } from "./schema.ts";

const MAX_SUPPLIED = 200;
const MAX_CLAIMS = 10;
const MAX_CLAIM_CHARS = 1000;
const FINDINGS =
  "Research this on the web, using several independent sources. Give one finding per line, each with a short " +
  "passage quoted word for word from its source, in double quotes. Write no links or list of sources.";
const FOR_AND_AGAINST =
  "Search the web for the best sources that confirm or refute this claim, and say briefly what they state.";

type SearchOptions = Pick<WebSearch, "maxResults" | "domains" | "recency">;

export async function research(call: Call, args: Arguments): Promise<Report> {
  const claims = claimsOf(args.claims ?? []);
  const query = queryOf(args.query ?? clip(claims.join(" "), MAX_QUERY_CHARS));
  const hydrate = args.hydrateSources === true;
  if (args.sources) {
    const example = { query: "refunds", sources: [{ url: "faq.md", text: "Refunds take a week." }] };
    refuseUnused(args, ["maxResults", "recency"], "with sources", example);
    if (claims.length === 0) refuseUnused(args, REQUEST_OPTIONS, "with sources and no claims", example);
    return researchDocuments(call, query, documentsOf(args, hydrate || claims.length > 0), claims, hydrate);
  }

  requireSearchEnabled(call);
  const maxResults = countUpTo20("maxResults", args.maxResults) ?? DEFAULT_RESULTS;
  const options = { maxResults, domains: domainFilter(args.domains), recency: args.recency };
  const judging = claims.length > 0 ? [claims, toolsModel(call.settings)] : [];
  const request = {
    tool: NAME,
    subject: query,
    options: [options, hydrate, searchModel(call.settings), call.settings.resolveRedirects, ...judging],
    input: normalizedQuery(query),
    cacheMs: args.useCache ? WEEK_MS : 0,
    isQuestion: true,
    recency: args.recency,
    flags: args,
  };
  return reuseOrRun(call, request, () =>
    claims.length > 0 ? checkOnWeb(call, query, claims, options) : researchWeb(call, query, options, hydrate),
  );
}

function claimsOf(written: string[]): string[] {
  const example = "SQLite's WAL mode works over NFS.";
  return atMost("claims", written, MAX_CLAIMS, example).map((claim) => {
    if (claim.length <= MAX_CLAIM_CHARS && oneLine(claim)) return oneLine(claim);
    const rule = `must each be a statement of 1 to ${MAX_CLAIM_CHARS} characters, not ${JSON.stringify(clip(claim, 50))}`;
    throw new ArgumentError("claims", rule, { claims: [example] });
  });
}

function documentsOf({ sources = [], domains }: Arguments, isReadWhole: boolean): Document[] {
  const example = { url: "https://example.com" };
  // The caller meant to stay offline, so an empty list must not send the query to Google.
  if (sources.length === 0) {
    throw new ArgumentError("sources", "is empty. Give at least one, or leave it out to search the web", {
      sources: [example],
    });
  }
  const filter = domainFilter(domains);
  const given = atMost("sources", sources, isReadWhole ? MAX_FETCHES : MAX_SUPPLIED, example);
  const documents = given.filter((document) => passesFilter(filter, document));
  if (documents.length === 0) throw new ArgumentError("domains", "leaves none of the sources", { domains: [] });
  return documents;
}

async function researchDocuments(
  call: Call,
  query: string,
  documents: Document[],
  claims: string[],
  hydrate: boolean,
): Promise<Report> {
  const entry = { tool: NAME, subject: query };
  const about = { query, mode: "local", provider: "local" };
  if (claims.length === 0) {
    const report = reportOf(await fromDocuments(call, query, documents, hydrate), about);
    return archiveReport(call, entry, { ...report, answers: [] });
  }
  const given = documents.map((document, index) => ({
    ...sourceOf(document, index + 1, document.snippet),
    supplied: document.text,
  }));
  const sources = await withPages(call, given, ({ supplied }) => hydrate || !supplied);
  return archiveReport(call, entry, await checkClaims(call, claims, sources, { ...about, provider: PROVIDER }));
}

async function checkOnWeb(call: Call, query: string, claims: string[], options: SearchOptions): Promise<Draft> {
  // Each claim gets its share of the pages that can be fetched.
  const maxResults = Math.min(options.maxResults, Math.floor(MAX_FETCHES / claims.length));
  const topic = query === claims.join(" ") ? "" : ` Its topic: ${query}`;
  const { sourced, failedQueries, answers, gaps, notes } = await searchWeb(call, {
    ...options,
    maxResults,
    queries: claims,
    instruction: FOR_AND_AGAINST + topic,
  });
  const about = {
    query,
    mode: PROVIDER,
    provider: PROVIDER,
    model: toolsModel(call.settings),
    queries: sourced.queries,
  };
  const sources = await withPages(call, sourced.sources);
  const report = await checkClaims(call, claims, sources, about, failedQueries).catch((error: unknown) => {
    call.signal?.throwIfAborted();
    return withoutVerdicts(claims, sources, about, explain(error, call.runtime.commandFor));
  });
  return { ...report, answers: [...answers, ...report.answers], gaps: [...gaps, ...report.gaps], notes };
}

async function researchWeb(call: Call, query: string, options: SearchOptions, hydrate: boolean): Promise<Draft> {
  const { sourced, answers, gaps, notes } = await searchWeb(call, {
    queries: [query],
    instruction: FINDINGS,
    ...options,
  });
  const evidence = await fromSearch(call, sourced, hydrate);
  const described = new Map(evidence.sources.map((source) => [source.id, describeSource(source)]));
  const [sources, moreSources] = [sourced.sources, sourced.moreSources].map((list) =>
    list.map((source) => described.get(source.id) ?? source),
  );
  const { queries, unverifiedLinks } = sourced;
  const about = {
    query,
    mode: PROVIDER,
    provider: PROVIDER,
    model: searchModel(call.settings),
    queries,
    unverifiedLinks,
  };
  const report = reportOf(evidence, { ...about, sources, moreSources });
  const references = [report.references, ...footnotes(sourced)].join("\n\n").trim();
  return { ...report, references, answers, gaps: [...gaps, ...report.gaps], notes };
}
