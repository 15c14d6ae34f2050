import { readFileSync } from "node:fs";
import { Check } from "typebox/schema";
import { expect, test } from "vitest";
import { settingsSchema } from "../../scripts/references/settings.ts";
import { SCHEMA_FILE, urlOf } from "../../scripts/references.ts";
import { parseJsonc } from "../../src/settings/jsonc.ts";
import { resolveSettings } from "../../src/settings/resolve.ts";
import { SETTINGS, type Setting } from "../../src/settings/schema.ts";

const published = JSON.parse(readFileSync(urlOf(SCHEMA_FILE), "utf8"));
const fileWith = (key: string, value: unknown) =>
  key.split(".").reduceRight((inner, name) => ({ [name]: inner }), value);

test("the published schema is current", () => {
  expect(published, "Run npm run docs.").toEqual(JSON.parse(JSON.stringify(settingsSchema())));
});

test("it accepts a released file and each default, and describes each setting", () => {
  const released = readFileSync(new URL("../released/version-1/config/settings.json", import.meta.url), "utf8");
  expect(Check(published, parseJsonc(released.replace(/^\ufeff/, ""), "The sample"))).toBe(true);
  for (const { key, default: value } of Object.values<Setting>(SETTINGS).filter(({ key }) => key)) {
    if (value !== undefined) expect(Check(published, fileWith(key, value)), key).toBe(true);
    expect(key.split(".").reduce((section, name) => section.properties[name], published).description, key).toBeTruthy();
  }
});

test.each([
  ["routes", ["api", "ftp"]],
  ["spendLimits.daily", -1],
  ["continuation.maxRetries", 21],
  ["fetch.allowRanges", ["localhost"]],
  ["providers.gemini-acp.chat.deniedPaths", ["!keep"]],
  ["providers.gemini-acp.chat.permissionPolicy", { termnial: false }],
  ["providers.accounts.entries", [{ env: {} }]],
])("it refuses a wrong %s, as the program does", (key, value) => {
  expect(Check(published, fileWith(key, value))).toBe(false);
  expect(resolveSettings(fileWith(key, value), {}).problems).toHaveLength(1);
});

test("$schema in the file is no problem", () => {
  expect(resolveSettings({ $schema: SCHEMA_FILE.href }, {})).toEqual(resolveSettings({}, {}));
});
