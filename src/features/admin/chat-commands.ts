// The admin commands about chat, for a host that has one.
import type { SettingName } from "../../core/settings.ts";
import { SETTINGS } from "../../settings/schema.ts";
import { flag } from "../../settings/value-types.ts";
import { trustName } from "../../workspace/policy/grants.ts";
import type { Admin } from "./admin.ts";
import { assign, shownValue } from "./assign.ts";
import type { AdminCommand } from "./commands.ts";
import { keywords, UsageError } from "./words.ts";

export const CHAT_COMMANDS: AdminCommand[] = [
  {
    name: "chat",
    usage: "[status | reset | <setting> [value]]",
    summary: "Show or change the tool mode, prompt and history",
    run: setChat,
  },
  { name: "trust", usage: "[off]", summary: "Let Gemini CLI load this folder's configuration", run: setTrust },
];

const CHAT_SETTINGS: SettingName[] = [
  "toolMode",
  "appendSystemPrompt",
  "appendAgents",
  "appendTools",
  "maxHistoryMessages",
  "maxHistoryChars",
];

async function setChat(admin: Admin, words: string[]): Promise<string> {
  const { settings } = admin.runtime;
  const shortName = (name: SettingName): string => SETTINGS[name].key?.split(".").at(-1) ?? name;
  const name = CHAT_SETTINGS.find((name) => shortName(name).toLowerCase() === words[0]?.toLowerCase());
  const [word = "status", value] = keywords(words, name ? 2 : 1);
  if (name) {
    const current = settings.current[name];
    // A flag named without a value is flipped.
    return assign(admin, name, value ?? (typeof current === "boolean" ? String(!current) : ""));
  }
  if (word === "reset") await settings.save(Object.fromEntries(CHAT_SETTINGS.map((name) => [name, undefined])));
  else if (word !== "status") throw new UsageError(`The settings are ${CHAT_SETTINGS.map(shortName).join(", ")}.`);
  return CHAT_SETTINGS.map((name) => `${shortName(name)}: ${shownValue(name, settings.current)}`).join("\n");
}

/** Kept in our store and passed to the CLI for this one folder, so the CLI's own list of trusted folders never changes. */
async function setTrust({ runtime: { store, commandFor }, cwd, ui }: Admin, words: string[]): Promise<string> {
  const isOn = flag.parse(words.join(" ") || "on");
  if (isOn === undefined) throw new UsageError();
  if (!isOn) {
    store.delete(trustName(cwd));
    return `pi-gemini no longer tells Gemini CLI to trust ${cwd}.`;
  }
  if (!ui.confirm) throw new Error("Trust needs a yes from you, so run this in Pi's TUI.");
  const effect =
    "In native mode Gemini CLI will then load this folder's hooks, MCP servers and .env, which can run commands.";
  if (!(await ui.confirm(`Trust ${cwd}?`, effect))) return "The folder was not trusted.";
  store.set(trustName(cwd), true);
  return `Gemini CLI trusts ${cwd} from the next prompt. ${commandFor({ command: "trust off" })} takes it back.`;
}
