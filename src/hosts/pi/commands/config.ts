import { clearBans } from "../../../accounts/bans.ts";
import { Cooldowns } from "../../../accounts/cooldowns.ts";
import { load } from "../../../core/lazy.ts";
import type { SettingName } from "../../../core/settings.ts";
import { SETTINGS } from "../../../settings/schema.ts";
import { flag } from "../../../settings/value-types.ts";
import { trustName } from "../../../workspace/policy/grants.ts";
import type { Chats } from "../chat/chats.ts";
import type { Host } from "../host.ts";
import type { ExtensionCommandContext } from "../sdk.ts";
import { recallStatus, runCacheCommand } from "../tools/cache-command.ts";
import { runAccountsCommand } from "./accounts.ts";
import { assign, findSetting, requireNoKey, shownValue } from "./assign.ts";
import { doctor } from "./doctor.ts";
import { runLoginCommand } from "./login.ts";
import { runPermissions } from "./permissions.ts";
import { showSettingsScreen } from "./settings-screen.ts";
import { isNothingSetUp, runSetup } from "./setup/run.ts";
import { spendReport } from "./spend.ts";
import { keywords, wordsOf } from "./words.ts";

const HELP = `/gemini-config alone opens the settings screen. It also takes:
- setup: choose a way to sign in, and see that it works
- status: what is installed, who is signed in, who pays
- accounts [add]: several keys or sign-ins, tried in order
- check [confirm]: small real requests on each route, and a report to share
- spend: tokens, estimated cost and your limits
- login [gemini [account] | agy]: run the program's own sign-in
- set <key> <value>, unset <key>: change any setting
- command <program> [arguments]: how Gemini CLI is run
- chat [reset | <setting> [value]]: tool mode, prompt and history
- permissions [chat|tools <capability> on|off|ask]: what a model may do
- trust [off]: let Gemini CLI load this folder's configuration
- cache status | clear [--tool <name>] | enable | disable
- recall, search status | enable | disable
- clear-cooldowns: stop waiting out a quota, after a change of plan
- clear-ban: once Google has restored an account`;

const BAN_CLEARED = "Requests will be sent again. If Google has not restored the account, the next one stops them.";

const CHAT_SETTINGS: SettingName[] = [
  "toolMode",
  "appendSystemPrompt",
  "appendAgents",
  "appendTools",
  "maxHistoryMessages",
  "maxHistoryChars",
];
const SWITCHES = { cache: "cacheEnabled", recall: "recallEnabled", search: "searchEnabled" } as const;

export async function runConfigCommand(
  host: Host,
  chats: Chats,
  args: string,
  ctx: ExtensionCommandContext,
): Promise<string | undefined> {
  try {
    await host.refreshKeys();
    return await dispatch(host, chats, args, ctx);
  } finally {
    await chats.statusLine.update();
  }
}

async function dispatch(
  host: Host,
  chats: Chats,
  args: string,
  ctx: ExtensionCommandContext,
): Promise<string | undefined> {
  const { runtime } = host;
  const [typed = "", ...words] = wordsOf(args);
  const verb = typed.toLowerCase();
  switch (verb) {
    case "": {
      if (ctx.mode !== "tui") return HELP;
      const openSettings = () => showSettingsScreen(host, ctx, (action) => dispatch(host, chats, action, ctx));
      return (await isNothingSetUp({ host, chats, ctx }))
        ? runSetup({ host, chats, ctx }, openSettings)
        : openSettings();
    }
    case "setup":
      return runSetup({ host, chats, ctx });
    case "accounts":
      return runAccountsCommand({ host, chats, ctx }, words);
    case "check":
      return (await load(() => import("./check/run.ts"))).runCheckCommand(host, chats, words, ctx);
    case "help":
      return HELP;
    case "status":
      return doctor(host, chats);
    case "spend":
      return spendReport(runtime, ctx.sessionManager.getSessionId(), new Date());
    case "login":
      await runLoginCommand(host, chats, words, ctx);
      return doctor(host, chats);
    case "set":
      return set(host, words, args.replace(/^\S+\s+\S+\s+/, ""));
    case "unset":
      return assign(host, findSetting(keywords(words, 1, "Unset one setting at a time.")[0] ?? ""), undefined);
    case "command":
      return setCommand(host, words);
    case "chat":
      return setChat(host, words);
    case "permissions":
      return runPermissions(runtime, words, ctx);
    case "trust":
      return setTrust(host, words, ctx);
    case "clear-ban":
      return clearBans(runtime) ? BAN_CLEARED : "No ban notice has been seen.";
    case "clear-cooldowns":
    case "clear-rests":
      return new Cooldowns(runtime).endAll()
        ? "Every account and route will be tried again."
        : "No account or route is waiting out a quota or a failure.";
    case "cache":
    case "recall":
    case "search":
      return setSwitch(host, verb, words);
    default:
      throw new Error(`/gemini-config has no "${typed}".\n${HELP}`);
  }
}

