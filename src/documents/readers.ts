// The kinds of input other than plain text. Each is read only when it is named, and not when it is found in a folder.

import { readFile, stat } from "node:fs/promises";
import { MAX_INLINE_BYTES } from "../core/media.ts";
import { formatMebibytes, MEBIBYTE } from "../core/numbers.ts";
import type { FileContext } from "../workspace/files/context.ts";
import { fileRefusal, type InputFile } from "../workspace/files/file.ts";
import type { Input, InputReader } from "../workspace/files/input.ts";
import { mediaTypeNamedBy, mediaTypeOf } from "./media-type.ts";
import { isNamedAsOfficeFile, officeFiles } from "./office/reader.ts";
import { recordings, recordingTypeNamedBy, youTubeVideos } from "./recordings.ts";

/** A larger PDF is left for the route to read, which may upload it. */
const SMALL_PDF_BYTES = 4 * MEBIBYTE;
const MAX_PDF_BYTES = 50 * MEBIBYTE;

export const inlineFile = (bytes: Buffer, mimeType: string): Omit<InputFile, "path"> => ({
  mimeType,
  sizeBytes: bytes.length,
  content: [{ type: "image", data: bytes.toString("base64"), mimeType }],
});

const imagesAndPdfs: InputReader = {
  takes: ({ head }) => mediaTypeOf(head) !== undefined,
  async read(_context, { path, realPath = path, head }) {
    const mimeType = mediaTypeOf(head) ?? "";
    const isPdf = mimeType === "application/pdf";
    const { size: sizeBytes, mtimeMs: modifiedMs } = await stat(realPath);
    const limit = isPdf ? MAX_PDF_BYTES : MAX_INLINE_BYTES;
    if (sizeBytes > limit) throw fileRefusal(path, `is larger than ${formatMebibytes(limit)}. Send a part of it.`);
    if (!isPdf || sizeBytes <= SMALL_PDF_BYTES) return inlineFile(await readFile(realPath), mimeType);
    return { mimeType, sizeBytes, content: [{ type: "media-file", path: realPath, mimeType, sizeBytes, modifiedMs }] };
  },
};

/** The first that takes an input reads it. */
const READERS: InputReader[] = [imagesAndPdfs, recordings, youTubeVideos, officeFiles];

/** Whether a name or a glob ends as a file that one of the readers takes. */
export const isNamedForReader = (name: string): boolean =>
  Boolean(mediaTypeNamedBy(name) ?? recordingTypeNamedBy(name)) || isNamedAsOfficeFile(name);

export async function readByKind(context: FileContext, input: Input): Promise<InputFile | undefined> {
  for (const reader of READERS) {
    if (await reader.takes(input)) return { path: input.path, ...(await reader.read(context, input)) };
  }
  return undefined;
}
