import { setImmediate as nextTurn } from "node:timers/promises";
import { type DomainFilter, siteOperators } from "../../citations/domains.ts";
import { citeAnswers, type Source, type SourcedAnswer } from "../../citations/sources.ts";
import { messageOf } from "../../core/failure.ts";
import { oneLine } from "../../core/text.ts";
import { DAY_MS, localDate } from "../../core/time.ts";
import { ToolError } from "../../core/tool-error.ts";
import type { Answer } from "../../core/tool-request.ts";
import { gapsOf, notesOf } from "../../core/warning.ts";
import type { Draft } from "../../toolbox/archiving.ts";
import type { Call } from "../../toolbox/call.ts";
import { PROVIDER, promptOf, searchModel } from "../../toolbox/gemini.ts";
import { resolveRedirects } from "../../web/links.ts";

export const DEFAULT_RESULTS = 4;
const RECENCY_DAYS = { day: 1, week: 7, month: 31, year: 366 };
export const BRIEF_ANSWER =
  "Search the web, then answer briefly from what you find. Write no links or list of sources.";

export interface WebSearch {
  queries: string[];
  instruction: string;
  maxResults: number;
  domains: DomainFilter;
  recency?: keyof typeof RECENCY_DAYS;
}

/** What a search found, with the fields that its report takes over. */
export interface Searched extends Required<Pick<Draft, "answers" | "gaps" | "notes">> {
  sourced: SourcedAnswer;
  failedQueries: string[];
}

/** For cache keys, which ignore case and spacing. */
export const normalizedQuery = (query: string): string => oneLine(query).toLowerCase();

/** Runs each query as a separate tool request, in parallel. Fails only if they all do. */
export async function searchWeb(call: Call, web: WebSearch): Promise<Searched> {
  requireSearchEnabled(call);
  const { queries, maxResults, domains } = web;
  const model = searchModel(call.settings);
  const publishedAfter = web.recency && Date.now() - RECENCY_DAYS[web.recency] * DAY_MS;
  call.progress(queries.length > 1 ? `Running ${queries.length} searches` : "Searching");
  const outcomes = await Promise.allSettled(
    queries.map(async (query): Promise<{ query: string; answer: Answer }> => {
      const content = [{ type: "text" as const, text: searchPrompt(query, web, publishedAfter) }];
      return { query, answer: await call.run({ kind: "search", content, model, publishedAfter }) };
    }),
  );
  call.signal?.throwIfAborted();
  const answers = outcomes.flatMap((outcome) => (outcome.status === "fulfilled" ? outcome.value : []));
  const failures = outcomes.flatMap((outcome, index) =>
    outcome.status === "rejected" ? { query: queries[index] as string, error: outcome.reason } : [],
  );
  if (answers.length === 0) throw failures[0]?.error;

  const sources = answers.flatMap(({ answer }) => answer.groundings).flatMap(({ sources }) => sources);
  const targets = await resolveRedirects(call, sources);
  // With thousands of supports, receiving, citing and storing an answer would together hold up Pi.
  // The first turn only ends the one in which the reply arrived, and no key is read until the second.
  await nextTurn();
  await nextTurn();
  const sourced = citeAnswers(answers, { maxResults, domains, targets });
  await nextTurn();
  if (!sourced.text && sourced.sources.length === 0) {
    const message = `${sourced.warnings.join(" ")} There was no answer either. Try again, or reword the query.`;
    throw new ToolError("GEMINI_ACP_EMPTY_RESULTS", "provider", message);
  }
  const unanswered = failures.map(({ query, error }) => `The search for "${query}" failed. ${messageOf(error)}`);
  const { isSourced, warnings } = sourced;
  const unsourced = isSourced ? [] : warnings.length > 0 ? warnings : ["The search returned no usable source."];
  return {
    sourced,
    failedQueries: failures.map(({ query }) => query),
    answers: answers.map(({ answer }) => answer),
    gaps: [...gapsOf("failed", ...unanswered), ...gapsOf("unsourced", ...unsourced)],
    notes: isSourced ? notesOf("source", ...warnings) : [],
  };
}

function searchPrompt(query: string, { instruction, domains }: WebSearch, publishedAfter?: number): string {
  const after = publishedAfter && localDate(publishedAfter);
  const operators = [siteOperators(domains), after && `after:${after}`].filter(Boolean).join(" ");
  return promptOf(
    `${instruction} Today is ${localDate(Date.now())}.`,
    operators && `Add this to each search: ${operators}`,
    query,
  );
}

export function requireSearchEnabled({ settings }: Call): void {
  if (settings.searchEnabled) return;
  const message = "Web search is off, though localDocuments and sources still work.";
  const fix = { lead: "The user can unset PI_GEMINI_ACP_SEARCH and run", setting: "searchEnabled", value: "on" };
  throw new ToolError("GEMINI_SEARCH_DISABLED", "permission", message, fix);
}

export const resultsFrom = (provider: string, sources: Source[]) =>
  sources.map((source) => ({ ...source, source: { provider } }));

/** A search's report. `references` are the paragraphs that follow the answer. */
export function searchReport(call: Call, { sourced, answers, gaps, notes }: Searched, references: string[]): Draft {
  const { text: answer, sources, warnings: _warnings, isSourced: _isSourced, ...rest } = sourced;
  const results = resultsFrom(PROVIDER, sources);
  return {
    text: answer,
    references: references.filter(Boolean).join("\n\n"),
    data: { provider: PROVIDER, model: searchModel(call.settings), answer, results, ...rest },
    answers,
    gaps,
    notes,
  };
}
