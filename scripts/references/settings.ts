import type { SettingName } from "../../src/core/settings.ts";
import { DESCRIPTION_GROUPS, DESCRIPTIONS } from "../../src/settings/descriptions.ts";
import { FORMAT_VERSION } from "../../src/settings/edit.ts";
import { SETTING_NAMES } from "../../src/settings/resolve.ts";
import { restrictionOn } from "../../src/settings/restrictions.ts";
import { SETTINGS, type Setting } from "../../src/settings/schema.ts";
import { anyOf, code, table } from "./markdown.ts";

function shownDefault(value: unknown): string {
  if (value === undefined) return "Unset";
  return code(typeof value === "string" ? value : JSON.stringify(value).replaceAll(",", ", "));
}

function rowOf(name: SettingName): string[] {
  const { key, env, type, default: value }: Setting = SETTINGS[name];
  const names = [key, env].filter(Boolean).map(code).join(", ");
  const choices = "enum" in type.schema && type.choices ? ` It is ${anyOf(type.choices)}.` : "";
  return [names, shownDefault(value), DESCRIPTIONS[name] + choices];
}

export function settingsReference(): string {
  const groups = Object.entries(DESCRIPTION_GROUPS).flatMap(([heading, described]) => [
    `### ${heading}`,
    table(["Setting", "Default", "Meaning"], (Object.keys(described) as SettingName[]).map(rowOf)),
  ]);
  const restricted = Map.groupBy(SETTING_NAMES.filter(restrictionOn), (name) => restrictionOn(name)?.effect);
  const strictest = [...restricted].map(([effect = "", names]) => [
    anyOf(names.map((name) => SETTINGS[name].key)),
    effect,
  ]);
  return [...groups, "### Strictest values", table(["If this cannot be read at all", "Then"], strictest)].join("\n\n");
}

interface Section {
  type: "object";
  properties: Record<string, object>;
}

function sectionIn(parent: Section, name: string): Section {
  parent.properties[name] ??= { type: "object", properties: {} };
  return parent.properties[name] as Section;
}

/** Unknown keys are allowed, as they are in the file. */
export function settingsSchema(): object {
  const version = { description: "The version of the file's format", const: FORMAT_VERSION };
  const root: Section = { type: "object", properties: { version } };
  for (const name of SETTING_NAMES) {
    const { key, type, default: fallback }: Setting = SETTINGS[name];
    const sections = key?.split(".") ?? [];
    const field = sections.pop();
    if (!field) continue;
    const schema = { description: DESCRIPTIONS[name], ...type.schema, default: fallback };
    sections.reduce(sectionIn, root).properties[field] = schema;
  }
  return { $schema: "https://json-schema.org/draft/2020-12/schema", title: "pi-gemini settings", ...root };
}
