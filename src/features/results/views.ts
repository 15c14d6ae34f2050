import { contentsOf, sourceNamed } from "../../archive/contents.ts";
import type { Report } from "../../archive/report.ts";
import { ANSWER_ID, attachmentList, type StoredResult } from "../../archive/results.ts";
import { AUTHOR_LABELS } from "../../citations/authors.ts";
import { decompressed, lengthOf, openingOf } from "../../core/long-text.ts";
import { formatCount } from "../../core/numbers.ts";
import { clip, oneLine, paragraphs } from "../../core/text.ts";
import { messagesOf } from "../../core/warning.ts";
import { fetchNotes, headingOf } from "./labels.ts";
import { pageOf, type Range, refusePastEnd } from "./paging.ts";

const SUMMARY_CHARS = 1500;

export type View = Pick<Report<{ nextCursor?: string }>, "text" | "data">;

export function overview(result: StoredResult, { start, size }: Range): View {
  const { answer, sources: all } = contentsOf(result);
  refusePastEnd(start, all.length);
  const summary = start === 0 ? clip(answer, SUMMARY_CHARS) : "";
  const sources = all.slice(start, start + size).map(({ body, ...source }) => ({
    ...source,
    snippet: clip(oneLine(openingOf(body)), 200),
    characters: lengthOf(body),
  }));
  const entries = sources.map(({ id, title, url, snippet, characters, ...source }) => {
    const opening = `- ${id} ${clip(title, 200)}: ${clip(url, 500)} (${formatCount(characters)} characters)`;
    const excerpt = snippet ? [`${AUTHOR_LABELS[source.author]}: ${snippet}`] : [];
    return [opening, ...fetchNotes({ url, ...source }), ...excerpt].join("\n  ");
  });
  const ids = all.length > 0 ? `"${ANSWER_ID}", or one such as "${all[0]?.id}"` : `"${ANSWER_ID}"`;
  const text = paragraphs(
    headingOf(result),
    clip(messagesOf(result).join("\n"), SUMMARY_CHARS),
    summary,
    attachmentList(result),
    entries.length > 0 &&
      [`Sources ${start + 1} to ${start + entries.length} of ${all.length}:`, ...entries].join("\n"),
    `For a whole text, use view "source" with sourceId ${ids}. A query finds text. View "raw" has the JSON.`,
  );
  const nextCursor = start + size < all.length ? String(start + size) : undefined;
  const data = { summary, sources, totalSources: all.length, nextCursor };
  return { text, data };
}

/** Every page of a source says who wrote it, since a caller can start at any of them. */
export function sourceView(result: StoredResult, sourceId: string, range: Range): View {
  const { answer, sources } = contentsOf(result);
  if (sourceId === ANSWER_ID) {
    const data = pageOf(answer, range);
    return { text: paragraphs(headingOf(result), data.text), data };
  }
  const source = sourceNamed(sources, sourceId);
  const { id, url, body, author, fetchError, checks } = source;
  const data = { ...pageOf(decompressed(body), range), author, fetchError, checks };
  const notes = range.start === 0 ? fetchNotes(source) : [];
  const about = [headingOf(result), `Source ${id}: ${clip(url, 500)}`, ...notes].join("\n");
  return { text: paragraphs(about, body ? `${AUTHOR_LABELS[author]}:` : "No text is stored for it.", data.text), data };
}

export function rawView(result: StoredResult, range: Range): View {
  const data = pageOf(JSON.stringify(result.data, null, 2), range);
  return { text: data.text, data };
}
