const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}ー`;
const WORDS = new RegExp(String.raw`([${UNSPACED}]+)|[[\p{L}\p{N}\p{M}]--[${UNSPACED}]]+(?:\+\+|#(?!\w))?`, "gv");
const NUMBER = String.raw`(?:(?<![\p{L}\p{N}.])-?\.?)?\d+(?:[.,]\d+)*`;
const SIGN = String.raw`[<>≤≥%\p{Sc}]|\+\+|(?<=\p{L})#`;
const TOKENS = new RegExp(String.raw`${NUMBER}|${SIGN}|[${UNSPACED}]|[[\p{L}\p{M}]--[${UNSPACED}]]+|\p{N}`, "gv");
const FILLERS = new Set("a about an and are at by do for in is it of on the to was what with".split(" "));

/** Lowers the case and removes accents. */
const fold = (text: string): string =>
  text
    // Normalising sorts each run of marks in quadratic time. No script needs more than 30 (UAX #15).
    .replace(/(\p{M}{30})\p{M}+/gu, "$1")
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize("NFC")
    .toLowerCase();

/** The words to search by. Scripts that do not space their words give each character and each pair instead. */
export function termsOf(text: string): string[] {
  const terms: string[] = [];
  for (const [word, unspaced] of fold(text).matchAll(WORDS)) {
    if (!unspaced) {
      terms.push(/^[a-z]{2,}[^su]s$/.test(word) ? word.slice(0, -1) : word);
      continue;
    }
    let previous = "";
    for (const character of unspaced) {
      terms.push(character);
      if (previous) terms.push(previous + character);
      previous = character;
    }
  }
  return terms;
}

/** The distinct terms of a question, without filler words unless it has no others. */
export function keywordsOf(question: string): string[] {
  const terms = [...new Set(termsOf(question))];
  const meaningful = terms.filter((term) => !FILLERS.has(term));
  return meaningful.length > 0 ? meaningful : terms;
}

/** Whole words, numbers and signs, so that a quotation still matches when spacing, quote marks or Markdown differ. */
export const tokensOf = (text: string): string[] =>
  fold(text)
    .replace(/['’*\p{Cf}]/gu, "")
    .replaceAll("−", "-")
    .match(TOKENS) ?? [];
