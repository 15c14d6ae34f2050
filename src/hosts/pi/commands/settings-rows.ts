// What the settings screen lists, in groups, with what people change most at the top.

import { geminiCli } from "../../../backends/gemini-cli/definition.ts";
import { formatCount } from "../../../core/numbers.ts";
import type { Capability } from "../../../core/policy.ts";
import { formatDollars } from "../../../core/prices.ts";
import type { SettingName, Settings } from "../../../core/settings.ts";
import { plural } from "../../../core/text.ts";
import type { Admin } from "../../../features/admin/admin.ts";
import { assign, shownValue } from "../../../features/admin/assign.ts";
import { shownGrant } from "../../../features/admin/permissions.ts";
import { knownModels } from "../../../features/chat/models.ts";
import { DESCRIPTIONS } from "../../../settings/descriptions.ts";
import { SETTINGS } from "../../../settings/schema.ts";
import { grant } from "../../../settings/value-types.ts";
import { toolsModel } from "../../../toolbox/gemini.ts";
import { type PolicyName, saveGrant } from "../../../workspace/policy/grants.ts";
import type { Host } from "../host.ts";
import type { SettingItem } from "../sdk.ts";

export interface SettingRow extends SettingItem {
  /** It runs the `/gemini-config` subcommand that is its id. */
  isAction?: boolean;
  /** Absent on a row that leaves the screen, for an action or to type a value. */
  save?(value: string): Promise<unknown>;
}

type RowOf = (host: Host, admin: Admin) => SettingRow;

const inDollars = (period: string) => (dollars?: number) =>
  dollars === undefined ? "no limit" : `${formatDollars(dollars)} a ${period}`;

const WITH_UNITS: Partial<Record<SettingName, (value: never) => string>> = {
  dailyLimit: inDollars("day"),
  monthlyLimit: inDollars("month"),
  failoverRetries: (count: number) => plural(count, "retry", "retries"),
  coolDownSeconds: (seconds: number) => plural(seconds, "second"),
  continuationRetries: (count: number) => plural(count, "time"),
  maxHistoryChars: (count?: number) =>
    count ? `${formatCount(count)} characters` : count === 0 ? "no limit" : "automatic",
  maxHistoryMessages: (count?: number) => (count === undefined ? "no limit" : plural(count, "message")),
};

export const valueWithUnit = (name: SettingName, settings: Settings): string =>
  WITH_UNITS[name]?.(settings[name] as never) ?? shownValue(name, settings);

const action =
  (id: string, label: string, description: string): RowOf =>
  () => ({ id, label, description, currentValue: "›", values: ["›"], isAction: true });

const setting =
  (name: SettingName, label: string): RowOf =>
  (host, admin) => {
    const settings = host.runtime.settings.current;
    const isModel = name === "toolsModel";
    const choices = isModel ? knownModels(host.runtime, geminiCli).map(({ id }) => id) : SETTINGS[name].type.choices;
    const currentValue = isModel ? toolsModel(settings) : valueWithUnit(name, settings);
    const description = `${DESCRIPTIONS[name].replaceAll("`", "")} (${SETTINGS[name].key})`;
    const row = { id: name, label, description, currentValue };
    return choices
      ? { ...row, values: [...choices], save: (value) => assign(admin, name, value) }
      : { ...row, values: [currentValue] };
  };

const permission =
  (policy: PolicyName, capability: Capability, label: string): RowOf =>
  ({ runtime }) => {
    const { chatPolicy, toolsPolicy } = runtime.settings.current;
    const isChat = policy === "chatPolicy";
    return {
      id: `${policy}.${capability}`,
      label,
      description: `${isChat ? "The chat" : "The tools'"} permission ${capability}`,
      currentValue: shownGrant(isChat ? chatPolicy[capability] : toolsPolicy.filesystemRead),
      values: [...(grant.choices ?? [])],
      save: (value) => saveGrant(runtime, policy, capability, grant.parse(value) ?? false),
    };
  };

/** Labels are short enough to leave room for a value at 40 columns. */
const GROUPS: Record<string, RowOf[]> = {
  "Who pays": [
    action("status", "Status", "What is installed, who is signed in, who pays"),
    action("setup", "Set up", "Choose a way to sign in, and see that it works"),
    action("accounts", "Accounts", "Add, reorder or remove keys and sign-ins"),
    action("spend", "Spend", "Tokens and estimated cost"),
    setting("dailyLimit", "Daily limit"),
    setting("monthlyLimit", "Monthly limit"),
  ],
  Permissions: [
    permission("chatPolicy", "filesystemRead", "Chat may read"),
    permission("chatPolicy", "filesystemWrite", "Chat may write"),
    permission("chatPolicy", "terminal", "Chat may run"),
    permission("chatPolicy", "webFetch", "Chat may fetch"),
    permission("toolsPolicy", "filesystemRead", "Tools may read"),
    setting("deniedPaths", "Denied paths"),
  ],
  "The gemini_* tools": [
    setting("toolsModel", "Tools model"),
    setting("toolVisibility", "Tools shown to"),
    setting("searchEnabled", "Search"),
    setting("searchOverride", "Search override"),
    setting("resolveRedirects", "Resolve links"),
    setting("cacheEnabled", "Cache"),
    setting("recallEnabled", "Recall"),
  ],
  Chat: [
    setting("toolMode", "Chat tools"),
    setting("isolation", "Chat isolation"),
    setting("appendSystemPrompt", "System prompt"),
    setting("appendAgents", "AGENTS.md"),
    setting("appendTools", "Tool list"),
    setting("maxHistoryChars", "History size"),
    setting("maxHistoryMessages", "History messages"),
    setting("continuation", "Continue empty"),
    setting("continuationRetries", "Continue times"),
  ],
  "Keys and failover": [
    action("check", "Check", "Small real requests on each route. It states the cost first"),
    setting("apiKey", "API key"),
    setting("apiKeyFallback", "Key fallback"),
    setting("routes", "Routes"),
    setting("failoverRetries", "Account retries"),
    setting("coolDownSeconds", "Account cooldown"),
  ],
  Programs: [
    action("login gemini", "Sign in: Gemini", "Run Gemini CLI's own login"),
    setting("enabled", "Gemini CLI"),
    setting("command", "Gemini program"),
    setting("args", "Gemini arguments"),
    action("login agy", "Sign in: agy", "Run Antigravity's own login"),
    setting("agyBinary", "agy program"),
    setting("agySignIn", "agy sign-in"),
    setting("agyBridge", "agy Pi tools"),
  ],
};

export const isHeading = (label: string): boolean => Object.hasOwn(GROUPS, label.trimEnd());

/** Pi's list has no headings, so each is a row that has no value. */
export const rowsOf = (host: Host, admin: Admin): SettingRow[] =>
  Object.entries(GROUPS).flatMap(([heading, rows]) => [
    { id: heading, label: heading, currentValue: "" },
    ...rows.map((rowOf) => rowOf(host, admin)).map((row) => ({ ...row, label: `  ${row.label}` })),
  ]);
