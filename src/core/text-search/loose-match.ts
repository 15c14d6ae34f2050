// Matching for a person or a model who is looking for something and half remembers the words.
import { keywordsOf } from "./terms.ts";

const CAMEL_CASE_BREAK = /(?<=\p{Ll})(?=\p{Lu})/gu;
const HIRAGANA = /\p{sc=Hiragana}/u;
/** A shorter stem, such as "java", begins too many unrelated words. */
const PREFIX_CHARS = 5;
const MIN_STEM_CHARS = 3;
const ENDINGS = ["ing", "ie", "ed", "y", "e"];
/** What a related word scores, where the word itself scores 1. */
const RELATED_SCORE = 0.9;

/** A word of a query. One such as `refreshToken` also has its parts. */
export interface SoughtWord {
  term: string;
  parts: string[];
}

const splitCamelCase = (text: string): string => text.replace(CAMEL_CASE_BREAK, " ");

/** The terms to find `text` by, which include both `refreshToken` and its parts. */
export const findableTerms = (text: string): string[] => [
  ...new Set([...keywordsOf(text), ...keywordsOf(splitCamelCase(text))]),
];

export function soughtWords(query: string): SoughtWord[] {
  const compounds = (query.match(/[\p{L}\p{N}]+/gu) ?? []).filter((word) => splitCamelCase(word) !== word);
  const parts = new Map(compounds.map((word) => [keywordsOf(word).join(" "), keywordsOf(splitCamelCase(word))]));
  const terms = keywordsOf(query);
  // Japanese writes its grammar in hiragana, and that is what changes when a question is reworded.
  const meaningful = terms.filter((term) => !HIRAGANA.test(term));
  return (meaningful.length > 0 ? meaningful : terms).map((term) => ({ term, parts: parts.get(term) ?? [] }));
}

/** An English word without its ending. A term has already lost its plural s. */
function stemOf(term: string): string | undefined {
  if (!/^[a-z]+$/.test(term)) return undefined;
  const ending = ENDINGS.find((each) => term.endsWith(each) && term.length - each.length >= MIN_STEM_CHARS);
  return ending ? term.slice(0, -ending.length) : term;
}

/** How to look a term's relatives up in an index: by what they begin with or, for a short stem, by every form. */
export function relativesOf(term: string): { prefix?: string; forms: string[] } {
  const stem = stemOf(term);
  if (!stem) return { forms: [term] };
  if (stem.length >= PREFIX_CHARS) return { prefix: stem.slice(0, PREFIX_CHARS), forms: [] };
  return { forms: [stem, ...ENDINGS.map((ending) => stem + ending)] };
}

function areRelated(stem: string, term: string): boolean {
  const other = term[0] === stem[0] && stemOf(term);
  if (!other) return false;
  const [shorter, longer] = stem.length < other.length ? [stem, other] : [other, stem];
  return shorter === longer || (shorter.length >= PREFIX_CHARS && longer.startsWith(shorter));
}

function termScore(term: string, terms: string[]): number {
  if (terms.includes(term)) return 1;
  const stem = stemOf(term);
  return stem && terms.some((other) => areRelated(stem, other)) ? RELATED_SCORE : 0;
}

/** How well `terms` hold the word, from 0 to 1. */
export function wordScore({ term, parts }: SoughtWord, terms: string[]): number {
  const ofParts = parts.reduce((sum, part) => sum + termScore(part, terms) / parts.length, 0);
  return Math.max(termScore(term, terms), RELATED_SCORE * ofParts);
}
