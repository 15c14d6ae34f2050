// The most that Gemini can read at once. A request past it is refused here, before any upload.

import { ArgumentError } from "./arguments.ts";
import { textsOf } from "./events.ts";
import type { RequestPart } from "./media.ts";
import { formatCount } from "./numbers.ts";
import { oneLine } from "./text.ts";

/** Every current Gemini model has this window. */
export const WINDOW_TOKENS = 1_048_576;
/** Google gives four characters to a token for English. Code takes more tokens than prose. */
const BYTES_PER_TOKEN = 3.5;
export const estimatedBytes = (tokens: number): number => tokens * BYTES_PER_TOKEN;
export const MAX_INPUT_BYTES = estimatedBytes(WINDOW_TOKENS);
const LARGEST_SHOWN = 5;
const ANY_SIZE = "To ask about a codebase of any size, give gemini_analyze explore: true.";

interface Sized {
  path: string;
  sizeBytes: number;
}

export const estimatedTokens = (text: string): number => Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);

const tokensIn = (bytes: number): string => formatCount(Math.ceil(bytes / BYTES_PER_TOKEN / 1000) * 1000);

export const textBytesIn = (content: RequestPart[]): number =>
  textsOf(content).reduce((sum, text) => sum + Buffer.byteLength(text), 0);

export function requireFit(content: RequestPart[]): void {
  const bytes = textBytesIn(content);
  if (bytes > MAX_INPUT_BYTES) throw tooLarge(bytes);
}

export function tooLarge(bytes: number, files: Sized[] = []): ArgumentError {
  const rule = `is about ${tokensIn(bytes)} tokens, and Gemini reads at most ${formatCount(WINDOW_TOKENS)}. Nothing was sent`;
  const largest = largestParts(files);
  const [first, second] = largest;
  if (!first || !second)
    return new ArgumentError(first?.path ?? "The input", rule, { content: "One part for each call." });
  const list = largest.map(({ path, sizeBytes }) => `${oneLine(path)} (${tokensIn(sizeBytes)})`).join(", ");
  const advice = `${rule}. The largest parts are ${list}. ${ANY_SIZE} Or name fewer, or exclude some with "!"`;
  return new ArgumentError("The input", advice, { paths: [".", `!${first.path}`] });
}

/** The largest folders and files, at the first depth where the files part ways. */
function largestParts(files: Sized[], depth = 1): Sized[] {
  const groups = Map.groupBy(files, ({ path }) => path.split("/", depth).join("/"));
  if (groups.size === 1 && files.some(({ path }) => !groups.has(path))) return largestParts(files, depth + 1);
  return [...groups]
    .map(([path, group]) => ({ path, sizeBytes: group.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0) }))
    .sort((a, b) => b.sizeBytes - a.sizeBytes)
    .slice(0, LARGEST_SHOWN);
}
