// Runs in a converter process, since a large workbook takes seconds.
import { readFileSync } from "node:fs";
import { type ConvertErrorCode, initSync, toMarkdownBytes } from "@firecrawl/anydoc-wasm";
import { assetPath } from "../runtime/package-files.ts";

initSync({ module: readFileSync(assetPath("@firecrawl/anydoc-wasm/anydoc_wasm_bg.wasm")) });

export type Converted = { markdown: string } | { code?: ConvertErrorCode; message: string };

export function markdownOf(path: string): Converted {
  try {
    return { markdown: toMarkdownBytes(readFileSync(path)) };
  } catch (error) {
    const { code, message } = error as Error & { code?: ConvertErrorCode };
    // Anything else is a fault of the converter, after which its process is replaced.
    if (!code) throw error;
    return { code, message };
  }
}
