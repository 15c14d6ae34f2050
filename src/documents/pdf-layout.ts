// A PDF holds only pieces of text and where to draw them. This puts them into lines, and the lines in reading order.

/** A piece of text as pdf.js gives it, with its own letters already in reading order. */
interface TextItem {
  str: string;
  dir: string;
  transform: number[];
  width: number;
  height: number;
  isMonospace?: boolean;
}

/** Measured along the text's own direction, so that a rotated page is laid out like an upright one. */
interface Box {
  angle: number;
  left: number;
  right: number;
  /** It grows upwards. */
  baseline: number;
  size: number;
}

/** Only text in a monospace font has a `letterWidth`. */
type Line = Box & { text: string; letterWidth?: number };
type Piece = Line & { isRightToLeft: boolean };

// These are in font sizes.
const SAME_LINE = 0.6;
const WORD_GAP = 0.15;
const PARAGRAPH_GAP = 1.7;
const MAX_INDENT = 80;

/**
 * pdf.js 6.5 reverses the two letters of a lam-alef ligature. After the article's alef that is sure to show, since no
 * Arabic word has two alefs in a row.
 */
const SWAPPED_LAM_ALEF = /(\u0627)([\u0622\u0623\u0625\u0627])(\u0644)/g;

export function textOfPage(items: TextItem[]): string {
  const pieces = items.filter(({ str }) => str.trim()).map(pieceOf);
  const lines = inReadingOrder(runsOf(pieces, isOnSameLine).map(lineOf));
  const paragraphs = runsOf(runsOf(lines, isInSameListing).flatMap(indented), isInSameParagraph);
  return paragraphs.map((paragraph) => paragraph.map(({ text }) => text).join("\n")).join("\n\n");
}

/** Joins each word that a hyphen splits over two lines. It keeps the hyphen if it has one elsewhere in the text. */
export function withWordsRejoined(text: string): string {
  const hyphenated = new Set(text.toLowerCase().match(/(?<!\p{L})\p{L}+-\p{L}+/gu));
  return text.replace(/(?<!\p{L})(\p{L}+)-\n(\p{Ll}+)/gu, (_, start: string, end: string) =>
    hyphenated.has(`${start}-${end}`.toLowerCase()) ? `${start}-${end}` : start + end,
  );
}

function pieceOf({ str, dir, transform, width, height, isMonospace }: TextItem): Piece {
  const [a = 1, b = 0, c = 0, d = 1, x = 0, y = 0] = transform;
  const isVertical = dir === "ttb";
  const radians = Math.atan2(b, a) - (isVertical ? Math.PI / 2 : 0);
  const left = x * Math.cos(radians) + y * Math.sin(radians);
  return {
    text: str.replace(SWAPPED_LAM_ALEF, "$1$3$2"),
    isRightToLeft: dir === "rtl",
    // Chinese and Japanese fonts are monospace too, but are not for code.
    letterWidth: isMonospace && /[!-~]/.test(str) ? width / str.length : undefined,
    angle: Math.round(radians * 10),
    left,
    right: left + (isVertical ? height : width),
    baseline: y * Math.cos(radians) - x * Math.sin(radians),
    size: Math.hypot(c, d),
  };
}

/** Splits a list between each two neighbours that do not belong together. */
function runsOf<T>(list: T[], belongTogether: (previous: T, next: T) => boolean): [T, ...T[]][] {
  const runs: [T, ...T[]][] = [];
  for (const next of list) {
    const run = runs.at(-1);
    if (run && belongTogether(run.at(-1) as T, next)) run.push(next);
    else runs.push([next]);
  }
  return runs;
}

const isOnSameLine = (a: Box, b: Box): boolean =>
  a.angle === b.angle && Math.abs(a.baseline - b.baseline) < SAME_LINE * Math.max(a.size, b.size);

const isInSameParagraph = (a: Box, b: Box): boolean =>
  a.angle === b.angle && Math.abs(a.baseline - b.baseline) < PARAGRAPH_GAP * Math.min(a.size, b.size);

const isInSameListing = (a: Line, b: Line): boolean =>
  Boolean(a.letterWidth && b.letterWidth) && a.angle === b.angle && a.baseline > b.baseline;

/** Code's indentation is drawn as a distance from the left. */
function indented(listing: Line[]): Line[] {
  const margin = listing.reduce((least, { left }) => Math.min(least, left), Infinity);
  return listing.map((line) => {
    const spaces = line.letterWidth ? Math.round((line.left - margin) / line.letterWidth) : 0;
    return { ...line, text: " ".repeat(Math.min(spaces, MAX_INDENT)) + line.text };
  });
}

function lineOf(drawn: [Piece, ...Piece[]]): Line {
  const largest = drawn.reduce((a, b) => (b.size > a.size ? b : a));
  const fromLeft = drawn.toSorted((a, b) => a.left - b.left);
  const words = runsOf(inLogicalOrder(fromLeft), isInSameWord);
  return {
    ...largest,
    letterWidth: fromLeft[0]?.letterWidth,
    left: drawn.reduce((least, { left }) => Math.min(least, left), Infinity),
    right: drawn.reduce((most, { right }) => Math.max(most, right), -Infinity),
    text: words.map((pieces) => pieces.map(({ text }) => text).join("")).join(" "),
  };
}

const hasLetters = ({ text }: Piece): boolean => /\p{L}/u.test(text);

function isInSameWord(a: Piece, b: Piece): boolean {
  // Where the direction changes, pdf.js may count the space as part of a piece's width, and so leave no gap.
  const changesDirection = a.isRightToLeft !== b.isRightToLeft && hasLetters(a) && hasLetters(b);
  return !changesDirection && gapBetween(a, b) < WORD_GAP * Math.min(a.size, b.size);
}

const gapBetween = (a: Box, b: Box): number => Math.max(a.left, b.left) - Math.min(a.right, b.right);

/** A line is read in the direction of most of its text, and a phrase of the other direction within it in its own. */
function inLogicalOrder(fromLeft: Piece[]): Piece[] {
  const lean = fromLeft
    .filter(hasLetters)
    .reduce((sum, { text, isRightToLeft }) => sum + (isRightToLeft ? text.length : -text.length), 0);
  const isLineRightToLeft = lean > 0;
  const isAgainstLine = (piece: Piece): boolean => hasLetters(piece) && piece.isRightToLeft !== isLineRightToLeft;
  const phrases = runsOf(
    isLineRightToLeft ? fromLeft.toReversed() : fromLeft,
    (a, b) => isAgainstLine(a) && isAgainstLine(b),
  );
  return phrases.flatMap((phrase) => phrase.toReversed());
}

/**
 * Lines keep the order that they were drawn in, which follows columns and tables better than a guess from their
 * places would. But none comes before a line that is directly above it, as a footer that was drawn first would.
 */
function inReadingOrder(lines: Line[]): Line[] {
  const waiting = new Set(lines);
  const ordered: Line[] = [];
  const place = (line: Line): void => {
    waiting.delete(line);
    const above = [...waiting].filter((other) => isAbove(other, line));
    for (const other of above) if (waiting.has(other)) place(other);
    ordered.push(line);
  };
  for (const line of waiting) place(line);
  return ordered;
}

const isAbove = (a: Box, b: Box): boolean =>
  a.angle === b.angle && a.baseline > b.baseline && !isOnSameLine(a, b) && gapBetween(a, b) < 0;
