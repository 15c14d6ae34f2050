// Finds the lines of private keys, however they are quoted. A hunk of a diff may show only one end of a key.

type Span = { start: number; end: number };

const MARKER = /-----(BEGIN|END) [A-Z\d ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----|Private-Lines: \d+/g;
/** Enough for the largest keys in use, and for a diff that replaces one. */
export const MAX_KEY_CHARS = 16_000;
/** Room for a header such as `DEK-Info`, between a marker and the body. */
const MAX_HEADER_CHARS = 200;
const MIN_LINE_CHARS = 40;
/** Between two lines of a key there are only quotes, indentation and the like. */
const MAX_GAP_CHARS = 80;
/** A `+` that starts a line is left, since it may be a diff's mark. */
const BASE64 = /(?!^\+)[A-Za-z\d+/]{2,}={0,2}/gm;

/** One span for each line of a key's body, so that masking it moves no line. Escaped line ends must be blanked first. */
export function keyLinesIn(text: string): Span[] {
  if (!/PRIVATE KEY|Private-Lines/.test(text)) return [];
  const markers = [...text.matchAll(MARKER)];
  return markers.flatMap(({ 0: marker, 1: side, index }, position) => {
    const previous = markers[position - 1];
    if (side !== "END") {
      const start = index + marker.length;
      const end = Math.min(markers[position + 1]?.index ?? text.length, start + MAX_KEY_CHARS);
      return bodyAmong(runsIn(text, start, end), ({ start: next }, last) => next - (last?.end ?? start));
    }
    const start = Math.max(previous ? previous.index + previous[0].length : 0, index - MAX_KEY_CHARS);
    const runs = runsIn(text, start, index).reverse();
    const body = bodyAmong(runs, ({ end }, last) => (last?.start ?? index) - end);
    // Read backwards, a key's short line comes first, and a short run after the body is other text.
    const [lastLine] = runs;
    return body.length > 0 && lastLine ? [lastLine, ...body.filter(isFullLine)] : [];
  });
}

const isFullLine = ({ start, end }: Span): boolean => end - start >= MIN_LINE_CHARS;

const runsIn = (text: string, from: number, to: number): Span[] =>
  [...text.slice(from, to).matchAll(BASE64)].map(({ 0: run, index }) => ({
    start: from + index,
    end: from + index + run.length,
  }));

/** The full lines that come soon after a marker, each with the short line that may end it. A placeholder has none. */
function bodyAmong(runs: Span[], gapBefore: (run: Span, last?: Span) => number): Span[] {
  const body: Span[] = [];
  for (const run of runs) {
    const last = body.at(-1);
    if (gapBefore(run, last) > (last ? MAX_GAP_CHARS : MAX_HEADER_CHARS)) break;
    const isLastLine = last && isFullLine(last) && run.end - run.start >= 4;
    if (isFullLine(run) || isLastLine) body.push(run);
  }
  return body;
}
