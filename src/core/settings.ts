import { uniformPolicy } from "./policy.ts";
import {
  account,
  choice,
  count,
  fieldOf,
  flag,
  fraction,
  isRecord,
  list,
  path,
  policy,
  type SettingType,
  text,
} from "./setting-types.ts";

export type Env = Readonly<Record<string, string | undefined>>;

export interface Setting<T = unknown> {
  /** The dotted path in the file, if the file can set it. */
  key?: string;
  /** The variable that overrides the file. */
  env?: string;
  type: SettingType<T>;
  default: T;
  /** Stands in while the saved value cannot be read, where the default would allow more than the user may have. */
  cautious?: T;
}

const define = <T>(
  where: Pick<Setting, "key" | "env">,
  type: SettingType<T>,
  fallback: NoInfer<T>,
  cautious?: NoInfer<T>,
): Setting<T> => ({ ...where, type, default: fallback, cautious });
const optional = <T>(
  where: Pick<Setting, "key" | "env">,
  type: SettingType<T>,
  cautious?: NoInfer<T>,
): Setting<T | undefined> => define<T | undefined>(where, type, undefined, cautious);

const GEMINI = "providers.gemini-acp";
const ENV = "PI_GEMINI_ACP";
const DENIED_PATHS = [
  "~/.ssh",
  "~/.gnupg",
  "~/.aws",
  "~/.netrc",
  "~/.git-credentials",
  "~/.config/gcloud",
  "~/.gemini/oauth_creds.json",
  "~/.gemini/.env",
  "~/.gemini/settings.json",
  "~/.pi/agent/auth.json",
];

/** Every setting. docs/settings.md says what each one does, and a test keeps the two in step. */
export const SETTINGS = {
  enabled: define({ key: `${GEMINI}.enabled` }, flag, true),
  command: define({ key: `${GEMINI}.command`, env: `${ENV}_COMMAND` }, text, "gemini"),
  args: define({ key: `${GEMINI}.args`, env: `${ENV}_ARGS` }, list(text, /\s+/), ["--acp"]),
  apiKey: optional({ key: `${GEMINI}.apiKey` }, text),
  taskModel: optional({ key: `${GEMINI}.model` }, text),
  toolsPolicy: define({ key: `${GEMINI}.permissionPolicy` }, policy(false), uniformPolicy(false)),

  toolMode: define({ key: `${GEMINI}.chat.tools` }, choice("auto", "pi", "native"), "auto"),
  chatPolicy: define(
    { key: `${GEMINI}.chat.permissionPolicy` },
    policy(true),
    uniformPolicy(true),
    uniformPolicy("ask"),
  ),
  deniedPaths: define({ key: `${GEMINI}.chat.deniedPaths` }, list(path), DENIED_PATHS),
  appendSystemPrompt: define({ key: `${GEMINI}.chat.appendSystemPrompt` }, flag, true),
  appendAgents: define({ key: `${GEMINI}.chat.appendAgents` }, flag, true),
  appendTools: define({ key: `${GEMINI}.chat.appendTools` }, flag, true),
  maxHistoryMessages: optional({ key: `${GEMINI}.chat.maxHistoryMessages` }, count()),
  maxHistoryChars: define({ key: `${GEMINI}.chat.maxHistoryChars` }, count(), 200_000),
  isolation: define({ key: "isolation" }, choice("none", "worktree"), "none", "worktree"),
  continuation: define({ key: "continuation.enabled" }, flag, true),
  continuationRetries: define({ key: "continuation.maxRetries" }, count(0, 20), 2),

  agySignIn: define(
    { key: "providers.antigravity.signIn" },
    choice("auto", "api-key", "cloud", "business", "google"),
    "auto",
    "google",
  ),
  agyBinary: define({ key: "providers.antigravity.command", env: "AGY_BINARY" }, text, "agy"),
  agyBridge: define({ key: "providers.antigravity.bridge", env: "PI_ANTIGRAVITY_PI_TOOL_BRIDGE" }, flag, true),

  accounts: define({ key: "providers.accounts.entries" }, list(account), []),
  failoverRetries: define({ key: "providers.accounts.failover.retries" }, count(0, 100), 3),
  failoverCodes: define({ key: "providers.accounts.failover.codes" }, list(count(100, 599)), [429]),
  coolDownSeconds: define({ key: "providers.accounts.failover.coolDownSeconds" }, count(), 600),

  routes: optional({ key: "routes", env: `${ENV}_ROUTES` }, list(choice("api", "a2a", "acp", "agy", "cli")), [
    "acp",
    "cli",
  ]),
  apiKeyFallback: define({ key: "apiKeyFallback" }, choice("ask", "on", "off"), "ask", "off"),
  toolVisibility: define({ key: "toolVisibility" }, choice("all", "gemini"), "all"),
  searchEnabled: define({ key: "searchEnabled", env: `${ENV}_SEARCH` }, flag, true),
  searchOverride: define({ key: "override" }, flag, false),
  searchModel: optional({ env: "GEMINI_SEARCH_MODEL" }, text),
  searchParallel: define({ env: `${ENV}_SEARCH_PARALLEL` }, flag, true),
  resolveRedirects: define({ key: "resolveRedirects" }, flag, true),
  fetchAllowRanges: define({ key: "fetch.allowRanges" }, list(text), []),
  cacheEnabled: define({ key: "cacheEnabled", env: `${ENV}_CACHE` }, flag, true),
  recallEnabled: define({ key: "recallEnabled", env: `${ENV}_RECALL` }, flag, true),
  recallThreshold: optional({ env: `${ENV}_RECALL_THRESHOLD` }, fraction),
  recallMaxAgeMs: optional({ env: `${ENV}_RECALL_MAX_AGE_MS` }, count(0, Number.MAX_SAFE_INTEGER)),
  retentionDays: define({ env: `${ENV}_RESULT_RETENTION_DAYS` }, count(1), 90),
  offerModelAdapter: define({ env: `${ENV}_OFFER_MODEL_ADAPTER` }, flag, true),

  noPrewarm: define({ env: `${ENV}_NO_PREWARM` }, flag, false),
  idleTtlMs: define({ env: `${ENV}_IDLE_TTL_MS` }, count(1), 900_000),
  startupTimeoutMs: define({ env: `${ENV}_STARTUP_TIMEOUT_MS` }, count(1), 60_000),
  promptTimeoutMs: define({ env: `${ENV}_PROMPT_TIMEOUT_MS` }, count(), 1_800_000),
  promptIdleTimeoutMs: define({ env: `${ENV}_PROMPT_IDLE_TIMEOUT_MS` }, count(), 600_000),
  toolTimeoutMs: define({ env: `${ENV}_TOOL_TIMEOUT_MS` }, count(), 600_000),
  searchTimeoutMs: define({ env: "GEMINI_SEARCH_TIMEOUT" }, count(1), 60_000),
  a2aTimeoutMs: define({ env: "A2A_RESPONSE_TIMEOUT_MS" }, count(1), 45_000),
  maxPromptSessions: define({ env: `${ENV}_MAX_PROMPT_SESSIONS` }, count(1), 25),
  maxSessionInputTokens: define({ env: `${ENV}_MAX_SESSION_INPUT_TOKENS` }, count(1), 600_000),
  traceFile: optional({ env: `${ENV}_TRACE_FILE` }, text),
  debug: define({ env: "GCS_DEBUG" }, flag, false),
};

