import { expect, test } from "vitest";
import { isRecord } from "../../../src/core/json.ts";
import { withDefaultDenials } from "../../../src/settings/denied-path-list.ts";
import { parseJsonc } from "../../../src/settings/jsonc.ts";
import { resolveSettings, SETTING_NAMES } from "../../../src/settings/resolve.ts";
import { restrictionOn } from "../../../src/settings/restrictions.ts";
import { SETTINGS, type Setting } from "../../../src/settings/schema.ts";
import { codeBlocksIn, PAGES, readPage } from "../../support/manual.ts";

const [reference, strictestValues] = readPage("docs/settings.md").text.split("### Strictest");
const settings = Object.values<Setting>(SETTINGS);
const KEYS = settings.flatMap(({ key }) => key ?? []);

test("the settings reference has one row for each setting, with its variable, choices and default", () => {
  const rows = [...reference.matchAll(/^\| `.*/gm)].map(([row]) => row.split(" | "));
  expect(rows.map(([name]) => /`(.*?)`/.exec(name)[1]).sort()).toEqual(
    settings.map(({ key, env }) => key ?? env).sort(),
  );

  for (const { key, env, type, default: value } of settings) {
    const row = rows.find(([name]) => name.includes(`\`${key ?? env}\``));
    const isPlain = typeof value !== "object" && value !== undefined;
    const choices = type.expected.startsWith("one of") ? type.choices : [];
    for (const word of [env ?? [], choices].flat()) expect(row.join(), key ?? env).toContain(`\`${word}\``);
    if (isPlain) expect(row[1].trim().replaceAll(",", ""), key ?? env).toBe(`\`${value}\``);
  }
  for (const path of withDefaultDenials([])) expect(readPage("docs/permissions.md").text).toContain(`\`${path}\``);
});

test("the reference gives the strictest value of each restriction", () => {
  // The two policies share a row.
  const restrictions = SETTING_NAMES.filter((name) => restrictionOn(name) && !name.endsWith("Policy"));
  for (const name of restrictions) expect(strictestValues).toContain(`\`${SETTINGS[name].key}\``);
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
