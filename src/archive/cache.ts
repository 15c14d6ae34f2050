// Finds an earlier result that may answer a request.
import { formatDuration } from "../core/text.ts";
import { WEEK_MS } from "../core/time.ts";
import { notesOf } from "../core/warning.ts";
import { recall } from "./recall.ts";
import type { Report } from "./report.ts";
import { openResult, type Reader } from "./results.ts";
import { newestRows, visibilityFrom } from "./rows.ts";
import { freshForMs, type Recency, similarityOf } from "./same-question.ts";

export function findCached(reader: Reader, cacheKey: string, maxAgeMs: number): Report | undefined {
  const { runtime, cwd } = reader;
  const [row] = newestRows(runtime.store, visibilityFrom(runtime, cwd), 1, cacheKey);
  const ageMs = Date.now() - Number(row?.savedAt);
  const report = row && ageMs < maxAgeMs ? openResult(reader, row.responseId) : undefined;
  return report && { ...report, reused: { source: "cache", ageMs } };
}

/** The answer to another wording of the question, among the results of one `scope`. */
export function findRecalled(reader: Reader, scope: string, subject: string, recency?: Recency): Report | undefined {
  const { runtime, cwd } = reader;
  // Any one word can change the answer, so only the user can accept a question that differs in one.
  const { recallThreshold = 1, recallMaxAgeMs = WEEK_MS } = runtime.settings.current;
  const since = Date.now() - Math.min(recallMaxAgeMs, freshForMs(subject, recency));
  const [hit] = recall(runtime.store, subject, { ...visibilityFrom(runtime, cwd), since, scope })
    .map((row) => ({ ...row, similarity: similarityOf(subject, row.subject) }))
    // The end of a long question is not stored, and may be where the two differ.
    .filter((row) => row.similarity > 0 && row.similarity >= recallThreshold && !row.subject.endsWith("…"))
    .sort((a, b) => b.similarity - a.similarity || b.savedAt - a.savedAt);
  const report = hit && openResult(reader, hit.responseId);
  if (!report) return undefined;
  const ageMs = Date.now() - hit.savedAt;
  const { similarity } = hit;
  const note = `Recalled from ${formatDuration(ageMs)} ago, for "${hit.subject}" (similarity ${similarity.toFixed(2)}).`;
  const notes = [...notesOf("reuse", note), ...(report.notes ?? [])];
  return { ...report, notes, reused: { source: "recall", ageMs, similarity } };
}
