import { digestOf } from "../core/digest.ts";
import {
  findableTerms,
  relativesOf,
  type SoughtWord,
  soughtWords,
  wordScore,
} from "../core/text-search/loose-match.ts";
import type { Store } from "../runtime/store/store.ts";
import type { ResultRow } from "../runtime/store/writes.ts";
import type { Report } from "./report.ts";
import { IS_VISIBLE, isVisible, rowOf, rowsOutsideDatabase, type Visibility } from "./rows.ts";

/** Only this many of the newest results are read for each word, so that a large store answers as fast as a small. */
const CANDIDATES_PER_WORD = 100;
const MAX_WORDS = 32;
const INDEXED_CHARS = 2000;
/** The score of a word found only in the answer or a source's host. One found in the question scores 1. */
const ANSWER_WEIGHT = 0.7;
/** The least coverage that counts as a match, unless the caller says otherwise. */
export const MIN_COVERAGE = 0.55;

export interface RecallFilter extends Visibility {
  tools?: string[];
  scope?: string;
}

export interface Recalled extends ResultRow {
  /** How much of the query the result covers, from 0 to 1. */
  coverage: number;
}

const CANDIDATES = `
  SELECT results.*, asked, answered
  FROM (SELECT rowid AS id, asked, answered FROM recall WHERE recall MATCH :match AND rowid <= CAST(:lastId AS INTEGER)
        ORDER BY rowid DESC LIMIT ${CANDIDATES_PER_WORD}) JOIN results USING (id)
  WHERE ${IS_VISIBLE}`;

/** A result's tool, scope and project are indexed beside its words, so that the index itself can filter by them. */
const tagOf = (name: string): string => `#${name}`;
const projectTag = (project: string): string => tagOf(digestOf(project).slice(0, 32));

/** Terms and tags never hold a quote mark, so in quotes they are never FTS5 syntax. */
const phrase = (term: string): string => `"${term}"`;
const anyOf = (queries: string[]): string => `(${queries.join(" OR ")})`;

export function indexTermsOf({ tool, subject, scope, project }: ResultRow, report: Report): ResultRow["terms"] {
  const hosts = new Set(report.references?.match(/(?<=https?:\/\/)[^\s/?#)>\]]+/g));
  const answer = [report.text, [...hosts].join(" ")].map((text) => text.slice(0, INDEXED_CHARS)).join(" ");
  const tags = [tagOf(tool), scope && tagOf(scope), project && projectTag(project)].filter(Boolean);
  return { asked: findableTerms(subject).join(" "), answered: findableTerms(answer).join(" "), tags: tags.join(" ") };
}

/** Stored results that share words with the query, best first and then newest first. */
export function recall(store: Store, query: string, filter: RecallFilter = {}): Recalled[] {
  const words = soughtWords(query).slice(0, MAX_WORDS);
  if (words.length === 0) return [];
  const { tools = [], scope } = filter;
  const candidates = [...rowsOutsideDatabase(store), ...indexedCandidates(store, words, filter)].filter(
    (row) => isVisible(row, filter) && (!scope || row.scope === scope) && (!tools.length || tools.includes(row.tool)),
  );
  return [...new Map(candidates.map((row) => [row.responseId, row])).values()]
    .map((row) => ({ row, ...scoresOf(words, row) }))
    .filter(({ coverage }) => coverage > 0)
    .sort((a, b) => b.coverage - a.coverage || b.focus - a.focus || b.row.savedAt - a.row.savedAt)
    .map(({ row, coverage }) => ({ ...row, coverage }));
}

/** `focus` is how much of the result's own question the query covers. */
function scoresOf(words: SoughtWord[], { terms }: ResultRow): { coverage: number; focus: number } {
  const asked = terms?.asked.split(" ") ?? [];
  const answered = terms?.answered.split(" ") ?? [];
  let [total, inQuestion] = [0, 0];
  for (const word of words) {
    const score = wordScore(word, asked);
    inQuestion += score;
    total += score >= ANSWER_WEIGHT ? score : Math.max(score, ANSWER_WEIGHT * wordScore(word, answered));
  }
  return { coverage: total / words.length, focus: inQuestion / Math.max(asked.length, 1) };
}

function looseQuery({ term, parts }: SoughtWord): string {
  return anyOf(
    [term, ...parts]
      .map(relativesOf)
      .flatMap(({ prefix, forms }) => (prefix ? `${phrase(prefix)}*` : forms.map(phrase))),
  );
}

function indexedCandidates(store: Store, words: SoughtWord[], filter: RecallFilter): ResultRow[] {
  if (!store.hasFts5) return [];
  const { project = null, since = 0, tools = [], scope } = filter;
  const exact = words.map(({ term }) => phrase(term)).join(" AND ");
  const loose = words.map(looseQuery);
  const tags = (scope ? [scope] : tools).map(tagOf).map(phrase);
  const matches = [...new Set([exact, loose.join(" AND "), ...loose])].map((match) =>
    tags.length > 0 ? `${match} AND ${anyOf(tags)}` : match,
  );
  const rows = store.useIfExists((db) => {
    const candidates = db.prepare(CANDIDATES);
    const find = (match: string, lastId = Number.MAX_SAFE_INTEGER) => candidates.all({ match, lastId, project, since });
    if (!project) return matches.flatMap((match) => find(match));
    // The results from before there were projects have no tag to ask for, but they are the oldest rows.
    const { lastId } = db.prepare("SELECT max(id) AS lastId FROM results WHERE project IS NULL").get() ?? {};
    return matches.flatMap((match) => [
      ...find(`${match} AND ${phrase(projectTag(project))}`),
      ...(lastId ? find(match, Number(lastId)) : []),
    ]);
  });
  return (rows ?? []).map((columns) => ({
    ...rowOf(columns),
    terms: { asked: String(columns.asked), answered: String(columns.answered), tags: "" },
  }));
}
