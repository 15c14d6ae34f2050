// Word, PowerPoint and Excel files, which Google does not take. They go as Markdown, so every route can carry them.

import { stat } from "node:fs/promises";
import { extname } from "node:path";
import { messageOf } from "../../core/failure.ts";
import { formatMebibytes, MEBIBYTE } from "../../core/numbers.ts";
import { oneLine } from "../../core/text.ts";
import { decodeText } from "../../runtime/decode.ts";
import type { Converters } from "../../runtime/processes/converters.ts";
import { fileRefusal } from "../../workspace/files/file.ts";
import type { InputReader } from "../../workspace/files/input.ts";
import type * as Office from "./convert.ts";

/** The converter holds the whole file in memory. */
const MAX_BYTES = 200 * MEBIBYTE;
const ENDINGS = /^\.(doc[xm]?|ppt[xm]?|ppsx|xls[xm]?|od[tps])$/i;

export const isNamedAsOfficeFile = (path: string): boolean => ENDINGS.test(extname(path));

export const officeFiles: InputReader = {
  takes: async ({ path, head }) => isNamedAsOfficeFile(path) && !(await decodeText(head)),
  async read({ runtime, signal, progress }, { path, realPath = path }) {
    const { size: sizeBytes } = await stat(realPath);
    if (sizeBytes > MAX_BYTES)
      throw fileRefusal(path, `is larger than ${formatMebibytes(MAX_BYTES)}. Send a part of it.`);
    progress(`Converting ${path}`);
    const converted = await convert(runtime.converters, realPath, signal);
    if ("refusal" in converted) throw fileRefusal(path, converted.refusal);
    return { mimeType: "text/markdown", sizeBytes, ...converted };
  },
};

async function convert(converters: Converters, path: string, signal?: AbortSignal): Promise<Office.OfficeText> {
  try {
    return await converters.open<typeof Office>("office", { signal }).run("textOfOfficeFile", path);
  } catch (error) {
    signal?.throwIfAborted();
    return { refusal: `cannot be converted to text (${oneLine(messageOf(error))}). Save it again, or as a PDF.` };
  }
}
