// Writes the manual's two references and the settings' JSON Schema from the source. A test holds them current.
import { readFileSync, writeFileSync } from "node:fs";
import { settingsReference, settingsSchema } from "./references/settings.ts";
import { toolReference } from "./references/tools.ts";

const MARKER = "<!-- npm run docs writes the rest of this page from the source. -->";

export const urlOf = (path: string): URL => new URL(`../${path}`, import.meta.url);

function withReference(page: string, reference: string): string {
  const [introduction] = readFileSync(urlOf(page), "utf8").split(MARKER);
  return `${introduction}${MARKER}\n\n${reference}\n`;
}

export const SCHEMA_FILE = "docs/settings.schema.json";

/** The text that each page should have, by its path. */
export const referencePages = (): Record<string, string> => ({
  "docs/settings.md": withReference("docs/settings.md", settingsReference()),
  "docs/tool-reference.md": withReference("docs/tool-reference.md", toolReference()),
});

if (import.meta.main) {
  for (const [page, text] of Object.entries(referencePages())) writeFileSync(urlOf(page), text);
  writeFileSync(urlOf(SCHEMA_FILE), `${JSON.stringify(settingsSchema(), null, 2)}\n`);
}
