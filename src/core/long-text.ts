// Twenty long pages are too much to hold, serialise or parse on Pi's thread, so each is compressed where it is made.
import { constants, gunzipSync, gzipSync } from "node:zlib";
import { clip } from "./text.ts";

const MAX_PLAIN_CHARS = 100_000;
const OPENING_CHARS = 2000;
/** In base64, enough for the opening even if it does not compress. */
const OPENING_GZIP_CHARS = 12_000;

/** A text of any length, in a form that can be stored as JSON. `gzip` is in base64. */
export type LongText = string | { characters: number; gzip: string };

export function compressed(text: string): LongText {
  if (text.length <= MAX_PLAIN_CHARS) return text;
  return { characters: text.length, gzip: gzipSync(text).toString("base64") };
}

export const decompressed = (text: LongText): string =>
  typeof text === "string" ? text : gunzipSync(Buffer.from(text.gzip, "base64")).toString();

export const lengthOf = (text: LongText): number => (typeof text === "string" ? text.length : text.characters);

/** The first 2,000 characters, without unpacking the rest. */
export function openingOf(text: LongText): string {
  if (typeof text === "string") return clip(text, OPENING_CHARS);
  const start = Buffer.from(text.gzip.slice(0, OPENING_GZIP_CHARS), "base64");
  return clip(gunzipSync(start, { finishFlush: constants.Z_SYNC_FLUSH }).toString(), OPENING_CHARS);
}
