import { clip, oneLine } from "../text.ts";
import { keywordsOf, termsOf } from "./terms.ts";

const SATURATION = 1.2;
const LENGTH_WEIGHT = 0.75;
const PASSAGE_CHARS = 400;

/** The items that share a term with the query, best first by BM25. */
export function rank<Item>(query: string, items: Item[], textOf: (item: Item) => string): Item[] {
  const keywords = new Set(keywordsOf(query));
  const documentCounts = new Map<string, number>();
  const entries = items.map((item) => {
    const terms = termsOf(textOf(item));
    const counts = new Map<string, number>();
    for (const term of terms) if (keywords.has(term)) counts.set(term, (counts.get(term) ?? 0) + 1);
    for (const term of counts.keys()) documentCounts.set(term, (documentCounts.get(term) ?? 0) + 1);
    return { item, counts, length: terms.length, score: 0 };
  });
  const meanLength = entries.reduce((sum, { length }) => sum + length, 0) / entries.length;
  for (const entry of entries) {
    const damping = SATURATION * (1 - LENGTH_WEIGHT + (LENGTH_WEIGHT * entry.length) / meanLength);
    for (const [term, count] of entry.counts) {
      const rarity = Math.log((items.length + 1) / ((documentCounts.get(term) ?? 0) + 0.5));
      entry.score += (rarity * count) / (count + damping);
    }
  }
  return entries
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ item }) => item);
}

/** The sentence of `text` that best answers the query, or else its first. */
export function bestPassage(query: string, text: string): string {
  const sentences = text.split(/(?<=[.!?])\s+|(?<=[。！？])|\n/).filter((sentence) => sentence.trim());
  return clip(oneLine(rank(query, sentences, String)[0] ?? sentences[0] ?? ""), PASSAGE_CHARS);
}
