// The formats from before 2007, by anydoc. A newer file with a password is wrapped in one of these too.
import { readFileSync } from "node:fs";
import { initSync, toMarkdownBytes } from "@firecrawl/anydoc-wasm";
import { assetPath } from "../../runtime/package-files.ts";
import { SPENT } from "../../runtime/processes/converter-process.ts";
import { requireRoom, TooMuchText } from "./markdown.ts";

initSync({ module: readFileSync(assetPath("@firecrawl/anydoc-wasm/anydoc_wasm_bg.wasm")) });

/** It is undefined for a file with a password. */
export function markdownOfBinary(bytes: Uint8Array): string | undefined {
  // On Node 24, V8 goes on optimising this WebAssembly after the answer, and can run out of memory seconds later.
  (process as NodeJS.EventEmitter).emit(SPENT);
  try {
    const markdown = toMarkdownBytes(bytes);
    requireRoom(markdown.length);
    return markdown;
  } catch (error) {
    const { code } = error as { code?: string };
    if (code === "encrypted") return undefined;
    throw code === "resourceLimit" ? new TooMuchText() : error;
  }
}
