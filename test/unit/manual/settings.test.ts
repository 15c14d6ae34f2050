import { expect, test } from "vitest";
import { isRecord } from "../../../src/core/json.ts";
import { withDefaultDenials } from "../../../src/settings/denied-path-list.ts";
import { parseJsonc } from "../../../src/settings/jsonc.ts";
import { resolveSettings } from "../../../src/settings/resolve.ts";
import { SETTINGS, type Setting } from "../../../src/settings/schema.ts";
import { codeBlocksIn, PAGES, readPage } from "../../support/manual.ts";

const KEYS = Object.values<Setting>(SETTINGS).flatMap(({ key }) => key ?? []);

test("the docs name each path that is denied by default", () => {
  for (const path of withDefaultDenials([])) expect(readPage("docs/permissions.md").text).toContain(`\`${path}\``);
});

/** The dotted paths in a file that lead to no setting. The file itself would keep them, and say nothing. */
function unknownKeys(value: unknown, path = ""): string[] {
  if (KEYS.includes(path) || path === "$schema") return [];
  if (!isRecord(value)) return [path];
  return Object.entries(value).flatMap(([name, child]) => unknownKeys(child, path ? `${path}.${name}` : name));
}

const blocks = PAGES.flatMap((page) => codeBlocksIn(page).map((block) => ({ page: page.path, ...block })));

test("every settings file shown in the docs is valid, and has only real keys", () => {
  const examples = blocks.filter(({ lang }) => lang === "jsonc");
  expect(examples.length).toBeGreaterThan(0);
  for (const { page, text } of examples) {
    const file = parseJsonc(text, `The example in ${page}`);
    const { settings, problems } = resolveSettings(file, {});
    expect([...problems, ...unknownKeys(file)], page).toEqual([]);
    expect(settings, page).not.toEqual(resolveSettings({}, {}).settings);
  }
});

test("every example of a settings file is marked jsonc, so that it is checked", () => {
  const topLevelKey = new RegExp(`"(${KEYS.map((key) => key.split(".")[0]).join("|")})"\\s*:`);
  // A block such as "json gemini_search" holds a tool's arguments, which the tools' tests run.
  const others = blocks.filter(({ lang }) => lang !== "jsonc" && !lang.startsWith("json gemini_"));
  expect(others.filter(({ text }) => topLevelKey.test(text))).toEqual([]);
});
