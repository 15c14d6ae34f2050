import { isRecord } from "../../core/json.ts";
import { resolveModel } from "../../core/models.ts";
import type { Changes, SettingName, Settings } from "../../core/settings.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { withDefaultDenials } from "../../settings/denied-path-list.ts";
import { parseJsonc } from "../../settings/jsonc.ts";
import { SETTINGS, type Setting } from "../../settings/schema.ts";
import type { Admin } from "./admin.ts";
import { UsageError } from "./words.ts";

/** The two policies have a command of their own. */
export const ASSIGNABLE = (Object.keys(SETTINGS) as SettingName[]).filter(
  (name) => SETTINGS[name].key && !name.endsWith("Policy"),
);

/** Finds a setting by its key, or by an end of its key that no other shares, in any letter case. */
export function findSetting({ commandFor }: Runtime, typed: string): SettingName {
  const keyOf = (name: SettingName): string => SETTINGS[name].key?.toLowerCase() ?? "";
  const wanted = typed.toLowerCase();
  const exact = ASSIGNABLE.filter((name) => keyOf(name) === wanted);
  const [found, ...others] = exact.length > 0 ? exact : ASSIGNABLE.filter((name) => keyOf(name).endsWith(`.${wanted}`));
  if (found && others.length === 0) return found;
  if (/permissionPolicy/i.test(typed)) {
    throw new Error(`Policies are set with ${commandFor({ command: "permissions" })}.`);
  }
  const similar = found ? [found, ...others] : ASSIGNABLE.filter((name) => keyOf(name).includes(wanted));
  const candidates = similar.length > 0 ? similar : ASSIGNABLE;
  throw new UsageError(
    `${found ? "Several settings end in" : "No setting is called"} "${typed}". The keys are: ${candidates.map((name) => SETTINGS[name].key).join(", ")}.`,
  );
}

/** A value as it is shown. Keys never are, and an account's variables may hold one. */
export function shownValue(name: SettingName, settings: Settings): string {
  const value: unknown = settings[name];
  if (name === "routes" && !settings.routes?.length) return "automatic";
  if (value === undefined) return "not set";
  if (name === "apiKey") return "set";
  if (typeof value === "boolean") return value ? "on" : "off";
  if (!Array.isArray(value)) return String(value);
  return value.map((item) => (isRecord(item) ? item.name : item)).join(name === "args" ? " " : ", ") || "none";
}

export function requireNoKey(args: string[]): void {
  if (!args.some((arg) => /^AIza[\w-]{20,}|api.?key/i.test(arg))) return;
  throw new Error(
    "Nothing was saved: other users can read a command line, so it must not hold a key. Set GEMINI_API_KEY.",
  );
}

/** An unknown model is still saved, since it may be new, or a gateway's. */
export function modelCaveat({ runtime, chat }: Admin, model: string): string {
  const id = resolveModel(model);
  const isKnown = runtime.priceOf(id) !== undefined || chat?.knowsModel(id);
  return isKnown ? "" : " It is in no list that we have, so check the spelling.";
}

/** Saves what the user typed for a setting, or with `undefined` removes it. Returns how the setting now stands. */
export async function assign(admin: Admin, name: SettingName, typed: string | undefined): Promise<string> {
  const { settings, env } = admin.runtime;
  const { key, env: variable, type }: Setting = SETTINGS[name];
  const written = typed?.startsWith("[") ? parseJsonc(typed, "The value") : typed;
  const value = typed === undefined ? undefined : type.parse(written);
  if (typed !== undefined && value === undefined) {
    const faults = type.salvage?.(written)?.faults.join(" ");
    const problem = faults ? `${key}: ${faults}` : `${key} must be ${type.expected}.`;
    throw new UsageError(`${problem} Unset it for its default.`);
  }
  const changes: Changes = { [name]: value };
  requireNoKey(changes.args ?? []);
  const wereDenied = withDefaultDenials(settings.current.deniedPaths);
  await settings.save(changes);
  const now = settings.current;
  const freed = wereDenied.filter((path) => !withDefaultDenials(now.deniedPaths).includes(path));
  const lifted = freed.length > 0 ? ` No longer denied: ${freed.join(", ")}.` : "";
  const overridden = variable && env[variable] ? ` That comes from ${variable}, which overrides what was saved.` : "";
  const caveat = changes.toolsModel ? modelCaveat(admin, changes.toolsModel) : "";
  return `${key} is ${shownValue(name, now)}.${lifted}${overridden}${caveat}`;
}
