// Audio, video and YouTube. Nothing is read here: the route that takes the request sends the bytes.
import { stat } from "node:fs/promises";
import { extname } from "node:path";
import type { MediaFile, TimeRange } from "../core/media.ts";
import { decodeText } from "../runtime/decode.ts";
import { fileRefusal } from "../workspace/files/file.ts";
import type { InputReader } from "../workspace/files/input.ts";
import { timeRangeOf, timestampOf } from "./time-range.ts";

const MAX_UPLOAD_BYTES = 2 * 1024 ** 3;
const CITE_TIMES =
  "Give the timestamp behind each statement about a recording, as [MM:SS], or [H:MM:SS] past the first hour. " +
  "Count from the start of the whole recording.";

/** The types as Google spells them. The name decides, since one container can hold either audio or video. */
const TYPES = new Map(
  Object.entries({
    "audio/aac": [".aac"],
    "audio/aiff": [".aif", ".aiff"],
    "audio/flac": [".flac"],
    "audio/m4a": [".m4a"],
    "audio/mp3": [".mp3"],
    "audio/ogg": [".oga", ".ogg", ".opus"],
    "audio/wav": [".wav"],
    "audio/webm": [".weba"],
    "video/3gpp": [".3gp"],
    "video/avi": [".avi"],
    "video/mov": [".mov"],
    "video/mp4": [".m4v", ".mp4"],
    "video/mpeg": [".mpeg", ".mpg"],
    "video/webm": [".webm"],
    "video/wmv": [".wmv"],
    "video/x-flv": [".flv"],
  }).flatMap(([mimeType, endings]) => endings.map((ending) => [ending, mimeType] as const)),
);

export const recordingTypeNamedBy = (path: string): string | undefined => TYPES.get(extname(path).toLowerCase());

export const recordings: InputReader = {
  takes: async ({ path, head }) => recordingTypeNamedBy(path) !== undefined && !(await decodeText(head)),
  async read(_call, { path, realPath = path, range: writtenRange }) {
    const mimeType = recordingTypeNamedBy(path) ?? "";
    const range = timeRangeOf(writtenRange);
    const { size: sizeBytes, mtimeMs: modifiedMs } = await stat(realPath);
    if (sizeBytes > MAX_UPLOAD_BYTES)
      throw fileRefusal(path, "is larger than 2 GiB, which is Google's limit. Split it.");
    const file: MediaFile = { type: "media-file", path: realPath, mimeType, sizeBytes, modifiedMs, range };
    return { mimeType, sizeBytes, content: [file], instruction: instructionFor(range) };
  },
};

export const youTubeVideos: InputReader = {
  takes: ({ path, realPath }) =>
    !realPath && /(^|\.)(youtube(-nocookie)?\.com|youtu\.be)$/.test(URL.parse(path)?.hostname ?? ""),
  async read(_call, { path, range: writtenRange }) {
    const range = timeRangeOf(writtenRange);
    // The rest of the address, such as who shared it, is not passed on.
    const url = `https://www.youtube.com/watch?v=${videoIdIn(path)}`;
    return {
      mimeType: "video/mp4",
      sizeBytes: 0,
      content: [{ type: "youtube", url, range }],
      instruction: instructionFor(range),
    };
  },
};

function videoIdIn(address: string): string {
  const { hostname, pathname, searchParams } = new URL(address);
  const inPath = hostname.endsWith("youtu.be") ? /^\/([^/]+)/ : /^\/(?:shorts|live|embed)\/([^/]+)/;
  const id = inPath.exec(pathname)?.[1] ?? searchParams.get("v") ?? "";
  // An embedded playlist has a word of the same length in the id's place.
  if (/^[\w-]{11}$/.test(id) && id !== "videoseries") return id;
  throw fileRefusal(address, "is not one video. Give an address such as https://www.youtube.com/watch?v=<id>.");
}

function instructionFor(range: TimeRange | undefined): string {
  if (!range) return CITE_TIMES;
  const end = range.end === undefined ? "its end" : timestampOf(range.end);
  return `Use only the part of each recording from ${timestampOf(range.start ?? 0)} to ${end}. ${CITE_TIMES}`;
}
