import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { type ConvertErrorCode, initSync, toMarkdownBytes } from "@firecrawl/anydoc-wasm";
import { messageOf } from "../core/failure.ts";
import { once } from "../core/lazy.ts";
import { printable } from "../core/text.ts";
import type { Contents } from "../web/outcome.ts";

const REASONS: Partial<Record<ConvertErrorCode, string>> = {
  needsOcr: "It is a PDF with scanned pages, which hold no text.",
  encrypted: "It is a PDF that needs a password.",
};

const loadConverter = once(() => {
  const path = createRequire(import.meta.url).resolve("@firecrawl/anydoc-wasm/anydoc_wasm_bg.wasm");
  initSync({ module: readFileSync(path) });
});

export function contentsOfPdf(body: Uint8Array): Contents<string> {
  loadConverter();
  try {
    const markdown = printable(toMarkdownBytes(body, "pdf")).trim();
    if (markdown) return { outcome: "read", markdown };
    return { outcome: "unreadable", reason: "It is a PDF with no text." };
  } catch (error) {
    const known = REASONS[(error as { code: ConvertErrorCode }).code];
    return { outcome: "unreadable", reason: known ?? `It is a PDF that could not be converted: ${messageOf(error)}.` };
  }
}
