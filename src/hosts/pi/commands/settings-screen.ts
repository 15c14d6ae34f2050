import { geminiCli } from "../../../backends/gemini-cli/definition.ts";
import { messageOf } from "../../../core/failure.ts";
import { CAPABILITIES } from "../../../core/policy.ts";
import type { SettingName } from "../../../core/settings.ts";
import type { Admin } from "../../../features/admin/admin.ts";
import { assign, shownValue } from "../../../features/admin/assign.ts";
import { shownGrant } from "../../../features/admin/permissions.ts";
import { SETTINGS } from "../../../settings/schema.ts";
import { grant } from "../../../settings/value-types.ts";
import { toolsModel } from "../../../toolbox/gemini.ts";
import { type PolicyName, saveGrant } from "../../../workspace/policy/grants.ts";
import type { Host } from "../host.ts";
import { knownModels } from "../model-list.ts";
import { type ExtensionCommandContext, getSettingsListTheme, type SettingItem, SettingsList, Text } from "../sdk.ts";
import { framed } from "./screens.ts";

interface Screen {
  host: Host;
  admin: Admin;
  ctx: ExtensionCommandContext;
}

interface Row extends SettingItem {
  /** Absent on a row that leaves the screen, for an action or to type a value. */
  save?(value: string): Promise<unknown>;
}

/** Labels are short enough to leave room for a value at 40 columns. */
const ACTIONS = [
  ["status", "Status", "What is installed, who is signed in, who pays"],
  ["setup", "Set up", "Choose a way to sign in, and see that it works"],
  ["accounts", "Accounts", "Add, reorder or remove keys and sign-ins"],
  ["check", "Check", "Small real requests on each route. It states the cost first"],
  ["spend", "Spend", "Tokens and estimated cost"],
  ["login gemini", "Sign in: Gemini", "Run Gemini CLI's own login"],
  ["login agy", "Sign in: agy", "Run Antigravity's own login"],
] as const;

const BACK_ENDS: [SettingName, string, string][] = [
  ["enabled", "Gemini CLI", "Whether Gemini CLI is used at all"],
  ["command", "Gemini program", "The name or path of Gemini CLI"],
  ["args", "Gemini arguments", "Added to each run of Gemini CLI"],
  ["agyBinary", "agy program", "The name or path of Antigravity CLI"],
  ["agySignIn", "agy sign-in", "A personal Google sign-in allows thin chat only"],
  ["agyBridge", "agy Pi tools", "Offer Pi's skills and MCP tools to agy"],
  ["apiKey", "API key", "Saved in the settings file. Setting it is consent to bill it"],
  ["failoverRetries", "Account retries", "Waits on one account before the next is tried"],
  ["coolDownSeconds", "Account cooldown", "Seconds, when Google names no reset time"],
  ["toolMode", "Chat tools", "direct: no CLI. pi: Pi's tools in the CLI. native: the CLI's own"],
  ["isolation", "Chat isolation", "worktree: the chat works on its own git branch"],
];

const THE_REST: [SettingName, string, string][] = [
  ["deniedPaths", "Denied paths", "File tools may not touch these. This is no sandbox"],
  ["appendSystemPrompt", "System prompt", "Send Pi's system prompt"],
  ["appendAgents", "AGENTS.md", "Send the project's instructions"],
  ["appendTools", "Tool list", "Send the prompt's list of tools"],
  ["maxHistoryChars", "History size", "Characters sent to a new session. Unset: sized from the model; 0: no limit"],
  ["maxHistoryMessages", "History messages", "Messages sent to a new session"],
  ["continuation", "Continue empty", "Ask again when Gemini stops without an answer"],
  ["continuationRetries", "Continue times", "How often in a row"],
  ["toolsModel", "Tools model", "For the gemini_* tools. Chat's model is chosen with /model"],
  ["routes", "Routes", "An exact order, from api, acp, a2a, agy and cli"],
  ["apiKeyFallback", "Key fallback", "May the tools bill a key when you are on a Google sign-in?"],
  ["dailyLimit", "Daily limit", "Dollars that may be spent in a day"],
  ["monthlyLimit", "Monthly limit", "Dollars that may be spent in a month"],
  ["toolVisibility", "Tools shown to", "All models, or only Gemini"],
  ["searchEnabled", "Search", "Offer gemini_search"],
  ["searchOverride", "Search override", "Offer gemini_cli_search in place of other search tools"],
  ["resolveRedirects", "Resolve links", "Turn Google's redirects into the real addresses"],
  ["cacheEnabled", "Cache", "Reuse recent results"],
  ["recallEnabled", "Recall", "Index results for full-text recall"],
];

