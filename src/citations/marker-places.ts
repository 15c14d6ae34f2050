// Decides where a citation marker may go, so that it never changes code, a link or the structure of the Markdown.
import { type Block, blocksOf, CODE_SPAN, LINE_PREFIX, linesOf, matchesIn, type Span } from "../core/markdown.ts";

const LINK = String.raw`!?\[(?:[^[\]]|\[[^[\]]*\])*\](?:\((?:[^()]|\([^()]*\))*\)|\[[^[\]]*\])`;
const AUTOLINK = String.raw`<[a-z]+:[^\s<>]*>`;
const BARE_ADDRESS = String.raw`(?:https?://|www\.)[^\s。，、）」]+`;
const INLINE = new RegExp([CODE_SPAN.source, LINK, AUTOLINK, BARE_ADDRESS].join("|"), "gis");
/** A rule, a heading's underline, a table's delimiter row, or a link definition. */
const SYNTAX_LINE = /^(?:[-=*_|:\s]*$|\[[^\]]+\]:\s)/;

export interface MarkerPlace {
  /** The offset for the marker. It is 0 only when the text has no prose at all. */
  at: number;
  /** The code block in which the claim ends, if it does. */
  code?: Span;
}

/**
 * Returns a function that places the marker for a claim that ends at an offset. From inside a code span or a link, the
 * marker moves to its end. From a code block or a bare address, it moves back to the last word before it.
 */
export function markerPlaces(text: string): (claimEnd: number) => MarkerPlace {
  const blocks = blocksOf(text);
  const isAllowed = new Uint8Array(text.length + 1);
  const spanEnds = new Uint32Array(text.length + 1);
  const blockIndexes = new Uint32Array(text.length + 1);
  for (const [index, block] of blocks.entries()) {
    blockIndexes.fill(index, block.start + 1, block.end + 1);
    if (block.kind === "code") continue;
    for (const { start, end } of wordsOfLines(text, block)) isAllowed.fill(1, start + 1, end + 1);
    for (const { start, end } of matchesIn(text, block, INLINE)) {
      // Whatever touches the end of a bare address becomes part of it.
      const isBare = /[hw]/i.test(text.charAt(start));
      isAllowed.fill(0, start + 1, isBare ? end + 1 : end);
      spanEnds.fill(end, start + 1, end);
    }
  }
  const lastWordEnds = new Uint32Array(text.length + 1);
  for (const { index, 0: word } of text.matchAll(/\S+/g)) {
    if (isAllowed[index + word.length]) lastWordEnds[index + word.length] = index + word.length;
  }
  const firstWordEnd = lastWordEnds.find(Boolean) ?? 0;
  for (let at = 1; at <= text.length; at++) lastWordEnds[at] ||= lastWordEnds[at - 1] ?? 0;
  const firstLineEnd = firstWordEnd && lastWordEnds[`${text}\n`.indexOf("\n", firstWordEnd)];

  return (claimEnd) => {
    const end = spanEnds[claimEnd] || claimEnd;
    // Before a parenthesis, a marker would read as the text of a link.
    if (isAllowed[end] && text[end] !== "(") return { at: end };
    const block = blocks[blockIndexes[end] ?? 0];
    return { at: lastWordEnds[end] || firstLineEnd || 0, code: block?.kind === "code" ? block : undefined };
  };
}

/** Each line of a block, without its bullet, its heading marks or a table row's outer bars. */
function* wordsOfLines(text: string, block: Block): Generator<Span> {
  for (const { line, start } of linesOf(text.slice(block.start, block.end), block.start)) {
    const content = line.replace(LINE_PREFIX, "");
    if (SYNTAX_LINE.test(content)) continue;
    const words = content.replace(/^(?:#+\s|\|)/, "").trimStart();
    const from = start + line.length - words.length;
    yield { start: from, end: from + words.trimEnd().replace(/\|$/, "").trimEnd().length };
  }
}
