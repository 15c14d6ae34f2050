// Runs in a `Thread`, since a large workbook takes seconds.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { type ConvertErrorCode, initSync, toMarkdownBytes } from "@firecrawl/anydoc-wasm";

initSync({
  module: readFileSync(createRequire(import.meta.url).resolve("@firecrawl/anydoc-wasm/anydoc_wasm_bg.wasm")),
});

export type Converted = { markdown: string } | { code?: ConvertErrorCode; message: string };

export function markdownOf(path: string): Converted {
  try {
    return { markdown: toMarkdownBytes(readFileSync(path)) };
  } catch (error) {
    const { code, message } = error as Error & { code?: ConvertErrorCode };
    return { code, message };
  }
}
