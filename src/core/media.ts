// Recordings and large PDFs. A request only points to one, and the route that takes the request decides how to send it.

import { basename } from "node:path";
import type { Content } from "./events.ts";
import { formatMebibytes, MEBIBYTE } from "./numbers.ts";

/** The most that is sent inside one request, on any route. */
export const MAX_INLINE_BYTES = 20 * MEBIBYTE;

/** In seconds from the start of a recording. */
export interface TimeRange {
  start?: number;
  end?: number;
}

export interface MediaFile {
  type: "media-file";
  /** Absolute, and already checked as one that may be sent. */
  path: string;
  mimeType: string;
  /** With `modifiedMs`, it stands for the file's contents, in cache keys and for reusing an upload. */
  sizeBytes: number;
  modifiedMs: number;
  range?: TimeRange;
}

export interface YouTubeVideo {
  type: "youtube";
  url: string;
  range?: TimeRange;
}

export type RequestPart = Content | MediaFile | YouTubeVideo;

const HOW_TO_GET_API = "It needs GEMINI_API_KEY, and must be listed in the routes setting if that is set.";

/** The size of a part's image, PDF or recording. */
export function mediaBytesOf(part: RequestPart): number {
  if (part.type === "media-file") return part.sizeBytes;
  return part.type === "image" ? Buffer.byteLength(part.data, "base64") : 0;
}

/** Whether the files among the parts are too large to go inside the request. */
export const needsUpload = (parts: RequestPart[]): boolean =>
  parts.some(({ type }) => type === "media-file") &&
  parts.reduce((sum, part) => sum + mediaBytesOf(part), 0) > MAX_INLINE_BYTES;

/** What among the parts can go only by the API, such as "a YouTube address". */
function apiOnlyInput(parts: RequestPart[]): string | undefined {
  if (parts.some(({ type }) => type === "youtube")) return "a YouTube address";
  if (needsUpload(parts)) return `more than ${formatMebibytes(MAX_INLINE_BYTES)} of files`;
  return rangesOf("video", parts).length > 0 ? "a time range of a video" : undefined;
}

const rangesOf = (kind: "audio" | "video", parts: RequestPart[]): MediaFile[] =>
  parts.flatMap((part) => (part.type === "media-file" && part.range && part.mimeType.startsWith(kind) ? part : []));

/** For a route or a model that cannot cut audio. The prompt names the range too, so the answer still keeps to it. */
export const uncutAudioNotices = (parts: RequestPart[]): string[] =>
  rangesOf("audio", parts).map(
    ({ path }) =>
      `${basename(path)} was billed whole: only the api route, on Gemini 3 or later, cuts audio to a range.`,
  );

/** Why an agent's route cannot carry the parts, if only the API can. */
export function apiOnlyRefusal(parts: RequestPart[]): string | undefined {
  const input = apiOnlyInput(parts);
  return input && `This route cannot carry ${input}. The api route can. ${HOW_TO_GET_API}`;
}
