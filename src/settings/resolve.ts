import { isRecord } from "../core/json.ts";
import type { Env, SettingName, Settings } from "../core/settings.ts";
import { restrictionOn } from "./restrictions.ts";
import { SETTINGS, type Setting } from "./schema.ts";
import { fieldOf } from "./value-types.ts";

export interface Resolved {
  settings: Settings;
  /** What is wrong, each with its fix. */
  problems: string[];
}

export const SETTING_NAMES = Object.keys(SETTINGS) as SettingName[];
const KEYS = Object.values<Setting>(SETTINGS).flatMap(({ key }) => key?.toLowerCase() ?? []);

/** Whether a dotted path, in lower case, names a setting, a section above one, or a field of a policy or an account. */
export const isSettingPath = (path: string): boolean =>
  KEYS.some((key) => `${key}.`.startsWith(`${path}.`)) || /(permissionpolicy|\.entries\.\d+(\.env)?)\.\w+$/.test(path);

/** What the file holds for a setting, or else the section above it that is not an object. */
export function savedValue(file: unknown, name: SettingName): { value?: unknown; badSection?: string } {
  const names = SETTINGS[name].key?.split(".");
  if (!names) return {};
  let value = file;
  for (const [depth, field] of names.entries()) {
    if (value === undefined) break;
    if (!isRecord(value)) return { badSection: names.slice(0, depth).join(".") };
    value = fieldOf(value, field) ?? undefined;
  }
  return { value };
}

/** Validates the file's contents once and lays the variables over them. Each wrong value or item is one problem. */
export function resolveSettings(file: unknown, env: Env): Resolved {
  const problems: string[] = [];
  const misplaced = misplacedKeys(file);
  const resolve = (name: SettingName): unknown => {
    const setting: Setting = SETTINGS[name];
    const restriction = restrictionOn(name);
    const { value: saved, badSection } = savedValue(file, name);
    if (badSection) problems.push(`${badSection} must be an object.`);
    // An empty text leaves a setting unset, except that an empty limit must not mean "no limit".
    const isUnset = saved === undefined || (saved === "" && !(restriction && setting.type.parse("") === undefined));
    const sources = [
      ...(setting.env && env[setting.env] ? [{ source: setting.env, value: env[setting.env] }] : []),
      ...(setting.key && !isUnset ? [{ source: setting.key, value: saved }] : []),
    ];
    for (const { source, value } of sources) {
      const parsed = setting.type.parse(value);
      if (parsed !== undefined) return parsed;
      const read = readFaulty(name, source, value);
      problems.push(...read.problems);
      // The next source may allow more than this one was meant to.
      if (restriction) return read.value;
    }
    const isInDoubt = badSection !== undefined || misplaced.some((key) => restriction?.namedLike.test(key));
    return restriction && isInDoubt ? restriction.strictest : setting.default;
  };

  const values = Object.fromEntries(SETTING_NAMES.map((name) => [name, resolve(name)]));
  problems.push(...misplaced.map((key) => `${key} is not a setting there. Move or rename it: see docs/settings.md.`));
  return { settings: values as unknown as Settings, problems: [...new Set(problems)] };
}

/** What is wrong with a value that its type refused and, for a restriction, the value to use until it is fixed. */
function readFaulty(name: SettingName, source: string, written: unknown): { value: unknown; problems: string[] } {
  const { type }: Setting = SETTINGS[name];
  const restriction = restrictionOn(name);
  const problem = `${source} must be ${type.expected}.`;
  if (!restriction) return { value: undefined, problems: [problem] };
  const salvaged = type.salvage?.(written);
  if (!salvaged) {
    return { value: restriction.strictest, problems: [`${problem} Until then, ${restriction.effect}.`] };
  }
  // An empty list of routes would mean "automatic".
  const isEmpty = Array.isArray(salvaged.value) && salvaged.value.length === 0;
  return {
    value: isEmpty ? restriction.strictest : salvaged.value,
    problems: salvaged.faults.map((fault) => `${source}: ${fault}`),
  };
}

const RESTRICTION_NAME =
  /permission|denied|isolation|apiKeyFallback|toolVisibility|^(chat|accounts?|routes?|signIn)$|^spend|^(daily|monthly).?limit/i;
/** These restrict nothing while they are `true`. */
const SWITCH_NAME = /^(searchEnabled|urlContext)$/i;

/** Unknown keys are kept and ignored, but one that looks like a restriction must not be ignored in silence. */
function misplacedKeys(value: unknown, parent = ""): string[] {
  return Object.entries(isRecord(value) ? value : {}).flatMap(([name, child]) => {
    const key = `${parent}${name}`.toLowerCase();
    const isFlat = name.includes(".");
    if (!isFlat && KEYS.some((other) => other.startsWith(`${key}.`))) return misplacedKeys(child, `${key}.`);
    const isSuspect =
      RESTRICTION_NAME.test(name) ||
      (SWITCH_NAME.test(name) && child !== true) ||
      (/(\.chat|^spendlimits)\.$/.test(parent) && /^[a-z]/i.test(name)) ||
      (parent === "providers.accounts." && Array.isArray(child));
    return isFlat || (isSuspect && !KEYS.includes(key)) ? `${parent}${name}` : [];
  });
}
