// What Google will count for a request's images, PDFs and recordings. A file's size says little about that: an hour of
// sound is 10 MB or 600, and a page 5 KB or 2 MB.

import { readFile } from "node:fs/promises";
import { inflateSync } from "node:zlib";
import { mediaBytesOf, type RequestPart } from "../core/media.ts";
import { MEBIBYTE } from "../core/numbers.ts";

export const IMAGE_TOKENS = 1120;
/** `bytes` is a common size, for a file that does not say how long it is. */
const PDF_PAGE = { tokens: 560, bytes: 50_000 };
const AUDIO_SECOND = { tokens: 32, bytes: 12_000 };
const VIDEO_SECOND = { tokens: 102, bytes: 125_000 };
const YOUTUBE_SECONDS = 1800;
const MAX_INFLATED_BYTES = 32 * MEBIBYTE;

export async function mediaTokensOf(parts: RequestPart[]): Promise<number> {
  let tokens = 0;
  for (const part of parts) tokens += await tokensOf(part);
  return Math.ceil(tokens);
}

async function tokensOf(part: RequestPart): Promise<number> {
  if (part.type === "text") return 0;
  const mimeType = part.type === "youtube" ? "video/" : part.mimeType;
  if (mimeType.startsWith("image/")) return IMAGE_TOKENS;
  if (part.type !== "youtube" && mimeType === "application/pdf") {
    const bytes = part.type === "image" ? Promise.resolve(Buffer.from(part.data, "base64")) : readFile(part.path);
    const pages = await bytes.then(pagesIn).catch(() => 0);
    return (pages || Math.ceil(mediaBytesOf(part) / PDF_PAGE.bytes)) * PDF_PAGE.tokens;
  }
  const second = mimeType.startsWith("audio/") ? AUDIO_SECOND : VIDEO_SECOND;
  const measured = part.type === "media-file" ? await secondsIn(part.path) : undefined;
  const guessed = part.type === "youtube" ? YOUTUBE_SECONDS : mediaBytesOf(part) / second.bytes;
  const { start = 0, end = measured ?? start + guessed } = (part.type !== "image" && part.range) || {};
  return Math.max(0, Math.min(end, measured ?? end) - start) * second.tokens;
}

async function secondsIn(path: string): Promise<number | undefined> {
  const { parseFile } = await import("music-metadata");
  const metadata = await parseFile(path, { duration: true, skipCovers: true }).catch(() => undefined);
  return metadata?.format.duration || undefined;
}

/** Counts the page objects, which may lie in compressed streams of objects. Opening the PDF would take a process. */
function pagesIn(pdf: Buffer): number {
  const pagesAmong = (objects: string): number => objects.match(/\/Type\s{0,9}\/Page\b/g)?.length ?? 0;
  const text = pdf.toString("latin1");
  let pages = pagesAmong(text);
  let maxOutputLength = MAX_INFLATED_BYTES;
  for (const { index, 0: opening } of text.matchAll(/\/ObjStm\b.{0,300}?stream\r?\n/gs)) {
    const objects = inflateSync(pdf.subarray(index + opening.length), { maxOutputLength });
    pages += pagesAmong(objects.toString("latin1"));
    maxOutputLength -= objects.length;
  }
  return pages;
}
