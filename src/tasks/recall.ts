import type { Store } from "../system/store.ts";
import { keywordsOf } from "./terms.ts";

/** Only this many of the newest results are read for each term, so that a large store answers as fast as a small. */
const CANDIDATES_PER_TERM = 100;
const MAX_TERMS = 32;
/** What a term is worth when only the answer has it. */
const ANSWER_WEIGHT = 0.7;

export interface RecallFilter {
  since?: number;
  tools?: string[];
  scope?: string;
}

export interface Recalled {
  responseId: string;
  tool: string;
  subject: string;
  savedAt: number;
  /** How much of the query the result covers, from 0 to 1. */
  coverage: number;
  /** How alike the query and the result's own question are, from 0 to 1. */
  likeness: number;
}

const CANDIDATES = `
  SELECT response_id, tool, subject, saved_at, asked, answered
  FROM recall CROSS JOIN results ON results.id = recall.rowid
  WHERE recall MATCH :match AND saved_at >= :since AND (:scope IS NULL OR scope = :scope)
    AND (:tools IS NULL OR tool IN (SELECT value FROM json_each(:tools)))
  ORDER BY recall.rowid DESC LIMIT ${CANDIDATES_PER_TERM}`;

/** Stored results that share words with the query, best first and then newest first. */
export function recall(store: Store, query: string, { since = 0, tools, scope }: RecallFilter = {}): Recalled[] {
  const keywords = keywordsOf(query);
  if (keywords.length === 0) return [];
  // A term never holds a quote mark, so in quotes it is never FTS5 syntax.
  const phrases = keywords.slice(0, MAX_TERMS).map((term) => `"${term}"`);
  const filter = { since, scope: scope ?? null, tools: tools?.length ? JSON.stringify(tools) : null };
  const rows = store.peek((db) => {
    const candidates = db.prepare(CANDIDATES);
    return [...new Set([phrases.join(" AND "), ...phrases])].flatMap((match) => candidates.all({ match, ...filter }));
  });
  return [...new Map(rows?.map((row) => [row.response_id, row])).values()]
    .map((row) => {
      const asked = new Set(String(row.asked).split(" "));
      const answered = ` ${row.answered} `;
      const shared = keywords.filter((term) => asked.has(term)).length;
      const mentioned = keywords.filter((term) => !asked.has(term) && answered.includes(` ${term} `)).length;
      return {
        responseId: String(row.response_id),
        tool: String(row.tool),
        subject: String(row.subject),
        savedAt: Number(row.saved_at),
        coverage: (shared + ANSWER_WEIGHT * mentioned) / keywords.length,
        likeness: shared / (keywords.length + asked.size - shared),
      };
    })
    .sort((a, b) => b.coverage - a.coverage || b.likeness - a.likeness || b.savedAt - a.savedAt);
}
