import { isRecord } from "../core/json.ts";
import type { AccountEntry } from "../core/settings.ts";
import { fieldOf, flag, type Salvaged, type SettingType, text } from "./value-types.ts";

const EXAMPLE = '{"name": "work", "enabled": true, "env": {"GEMINI_CLI_HOME": "~/.gemini-work"}}';

/** Stands in for an entry that cannot be read. Dropping it could empty the list, which would bill the exported key. */
export const disabledAccount = (name: string): AccountEntry => ({ name, enabled: false, env: {} });

const nameOf = (entry: unknown): string | undefined =>
  (isRecord(entry) && text.parse(fieldOf(entry, "name"))) || undefined;

/** Other unknown keys are ignored, but these look like a misspelled `env` or `enabled`, or like what belongs in `env`. */
const isMistaken = (key: string): boolean =>
  /^(en|disab|gemini_|google_|(api.?)?key$)/i.test(key) && !/^(env|enabled)$/i.test(key);

function parseAccount(entry: unknown): AccountEntry | undefined {
  const name = nameOf(entry);
  if (!name || !isRecord(entry) || Object.keys(entry).some(isMistaken)) return undefined;
  const enabled = flag.parse(fieldOf(entry, "enabled") ?? true);
  const env = fieldOf(entry, "env") ?? {};
  const isFlat = isRecord(env) && Object.values(env).every((value) => typeof value !== "object");
  if (enabled === undefined || !isFlat) return undefined;
  return { name, enabled, env: Object.fromEntries(Object.entries(env).map(([key, value]) => [key, String(value)])) };
}

/** A fault names an entry and never quotes it, since its variables may hold a key. */
function salvage(entries: unknown): Salvaged<AccountEntry[]> | undefined {
  if (!Array.isArray(entries)) return undefined;
  const positions = Map.groupBy(entries.keys(), (index) => nameOf(entries[index]));
  const faults: string[] = [];
  const value = entries.map((entry, index) => {
    const name = nameOf(entry);
    const position = `entry ${index + 1}`;
    if (name && positions.get(name)?.length !== 1) {
      faults.push(`${position} shares the name "${name}" with another, so it is disabled. Rename one.`);
      return disabledAccount(`${name} (${position})`);
    }
    const account = parseAccount(entry);
    if (!account) faults.push(`${position}${name ? `, "${name}",` : ""} is disabled. It must be like ${EXAMPLE}.`);
    return account ?? disabledAccount(name ?? position);
  });
  return { value, faults };
}

export const accountList: SettingType<AccountEntry[]> = {
  expected: `a list, each item like ${EXAMPLE}`,
  schema: {
    type: "array",
    items: {
      type: "object",
      required: ["name"],
      properties: {
        name: { type: "string", minLength: 1 },
        enabled: flag.schema,
        env: { type: "object", additionalProperties: text.schema },
      },
    },
  },
  parse(entries) {
    const read = salvage(entries);
    return read?.faults.length === 0 ? read.value : undefined;
  },
  salvage,
};
