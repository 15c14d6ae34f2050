import { ArgumentError } from "../../core/arguments.ts";
import { clamp } from "../../core/numbers.ts";
import type { Arguments } from "./schema.ts";

/** Counted in sources for the overview, in matches for a search, and in characters for the other views. */
const PAGE_SIZES = {
  overview: { standard: 5, max: 20 },
  matches: { standard: 10, max: 30 },
  source: { standard: 2000, max: 40_000 },
  raw: { standard: 4000, max: 8000 },
};

export interface Range {
  start: number;
  size: number;
}

export function rangeOf({ cursor, limit }: Arguments, view: keyof typeof PAGE_SIZES): Range {
  const { standard, max } = PAGE_SIZES[view];
  if (cursor && !/^\d+$/.test(cursor)) {
    throw new ArgumentError("cursor", "must be the one that the previous page gave", { cursor: "2000" });
  }
  if (limit !== undefined && limit < 1) throw new ArgumentError("limit", "must be at least 1", { limit: standard });
  return { start: Number(cursor ?? 0), size: clamp(1, max, limit ?? standard) };
}

export function refusePastEnd(start: number, end: number): void {
  if (start === 0 || start < end) return;
  throw new ArgumentError("cursor", `is past the end, which is at ${end}`, { cursor: "0" });
}

/** A part of a text that splits no character. */
export function pageOf(whole: string, { start, size }: Range) {
  refusePastEnd(start, whole.length);
  const splitsPair = (whole.codePointAt(start + size - 1) ?? 0) > 0xffff;
  const end = start + size + (splitsPair ? (size > 1 ? -1 : 1) : 0);
  const nextCursor = end < whole.length ? String(end) : undefined;
  return { text: whole.slice(start, end), totalCharacters: whole.length, nextCursor };
}