export type SettingName = keyof typeof SETTINGS;
export type Settings = { readonly [Name in SettingName]: (typeof SETTINGS)[Name]["default"] };

const KEYS = Object.values<Setting>(SETTINGS).flatMap(({ key }) => key?.toLowerCase() ?? []);

/** Whether a dotted path, in lower case, names a setting, a section above one, or a field of a policy or an account. */
export const isSettingPath = (path: string): boolean =>
  KEYS.some((key) => `${key}.`.startsWith(`${path}.`)) || /(permissionpolicy|\.entries\.\d+(\.env)?)\.\w+$/.test(path);

/** Marks a value that the file may hold but that cannot be read. */
export const UNREADABLE = Symbol("unreadable");

/** Validates the file's contents once and lays the variables over them. Each wrong value is one problem. */
export function resolveSettings(file: unknown, env: Env): { settings: Settings; problems: string[] } {
  const problems = new Set<string>();
  const saved = (key: string): unknown => {
    let value = file;
    const names = key.split(".");
    for (const [depth, name] of names.entries()) {
      if (value === undefined || value === UNREADABLE) break;
      if (!isRecord(value)) problems.add(`${names.slice(0, depth).join(".") || "The file"} must be an object.`);
      value = isRecord(value) ? (fieldOf(value, name) ?? undefined) : UNREADABLE;
    }
    return value;
  };
  const resolve = (setting: Setting): unknown => {
    const sources = [
      [setting.env, setting.env && env[setting.env]],
      [setting.key, setting.key && saved(setting.key)],
    ].filter(([, value]) => value !== undefined && value !== "");
    for (const [name, value] of sources) {
      const parsed = value === UNREADABLE ? undefined : setting.type.parse(value);
      if (parsed !== undefined) return parsed;
      if (value !== UNREADABLE) problems.add(`${name} must be ${setting.type.expected}.`);
    }
    return sources.length > 0 ? (setting.cautious ?? setting.default) : setting.default;
  };

  const values = Object.fromEntries(Object.entries(SETTINGS).map(([name, setting]) => [name, resolve(setting)]));
  // A single policy, saved before chat had its own, applies to chat too.
  if (saved(`${GEMINI}.chat.permissionPolicy`) === undefined && saved(`${GEMINI}.permissionPolicy`) !== undefined) {
    values.chatPolicy = values.toolsPolicy;
  }
  return { settings: values as Settings, problems: [...problems, ...misplacedKeys(file)] };
}

/** Unknown keys are kept and ignored, but one that looks like a restriction must not be ignored in silence. */
function misplacedKeys(value: unknown, parent = ""): string[] {
  return Object.entries(isRecord(value) ? value : {}).flatMap(([name, child]) => {
    const key = `${parent}${name}`.toLowerCase();
    const isFlat = name.includes(".");
    if (!isFlat && KEYS.some((other) => other.startsWith(`${key}.`))) return misplacedKeys(child, `${key}.`);
    const isSuspect = isFlat || parent.endsWith(".chat.") || /permission|denied|isolation|^chat$/i.test(name);
    return isSuspect && (isFlat || !KEYS.includes(key))
      ? `${parent}${name} is not a setting there, and has no effect. See docs/settings.md.`
      : [];
  });
}
