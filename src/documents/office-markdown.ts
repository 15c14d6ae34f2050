// Runs in a converter process, since a large workbook takes seconds.
import { readFileSync } from "node:fs";
import { type ConvertErrorCode, initSync, toMarkdownBytes } from "@firecrawl/anydoc-wasm";
import { clip, oneLine } from "../core/text.ts";
import { assetPath } from "../runtime/package-files.ts";

initSync({ module: readFileSync(assetPath("@firecrawl/anydoc-wasm/anydoc_wasm_bg.wasm")) });

const REFUSALS: Partial<Record<ConvertErrorCode, string>> = {
  encrypted: "is protected by a password. Save a copy without one.",
  resourceLimit: "is too large to convert to text. Save the part that matters as a file of its own.",
};

/** A `refusal` is a sentence without its subject, which is the file. */
export type Converted = { markdown: string } | { refusal: string };

export const markdownOf = (path: string): Converted => markdownOfBytes(readFileSync(path));

export function markdownOfBytes(bytes: Uint8Array): Converted {
  try {
    const markdown = toMarkdownBytes(bytes);
    return markdown.trim() ? { markdown } : { refusal: "has no text. To have its pictures read, save it as a PDF." };
  } catch (error) {
    const { code, message } = error as Error & { code?: ConvertErrorCode };
    // Anything else is a fault of the converter, after which its process is replaced.
    if (!code) throw error;
    const otherwise = `cannot be converted to text (${clip(oneLine(message), 200)}). Save it again, or as a PDF.`;
    return { refusal: REFUSALS[code] ?? otherwise };
  }
}
