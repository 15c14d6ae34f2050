import { existsSync, readFileSync } from "node:fs";
import { visit } from "jsonc-parser";
import { isRecord } from "../core/json.ts";
import { policyUpgrades } from "../core/migrations.ts";
import { decodeVerbatim } from "../runtime/decode.ts";
import { parseJsonc } from "./jsonc.ts";
import { withValue } from "./jsonc-edit.ts";
import { grantsIn } from "./policy-type.ts";
import { isSettingPath, savedValue } from "./resolve.ts";
import { SETTINGS } from "./schema.ts";

/** The settings file in today's form, as text and parsed. Throws where its meaning is in doubt, naming the line. */
export function parseSettings(source: string, path: string): { text: string; file: unknown } {
  const file = parseJsonc(source, path);
  if (file === undefined) return { text: source, file };
  if (!isRecord(file)) throw new Error(`${path} must hold one object, in { and }.`);
  requireNoRepeatedKey(source, path);
  const text = upgraded(source, file);
  return { text, file: text === source ? file : parseJsonc(text, path) };
}

function upgraded(source: string, file: unknown): string {
  const [tools, chat] = [savedValue(file, "toolsPolicy"), savedValue(file, "chatPolicy")];
  const upgrades = policyUpgrades(tools.value, chat.value, (saved) => grantsIn(isRecord(saved) ? saved : {}, false));
  let text = source;
  for (const name of ["chatPolicy", "toolsPolicy"] as const) {
    if (!upgrades[name] || savedValue(file, name).badSection) continue;
    text = withValue(text, SETTINGS[name].key?.split(".") ?? [], upgrades[name]);
  }
  return text;
}

/** Of a setting that is there twice, the one that a parser drops may be the stricter. */
function requireNoRepeatedKey(source: string, path: string): void {
  const seen = new Set<string>();
  visit(source, {
    onObjectProperty(name, _offset, _length, line, _column, parents) {
      // Only the names of variables differ by their case.
      const parent = parents().join(".").toLowerCase();
      const key = [parent || [], parent.endsWith(".env") ? name : name.toLowerCase()].flat().join(".");
      if (seen.has(key) && isSettingPath(key)) {
        throw new Error(`${path}, line ${line + 1}: "${name}" appears again. Merge the two.`);
      }
      seen.add(key);
    },
  });
}

/** No encoding is guessed, since a guess could change a path or a key. With no file, it is empty. */
export function readSettingsText(path: string): string {
  const text = existsSync(path) ? decodeVerbatim(readFileSync(path)) : "";
  if (text === undefined) throw new Error(`${path} is not UTF-8 text. Save it as UTF-8.`);
  return text;
}
