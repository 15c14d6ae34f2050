// Finds text in a stored result, so that a caller need not page through a long source to reach one passage.

import { setImmediate as nextTurn } from "node:timers/promises";
import { contentsOf, type StoredSource, sourceNamed } from "../../archive/contents.ts";
import { ANSWER_ID, type StoredResult } from "../../archive/results.ts";
import { AUTHOR_LABELS } from "../../citations/authors.ts";
import { decompressed } from "../../core/long-text.ts";
import { clip, oneLine } from "../../core/text.ts";
import { headingOf } from "./labels.ts";
import { type Range, refusePastEnd } from "./paging.ts";
import type { View } from "./views.ts";

const CONTEXT_CHARS = 150;
/** A match further off than this is better reached by a longer query. */
const MAX_MATCHES = 1000;

type Searched = Pick<StoredSource, "id" | "body"> & Partial<Pick<StoredSource, "author">>;

/** The query as it is written, in any letter case, with any spacing, apostrophes or emphasis between its words. */
function patternOf(query: string): RegExp {
  const characterPattern = (character: string): string => {
    if (character === " ") return "[\\s*_`~]{1,20}";
    if (/['’]/.test(character)) return "['’]";
    // Markdown escapes some signs with a backslash.
    return /[\\^$.*+?()[\]{}|/_<>`~#!]/.test(character)
      ? `\\\\?\\u{${character.charCodeAt(0).toString(16)}}`
      : character;
  };
  return new RegExp([...oneLine(query).normalize()].map(characterPattern).join(""), "giu");
}

function textsToSearch(result: StoredResult, sourceId: string | undefined): Searched[] {
  const { answer, sources } = contentsOf(result);
  const own = { id: ANSWER_ID, body: answer };
  if (sourceId) return [sourceId === ANSWER_ID ? own : sourceNamed(sources, sourceId)];
  // Such a result's own text only repeats its sources.
  const isListing = sources.length > 0 && (!result.origin || result.isPlainText);
  return isListing ? sources : [...sources, own];
}

export async function matchesView(
  result: StoredResult,
  query: string,
  sourceId: string | undefined,
  { start, size }: Range,
): Promise<View> {
  const pattern = patternOf(query);
  const all = [];
  for (const { id, body: stored, author } of textsToSearch(result, sourceId)) {
    const body = decompressed(stored);
    for (const { index, 0: found } of body.matchAll(pattern)) {
      if (all.length === MAX_MATCHES) break;
      const from = Math.max(0, index - CONTEXT_CHARS);
      const text = oneLine(body.slice(from, index + found.length + CONTEXT_CHARS)).toWellFormed();
      all.push({ sourceId: id, author, cursor: String(from), text });
    }
    await nextTurn();
  }
  refusePastEnd(start, all.length);
  const matches = all.slice(start, start + size);
  const lines = matches.map(
    ({ sourceId, author, cursor, text }) =>
      `- ${sourceId}, cursor ${cursor}. ${author ? AUTHOR_LABELS[author] : "The result's own text"}: ${text}`,
  );
  const total = all.length === MAX_MATCHES ? `${MAX_MATCHES} or more` : all.length;
  const summary =
    all.length > 0
      ? `Matches ${start + 1} to ${start + matches.length} of ${total}. To read on, give sourceId and cursor with no query.`
      : `"${clip(oneLine(query), 100)}" is not in the stored text. The words must come together, in that order.`;
  const nextCursor = start + size < all.length ? String(start + size) : undefined;
  const data = { matches, totalMatches: all.length, nextCursor };
  return { text: [headingOf(result), "", summary, ...lines].join("\n"), data };
}
