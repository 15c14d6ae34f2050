import type { Grounding } from "../core/events.ts";
import type { Span } from "../core/markdown.ts";
import { printable } from "../core/text.ts";
import { markerPlaces } from "./marker-places.ts";
import { sentenceEnd, sentenceStart } from "./sentences.ts";

/** A claim in an answer, and one source behind it. */
export interface Citation {
  source: number;
  text: string;
  /** Where the claim lies in the marked answer, in UTF-8 bytes. */
  startByte: number;
  endByte: number;
}

export interface CitedText {
  text: string;
  citations: Citation[];
}

/** Only this many characters on each side of an offset are segmented: enough for any real grapheme, and fast. */
const GRAPHEME_WINDOW = 64;
const graphemes = new Intl.Segmenter();

type Support = Grounding["supports"][number];

/** Moves an offset back over white space, and forward out of a character that it would split. */
function claimEnd(text: string, offset: number): number {
  const end = text.slice(0, offset).trimEnd().length;
  // Segmenting is slow, and ASCII characters never combine.
  if (end === 0 || /^\p{ASCII}+$/u.test(text.slice(end - 1, end + 1))) return end;
  const from = Math.max(0, end - GRAPHEME_WINDOW);
  const last = graphemes.segment(text.slice(from, end + GRAPHEME_WINDOW)).containing(end - 1 - from);
  return last ? from + last.index + last.segment.length : end;
}

/** The text without control characters, and its supports in order, with offsets into that text. */
function cleaned({ text, supports }: Grounding): { text: string; supports: Support[] } {
  const inOrder = supports
    .filter(({ end }) => end > 0 && end <= text.length)
    .map((support) => {
      const end = sentenceEnd(text, support.end);
      const words = support.words && support.words + text.slice(support.end, end).trimEnd();
      return { ...support, words, end: claimEnd(text, end) };
    })
    .sort((a, b) => a.end - b.end);
  let clean = "";
  let position = 0;
  for (const support of inOrder) {
    clean += printable(text.slice(position, support.end));
    position = support.end;
    support.end = clean.length;
  }
  clean = (clean + printable(text.slice(position))).trimEnd();
  for (const support of inOrder) support.end = clean.slice(0, support.end).trimEnd().length;
  return { text: clean, supports: inOrder.filter(({ end }) => end > 0) };
}

/** Unless Google gives the claim's words, it is taken to start at the previous marker or the start of the line. */
function claimBefore(text: string, { start: previous, end }: Span, supports: Support[]): Span {
  const lineStart = previous + text.slice(previous, end).lastIndexOf("\n") + 1;
  const namedStarts = supports.flatMap((support) => {
    const words = support.words?.trim();
    return words && text.endsWith(words, support.end) ? support.end - words.length : [];
  });
  const named = namedStarts.find((start) => start >= lineStart && start < end);
  const start = named === undefined ? lineStart : sentenceStart(text, named, lineStart);
  // The previous marker can stand before its sentence's full stop.
  const bullet = /^(?:[.!?](?=\s))?\s*(?:[-*•]\s+|\d+\.\s+)?/.exec(text.slice(start, end))?.[0] ?? "";
  return { start: start + bullet.length, end };
}

/** Puts `[n]` after each supported claim. `numbers` gives each source's number, or nothing for one left out. */
export function cite(grounding: Grounding, numbers: (number | undefined)[]): CitedText {
  const { text, supports } = cleaned(grounding);
  const placeOf = markerPlaces(text);
  const placed = supports.map((support) => ({ ...support, ...placeOf(support.end) }));
  const numbersOf = (group: Support[]): number[] =>
    [...new Set(group.flatMap(({ sources }) => sources).flatMap((index) => numbers[index] ?? []))].sort(
      (a, b) => a - b,
    );

  const markers = new Map<number, string>();
  const claims: (Span & { source: number })[] = [];
  let marked = "";
  let previous = 0;
  for (const [at, group] of [...Map.groupBy(placed, ({ at }) => at)].sort(([a], [b]) => a - b)) {
    const marker = numbersOf(group)
      .map((source) => `[${source}]`)
      .join("");
    // A text that is all code has its markers in a paragraph above it.
    markers.set(at, marker && at === 0 ? `${marker}\n\n` : marker);
    marked += text.slice(previous, at) + markers.get(at);
    for (const [code, backing] of Map.groupBy(group, ({ code }) => code)) {
      const whole = at === 0 ? { start: 0, end: text.length } : undefined;
      const { start, end } = code ?? whole ?? claimBefore(text, { start: previous, end: at }, backing);
      for (const source of numbersOf(backing)) claims.push({ source, start, end });
    }
    previous = at;
  }
  const byteAt = byteOffsets(text, markers, claims);
  const citations = claims.map(({ source, start, end }): Citation => {
    const [claim, startByte] = [text.slice(start, end), byteAt.get(start) ?? 0];
    return { source, text: claim, startByte, endByte: startByte + Buffer.byteLength(claim) };
  });
  return { text: marked + text.slice(previous), citations };
}

/** For the start of each claim, its offset in UTF-8 bytes once the markers are in the text. */
function byteOffsets(text: string, markers: Map<number, string>, claims: Span[]): Map<number, number> {
  const offsets = new Map<number, number>();
  let position = 0;
  let bytes = 0;
  for (const next of new Set(Uint32Array.from([...markers.keys(), ...claims.map(({ start }) => start)]).sort())) {
    bytes += Buffer.byteLength(text.slice(position, next)) + (markers.get(next)?.length ?? 0);
    offsets.set(next, bytes);
    position = next;
  }
  return offsets;
}

/** Joins texts as paragraphs, keeping each citation's offsets true. */
export function joinCited(parts: CitedText[]): CitedText {
  const joined: CitedText = { text: "", citations: [] };
  for (const { text, citations } of parts.filter((part) => part.text.trim())) {
    if (joined.text) joined.text += "\n\n";
    const shift = Buffer.byteLength(joined.text);
    for (const citation of citations) {
      joined.citations.push({ ...citation, startByte: citation.startByte + shift, endByte: citation.endByte + shift });
    }
    joined.text += text;
  }
  return joined;
}

export const uncited = (text: string): CitedText => ({ text: printable(text).trim(), citations: [] });
