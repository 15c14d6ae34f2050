// The commands that set the package up and look after it, for every host. Each one's work is loaded on first use.
import { CAPABILITIES } from "../../core/policy.ts";
import { SETTINGS, type Setting } from "../../settings/schema.ts";
import { TOOL_NAMES } from "../tools.ts";
import type { Admin, CommandOutput } from "./admin.ts";
import { keywords, UsageError } from "./words.ts";

export interface AdminCommand {
  name: string;
  /** What may follow the name. A command without it takes nothing. */
  usage?: string;
  summary: string;
  /** For the help: the values of a placeholder in `usage`. */
  values?: string;
  /** What may follow the name, for the help. */
  examples?: string[];
  /** What may follow the name, to offer while the user types. */
  completions?: string[];
  /** `line` is the words as they were typed, with their quotes. */
  run(admin: Admin, words: string[], line: string): Promise<CommandOutput | string | undefined>;
}

const SETTING_KEYS = Object.values<Setting>(SETTINGS).flatMap(({ key }) => key ?? []);

export const ADMIN_COMMANDS: AdminCommand[] = [
  {
    name: "setup",
    summary: "Choose a way to sign in, and see that it works",
    run: async (admin) => (await import("./setup/run.ts")).runSetup(admin),
  },
  {
    name: "status",
    summary: "Show what works, who is signed in and who pays",
    run: async (admin) => (await import("./status.ts")).status(admin),
  },
  {
    name: "check",
    usage: "[confirm]",
    summary: "Make small real requests on each route, and write a report to share",
    run: async (admin, words) => (await import("./check/run.ts")).runChecks(admin, words),
  },
  {
    name: "accounts",
    usage: "[add]",
    summary: "List, add, reorder or remove the keys and sign-ins that are tried in order",
    examples: ["add"],
    completions: ["add"],
    run: async (admin, words) => (await import("./accounts.ts")).runAccounts(admin, words),
  },
  {
    name: "login",
    usage: "[gemini [account] | agy]",
    summary: "Run a program's own sign-in",
    examples: ["gemini work", "agy"],
    run: async (admin, words) => (await import("./login.ts")).runLogin(admin, words),
  },
  {
    name: "spend",
    summary: "Show tokens, estimated cost and your limits",
    run: async ({ runtime, sessionId }) => (await import("./spend.ts")).spendReport(runtime, sessionId, new Date()),
  },
  {
    name: "config",
    usage: "[get [key] | set <key> <value> | unset <key>]",
    summary: "Show or change any setting",
    values: "To list every <key> with its value, give get alone.",
    examples: ["get routes", "set spendLimits.daily 5"],
    completions: ["get", "set", "unset"],
    run: async (admin, words, line) => (await import("./config.ts")).runConfig(admin, words, line),
  },
  {
    name: "permissions",
    usage: "[chat <capability> on|off|ask | tools filesystemRead on|off|ask]",
    summary: "Show or change what a model may do",
    values: `<capability> is one of ${CAPABILITIES.join(", ")}.`,
    examples: ["tools filesystemRead on", "chat terminal ask"],
    completions: [...CAPABILITIES.map((capability) => `chat ${capability}`), "tools filesystemRead"],
    run: async ({ runtime }, words) => (await import("./permissions.ts")).runPermissions(runtime, words),
  },
  {
    name: "results",
    usage: "[list [all] | find <words> | read <id> | export <id> [file] | delete <id>|project|all]",
    summary: "List, find, read, export or delete stored results",
    values: "<id> is a result's id, or its first 8 characters.",
    examples: ["find tide tables", "read 1a2b3c4d"],
    completions: ["list", "list all", "find", "read", "export", "delete", "delete project", "delete all"],
    run: async (admin, words) => (await import("./results.ts")).runResults(admin, words),
  },
  {
    name: "cache",
    usage: "[status | clear [--tool <name>] | enable | disable]",
    summary: "Show, clear or turn off the reuse of recent results",
    values: `<name> is one of ${TOOL_NAMES.join(", ")}.`,
    examples: ["clear --tool gemini_search"],
    run: async (admin, words) => (await import("./switches.ts")).runSwitch(admin, "cache", words),
  },
  {
    name: "a2a",
    usage: "[status | install | start | stop | restart]",
    summary: "Install, start or stop Google's A2A server, an optional route for searches",
    examples: ["install", "restart"],
    completions: ["install", "start", "stop", "restart"],
    run: async (admin, words) => (await import("./a2a.ts")).runA2a(admin, words),
  },
  {
    name: "clear-cooldowns",
    summary: "Stop waiting out a quota, after a change of plan",
    run: async ({ runtime }) => (await import("./clear.ts")).runClearCooldowns(runtime),
  },
  {
    name: "clear-ban",
    summary: "Send requests again, once Google has restored an account",
    run: async ({ runtime }) => (await import("./clear.ts")).runClearBan(runtime),
  },
];

/** Shorter ways to change settings, for a host whose commands are all under one name. */
export const SHORTHANDS: AdminCommand[] = [
  {
    name: "set",
    usage: "<key> <value>",
    summary: "Change a setting",
    completions: SETTING_KEYS,
    run: async (admin, words, line) => (await import("./config.ts")).runSet(admin, words, line),
  },
  {
    name: "unset",
    usage: "<key>",
    summary: "Give a setting its default",
    run: async (admin, words) => (await import("./config.ts")).runUnset(admin, words),
  },
  {
    name: "command",
    usage: "[<program> [arguments]]",
    summary: "Show or change how Gemini CLI is run",
    run: async ({ runtime }, words) => (await import("./config.ts")).setProgram(runtime, words),
  },
  ...(["recall", "search"] as const).map(
    (name): AdminCommand => ({
      name,
      usage: "[status | enable | disable]",
      summary: `Turn ${name} on or off`,
      run: async (admin, words) => (await import("./switches.ts")).runSwitch(admin, name, words),
    }),
  ),
];

export const synopsisOf = ({ name, usage }: AdminCommand): string => (usage ? `${name} ${usage}` : name);

/** A wrong word is refused with the command's usage, in the host's own spelling. */
export async function runAdminCommand(
  command: AdminCommand,
  admin: Admin,
  words: string[],
  line = words.join(" "),
): Promise<CommandOutput | undefined> {
  try {
    if (!command.usage) keywords(words, 0);
    const outcome = await command.run(admin, words, line);
    return typeof outcome === "string" ? { text: outcome } : outcome;
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    const usage = admin.runtime.commandFor({ command: synopsisOf(command) });
    throw new UsageError(`${error.message} Use ${usage}.`.trimStart());
  }
}
