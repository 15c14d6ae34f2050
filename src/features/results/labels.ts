// What the views say about a result and its sources, besides their text.

import type { StoredSource } from "../../archive/contents.ts";
import type { StoredResult } from "../../archive/results.ts";
import { clip, oneLine } from "../../core/text.ts";
import { localDate } from "../../core/time.ts";

const MAX_CHECKS_SHOWN = 10;

/** When the result was made, and for which question. */
export function headingOf({ asked, stored }: StoredResult): string {
  const question = asked?.subject ? ` for ${asked.tool}: ${clip(asked.subject, 300)}` : "";
  return `Stored ${localDate(Date.parse(stored.createdAt))}${question}`;
}

/** Lines on what became of the source's page and of the quotations from it. */
export function fetchNotes({
  url,
  author,
  finalUrl,
  fetchError,
  checks,
}: Omit<StoredSource, "id" | "title" | "body">): string[] {
  const notes = checks
    .slice(0, MAX_CHECKS_SHOWN)
    .map(({ check, text }) => `Check: ${check}: ${clip(oneLine(text), 100)}`);
  if (checks.length > MAX_CHECKS_SHOWN) notes.push(`View "raw" has all ${checks.length} checks.`);
  if (fetchError) return [fetchError, ...notes];
  if (author === "gemini") return ["The page was not fetched.", ...notes];
  return finalUrl && finalUrl !== url ? [`Read at ${clip(finalUrl, 500)}`, ...notes] : notes;
}
