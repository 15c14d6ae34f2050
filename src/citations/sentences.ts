// Google cuts its segments at any full stop, even the one in "4.0.6". These widen a segment to its sentence.

/** A full stop ends a sentence only before a space, and not before a small letter, as in "e.g. this". */
const SENTENCE_END = /[.!?](?=["”')\]*_]*(?:\s+[^\s\p{Ll}]|\s*$))|[。！？\n]/gu;
/** Looking no further keeps the time in step with the number of segments. */
const REACH = 400;

/** Where the sentence that holds `offset` starts, but no earlier than `floor`. */
export function sentenceStart(text: string, offset: number, floor: number): number {
  const from = Math.max(floor, offset - REACH);
  const ends = [...text.slice(from, offset + 1).matchAll(SENTENCE_END)].map(({ index }) => from + index + 1);
  const last = ends.findLast((end) => end <= offset);
  if (last === undefined) return from === floor ? floor : offset;
  return last + (/^["”')\]*_]*\s+/.exec(text.slice(last, offset))?.[0].length ?? 0);
}

/** Moves an end that is at a full stop inside a word or a number to the end of its sentence. */
export function sentenceEnd(text: string, offset: number): number {
  if (!/\w\.\w/.test(text.slice(Math.max(0, offset - 2), offset + 2))) return offset;
  const rest = text.slice(offset, offset + REACH);
  const end = rest.search(SENTENCE_END);
  if (end >= 0) return offset + end + 1;
  return rest.length < REACH ? text.length : offset;
}
