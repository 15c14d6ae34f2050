// Whether an earlier answer may stand in for a new question. It is strict, since asking again is cheap.
import { DAY_MS, HOUR_MS, WEEK_MS } from "../core/time.ts";

/** Not "a", "to", "in" or "was": vitamin A, a flight to Paris and who was president all turn on them. */
const FILLERS = new Set(["the", "of", "is", "are", "what", "what's", "please"]);
const NEGATION = /^(?:no|not|non|never|none|nor|neither|cannot|without|except)$|n't$/;

/** A search for the last day is out of date after an hour, and one for a longer time in proportion. */
const FRESH_FOR_MS = { day: HOUR_MS, week: 7 * HOUR_MS, month: 31 * HOUR_MS, year: WEEK_MS };
const ABOUT_TODAY = /\b(?:now|today|tonight|tomorrow|yesterday|this (?:morning|afternoon|evening))\b/i;
const ABOUT_THESE_DAYS =
  /\b(?:latest|newest|current(?:ly)?|recent(?:ly)?|(?:this|last|next) (?:week|weekend|month))\b/i;

export type Recency = keyof typeof FRESH_FOR_MS;

/** Words stay whole, with their digits, signs and endings: 3.12.3 is not 3.12, nor is https http. */
const wordsOf = (question: string): string[] =>
  question
    .toLowerCase()
    .replaceAll("’", "'")
    .replace(/(?<=[\p{L}\p{N}])[?.,？。](?=\s|$)/gu, "")
    .split(/\s+/)
    .filter((word) => word !== "" && !FILLERS.has(word));

/** A number, a sign or a negation. */
const isDecisive = (word: string): boolean => /[^\p{L}\p{M}']/u.test(word) || NEGATION.test(word);

/**
 * 1 for the same words in the same order, and otherwise the share of words in common. It is 0 if the questions differ
 * in a number, a sign or a negation, or in order, as "Paris to London" and "London to Paris" do.
 */
export function similarityOf(question: string, other: string): number {
  const [ours, theirs] = [wordsOf(question), wordsOf(other)];
  const shared = (words: string[], among: string[]): string[] =>
    words.filter((word) => isDecisive(word) || among.includes(word));
  const common = shared(ours, theirs);
  if (common.length === 0 || common.join(" ") !== shared(theirs, ours).join(" ")) return 0;
  return common.length / (ours.length + theirs.length - common.length);
}

/** How long an answer to the question can be taken as still true. */
export function freshForMs(question: string, recency?: Recency): number {
  // After midnight, "today" is another day.
  const withinToday = Math.min(HOUR_MS, Date.now() - new Date().setHours(0, 0, 0, 0));
  const byWording = ABOUT_TODAY.test(question) ? withinToday : ABOUT_THESE_DAYS.test(question) ? DAY_MS : Infinity;
  return Math.min(byWording, recency ? FRESH_FOR_MS[recency] : Infinity);
}
