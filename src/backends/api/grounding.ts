import type { Grounding } from "../../core/events.ts";

interface Segment {
  partIndex?: number;
  /** In UTF-8 bytes, within the part. */
  endIndex?: number;
  text?: string;
}

export interface GroundingMetadata {
  webSearchQueries?: string[];
  groundingChunks?: { web?: { uri?: string; title?: string } }[];
  groundingSupports?: { segment?: Segment; groundingChunkIndices?: number[] }[];
}

/** Each event of a stream holds only what is new, and its indices run across them all. */
export const extended = (soFar: GroundingMetadata, more: GroundingMetadata = {}): GroundingMetadata => ({
  webSearchQueries: [...new Set([soFar, more].flatMap((part) => part.webSearchQueries ?? []))].filter((query) =>
    query.trim(),
  ),
  groundingChunks: (soFar.groundingChunks ?? []).concat(more.groundingChunks ?? []),
  groundingSupports: (soFar.groundingSupports ?? []).concat(more.groundingSupports ?? []),
});

/** Google's grounding data for the answer made of `parts`, or `undefined` if it shows no search. */
export function groundingOf(parts: string[], metadata: GroundingMetadata): Grounding | undefined {
  const { webSearchQueries: queries = [], groundingChunks = [], groundingSupports = [] } = metadata;
  const sources: Grounding["sources"] = [];
  const positions = groundingChunks.map(({ web }) =>
    web?.uri ? sources.push({ url: web.uri, title: web.title ?? "" }) - 1 : undefined,
  );
  if (queries.length === 0 && sources.length === 0) return undefined;

  const endOf = claimEnds(parts);
  const supports = groundingSupports.flatMap(({ segment = {}, groundingChunkIndices = [] }) => {
    const end = endOf(segment);
    const cited = groundingChunkIndices.flatMap((index) => positions[index] ?? []);
    return end !== undefined && cited.length > 0 ? { end, sources: cited, words: segment.text } : [];
  });
  return { text: parts.join(""), queries, sources, supports };
}

/** Returns a function that says where a claim ends in the joined text. Where words and offsets disagree, words win. */
function claimEnds(parts: string[]): (segment: Segment) => number | undefined {
  const text = parts.join("");
  const inWhole = indexesByByte(text);
  let length = 0;
  const indexed = parts.map((part) => {
    length += part.length;
    return { start: length - part.length, indexes: indexesByByte(part) };
  });
  return ({ partIndex = 0, endIndex = 0, text: claim }) => {
    const part = indexed[partIndex];
    const inPart = part?.indexes[endIndex];
    const stated = part && inPart ? part.start + inPart : undefined;
    if (!claim) return stated;
    // In a stream, the offsets may count from the start of the whole answer.
    const exact = [stated, inWhole[endIndex]].find((end) => end !== undefined && text.endsWith(claim, end));
    if (exact !== undefined) return exact;
    const found = text.indexOf(claim);
    return found >= 0 ? found + claim.length : stated;
  };
}

/** For each count of UTF-8 bytes, the string index after them. A count inside a character gives that character's end. */
function indexesByByte(text: string): Uint32Array {
  const bytes = Buffer.from(text);
  const indexes = new Uint32Array(bytes.length + 1);
  let index = 0;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at] ?? 0;
    const startsCharacter = (byte & 0xc0) !== 0x80;
    // A character of four bytes is a surrogate pair.
    if (startsCharacter) index += byte >= 0xf0 ? 2 : 1;
    indexes[at + 1] = index;
  }
  return indexes;
}
