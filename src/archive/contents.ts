// Reads a stored result's answer and sources.

import type { Author } from "../citations/authors.ts";
import { isRecord } from "../core/json.ts";
import type { LongText } from "../core/long-text.ts";
import { clip, oneLine } from "../core/text.ts";
import { ToolError } from "../core/tool-error.ts";
import type { Report } from "./report.ts";
import { ANSWER_ID } from "./results.ts";

type Fields = Record<string, unknown>;

export interface StoredSource {
  id: string;
  title: string;
  url: string;
  /** The fullest text that is stored for the source. */
  body: LongText;
  /** Who wrote `body`. It is `unknown` in a file that does not say. */
  author: Author | "unknown";
  finalUrl?: string;
  fetchError?: string;
  /** The claims that cite it, if they were checked against its page. */
  checks: { check: string; text: string }[];
}

const firstText = (...values: unknown[]): string =>
  values.find((value): value is string => typeof value === "string" && value !== "") ?? "";

export function contentsOf({ data, text, pages }: Report): { answer: string; sources: StoredSource[] } {
  const value = data as Fields;
  const listed = [value.sources ?? value.results, value.moreSources].flat().filter(isRecord);
  const checked = [value.citations]
    .flat()
    .filter(isRecord)
    .filter(({ check }) => check);
  const checksBySource = Map.groupBy(checked, ({ sourceId }) => sourceId);
  const sources = listed.map((source, index): StoredSource => {
    const id = firstText(source.id, `s${index + 1}`);
    const whole = pages?.[id] || firstText(source.text);
    return {
      id,
      title: oneLine(firstText(source.title)),
      url: oneLine(firstText(source.url)),
      body: whole || firstText(source.snippet),
      author: authorOf(source, value, whole !== ""),
      finalUrl: firstText(source.finalUrl) || undefined,
      fetchError: firstText(source.fetchError) || undefined,
      checks: (checksBySource.get(id) ?? []).map(({ check, text }) => ({
        check: String(check),
        text: firstText(text),
      })),
    };
  });
  return { answer: text, sources };
}

/** Works from what every stored version records: whether the page was read, and whether Gemini was asked. */
function authorOf(source: Fields, result: Fields, hasWholeText: boolean): StoredSource["author"] {
  if (hasWholeText && source.hydrated === true) return "page";
  if (source.textAuthor === "url-context") return "url-context";
  if (result.provider === "local" || result.mode === "local") return "caller";
  return hasWholeText ? "unknown" : "gemini";
}

export function sourceNamed(sources: StoredSource[], wanted: string): StoredSource {
  const source = sources.find(({ id }) => id === wanted || id === `s${wanted}`);
  if (source) return source;
  const known = clip([ANSWER_ID, ...sources.map(({ id }) => id)].join(", "), 200);
  const message = `This result has no source "${clip(wanted, 80)}". It has: ${known}.`;
  throw new ToolError("RESULT_SOURCE_NOT_FOUND", "storage", message);
}
