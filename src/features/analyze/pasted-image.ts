import { ArgumentError } from "../../core/arguments.ts";
import { MAX_INLINE_BYTES } from "../../core/media.ts";
import { mediaTypeOf } from "../../documents/media-type.ts";
import { inlineFile } from "../../documents/readers.ts";
import type { InputFile } from "../../workspace/files/file.ts";

/** Takes base64 or a `data:` URL. */
export function decodeImage(written: string): InputFile {
  const base64 = written.replace(/^data:[^,]*,/, "");
  const invalid = (rule: string) => new ArgumentError("imageDataBase64", rule, { imageDataBase64: "iVBORw0KGgo…" });
  if (/[^\w+/=\s-]/.test(base64)) throw invalid("must be base64");
  const bytes = Buffer.from(base64, "base64");
  if (bytes.length > MAX_INLINE_BYTES) throw invalid("may hold at most 20 MiB");
  const mimeType = mediaTypeOf(bytes);
  if (!mimeType) throw invalid("must hold a PNG, JPEG, WebP, HEIC or GIF image, or a PDF");
  return { path: "imageDataBase64", ...inlineFile(bytes, mimeType) };
}