function set(host: Host, [key = "", ...words]: string[], written: string): Promise<string> {
  if (words.length === 0) throw new Error("Use /gemini-config set <key> <value>, for example: set chat.tools native.");
  const name = findSetting(key);
  if (written.startsWith("[")) return assign(host, name, written);
  if (words.length === 1) return assign(host, name, words[0]);
  const hasLooseSpace = words.some(
    (word, index) => index > 0 && !`${words[index - 1]?.at(-1)}${word[0]}`.includes(","),
  );
  if (hasLooseSpace && name !== "args") {
    throw new Error("Nothing was saved. Put a value with spaces in quotes, and commas between the items of a list.");
  }
  return assign(host, name, written);
}

async function setCommand({ runtime }: Host, words: string[]): Promise<string> {
  const [program, ...args] = words.join().toLowerCase() === "status" ? [] : words;
  requireNoKey(args);
  if (program) await runtime.settings.save({ command: program, args: args.length > 0 ? args : undefined });
  const { command, args: saved } = runtime.settings.current;
  const found = runtime.children.find(command);
  const overridden = program && command !== program ? ` ${SETTINGS.command.env} overrides what was saved.` : "";
  return `Gemini CLI runs as: ${[command, ...saved].join(" ")} (${found ? `found at ${found}` : "not found"}).${overridden}`;
}

async function setChat(host: Host, words: string[]): Promise<string> {
  const { runtime } = host;
  const shortName = (name: SettingName): string => SETTINGS[name].key?.split(".").at(-1) ?? name;
  const usage = `Use /gemini-config chat status, reset, or one of ${CHAT_SETTINGS.map(shortName).join(", ")} with a value.`;
  const name = CHAT_SETTINGS.find((name) => shortName(name).toLowerCase() === words[0]?.toLowerCase());
  const [word = "status", value] = keywords(words, name ? 2 : 1, usage);
  if (name) {
    const current = runtime.settings.current[name];
    // A flag named without a value is flipped.
    return assign(host, name, value ?? (typeof current === "boolean" ? String(!current) : ""));
  }
  if (word === "reset") await runtime.settings.save(Object.fromEntries(CHAT_SETTINGS.map((name) => [name, undefined])));
  else if (word !== "status") throw new Error(usage);
  return CHAT_SETTINGS.map((name) => `${shortName(name)}: ${shownValue(name, runtime.settings.current)}`).join("\n");
}

/** Kept in our store and passed to the CLI for this one folder, so the CLI's own list of trusted folders never changes. */
async function setTrust({ runtime }: Host, words: string[], ctx: ExtensionCommandContext): Promise<string> {
  const isOn = flag.parse(words.join(" ") || "on");
  if (isOn === undefined) throw new Error("Use /gemini-config trust, or trust off.");
  if (!isOn) {
    runtime.store.delete(trustName(ctx.cwd));
    return `pi-gemini no longer tells Gemini CLI to trust ${ctx.cwd}.`;
  }
  if (!ctx.hasUI) throw new Error("Trust needs a yes from you, so run this in Pi's TUI.");
  const effect =
    "In native mode Gemini CLI will then load this folder's hooks, MCP servers and .env, which can run commands.";
  if (!(await ctx.ui.confirm(`Trust ${ctx.cwd}?`, effect))) return "The folder was not trusted.";
  runtime.store.set(trustName(ctx.cwd), true);
  return `Gemini CLI trusts ${ctx.cwd} from the next prompt. /gemini-config trust off takes it back.`;
}

async function setSwitch(host: Host, feature: keyof typeof SWITCHES, words: string[]): Promise<string> {
  const line = words.join(" ").toLowerCase() || "status";
  const isOn = flag.parse(line.replace(/^enable$/, "on").replace(/^disable$/, "off"));
  if (isOn !== undefined) return assign(host, SWITCHES[feature], String(isOn));
  if (feature === "cache") return runCacheCommand(host, line);
  if (line !== "status") throw new Error(`Use /gemini-config ${feature} status, enable or disable.`);
  return feature === "recall"
    ? recallStatus(host)
    : `Search is ${shownValue("searchEnabled", host.runtime.settings.current)}.`;
}
