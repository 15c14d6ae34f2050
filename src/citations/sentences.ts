// Google cuts its segments at any full stop, even the one in "4.0.6". These widen a segment to its sentence.

/** Such as "U.S.", "Dr." and "Jan.". */
const ABBREVIATION = /\b(?:[A-Z]\.[A-Z]|[DM]r|Mr?s|St|vs|approx|e\.g|i\.e|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)\./.source;
/** A full stop ends a sentence only before a space, and not before a small letter, as in "etc. and". */
const SENTENCE_END = new RegExp(
  String.raw`[.!?](?<!${ABBREVIATION})(?=["”')\]*_]*(?:\s+[^\s\p{Ll}]|\s*$))|[。！？।\n]`,
  "gu",
);
const STOP_IN_A_WORD = /[\w\s\p{Ll}]\.[\w\p{Ll}]/u;
const ENDS_IN_ABBREVIATION = new RegExp(`${ABBREVIATION}$`);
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
  const isInWord = STOP_IN_A_WORD.test(text.slice(Math.max(0, offset - 2), offset + 2));
  if (!isInWord && !ENDS_IN_ABBREVIATION.test(text.slice(Math.max(0, offset - 8), offset))) return offset;
  const rest = text.slice(offset, offset + REACH);
  const end = rest.search(SENTENCE_END);
  if (end >= 0) return offset + end + 1;
  return rest.length < REACH ? text.length : offset;
}