function rowsOf({ host, admin }: Screen): Row[] {
  const { runtime } = host;
  const settings = runtime.settings.current;
  const settingRow = ([name, label, about]: [SettingName, string, string]): Row => {
    const isModel = name === "toolsModel";
    const choices = isModel ? knownModels(host, geminiCli).map(({ id }) => id) : SETTINGS[name].type.choices;
    const currentValue = isModel ? toolsModel(settings) : shownValue(name, settings);
    const row = { id: name, label, description: `${about}. (${SETTINGS[name].key})`.replace("?.", "?"), currentValue };
    return choices
      ? { ...row, values: [...choices], save: (value) => assign(admin, name, value) }
      : { ...row, values: [currentValue] };
  };
  const grantRow = (policy: PolicyName, capability: (typeof CAPABILITIES)[number], label: string): Row => ({
    id: `${policy}.${capability}`,
    label,
    description: `${policy === "chatPolicy" ? "The chat" : "The tools'"} permission ${capability}`,
    currentValue: shownGrant(
      policy === "chatPolicy" ? settings.chatPolicy[capability] : settings.toolsPolicy.filesystemRead,
    ),
    values: [...(grant.choices ?? [])],
    save: (value) => saveGrant(runtime, policy, capability, grant.parse(value) ?? false),
  });
  const chatLabels = ["Chat may read", "Chat may write", "Chat may run", "Chat may fetch"];
  return [
    ...ACTIONS.map(([id, label, description]) => ({ id, label, description, currentValue: "›", values: ["›"] })),
    ...BACK_ENDS.map(settingRow),
    ...CAPABILITIES.map((capability, index) => grantRow("chatPolicy", capability, chatLabels[index] ?? capability)),
    grantRow("toolsPolicy", "filesystemRead", "Analyze may read"),
    ...THE_REST.map(settingRow),
  ];
}

/** `act` runs a `/gemini-config` subcommand. */
export async function showSettingsScreen(
  screen: Screen,
  act: (args: string) => Promise<string | undefined>,
): Promise<string | undefined> {
  const { host, admin } = screen;
  for (let chosen = await pickRow(screen); chosen !== undefined; chosen = await pickRow(screen, chosen)) {
    if (ACTIONS.some(([action]) => action === chosen)) return act(chosen);
    const name = chosen as SettingName;
    const { key, type } = SETTINGS[name];
    const title = `${key} (now ${shownValue(name, host.runtime.settings.current)})\nMust be ${type.expected}. Type "default" to reset it.`;
    const typed = await admin.ui.input?.(title, { isSecret: name === "apiKey" });
    if (!typed?.trim()) continue;
    await assign(admin, name, typed.trim() === "default" ? undefined : typed.trim()).catch((error) =>
      host.say(messageOf(error), "error"),
    );
  }
  return undefined;
}

/** Saves choices as they are made. Resolves to a row that needs the screen for itself, or to nothing on Esc. */
function pickRow(screen: Screen, selected?: string): Promise<string | undefined> {
  const { host, ctx } = screen;
  return ctx.ui.custom<string | undefined>((tui, theme, _keys, done) => {
    const rows = rowsOf(screen);
    let saving: Promise<unknown> = Promise.resolve();
    const onChange = (id: string, value: string): void => {
      const save = rows.find((row) => row.id === id)?.save;
      saving = saving.then(async () => {
        if (!save) return done(id);
        await save(value).catch((error) => host.say(messageOf(error), "error"));
        // A variable may override what was saved, and a broken file is not saved to.
        list.updateValue(id, rowsOf(screen).find((row) => row.id === id)?.currentValue ?? value);
        tui.requestRender();
      });
    };
    const list = new SettingsList(
      rows,
      12,
      getSettingsListTheme(),
      onChange,
      () => saving.then(() => done(undefined)),
      { enableSearch: true },
    );
    if (selected) list.selectItem(selected);
    return framed(tui, theme, [new Text(theme.bold("Gemini settings"), 0, 0), list], list);
  });
}
