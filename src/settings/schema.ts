import { uniformPolicy } from "../core/policy.ts";
import type { SettingName, Settings } from "../core/settings.ts";
import { ROUTE_NAMES } from "../core/settings.ts";
import { accountList } from "./account-list.ts";
import { deniedPathList } from "./denied-path-list.ts";
import { chatPolicy, toolsPolicy } from "./policy-type.ts";
import { addressRange, choice, count, dollars, flag, fraction, list, type SettingType, text } from "./value-types.ts";

export interface Setting<T = unknown> {
  /** The dotted path in the file, if the file can set it. */
  key?: string;
  /** The variable that overrides the file. */
  env?: string;
  type: SettingType<T>;
  default: T;
}

type Where = Pick<Setting, "key" | "env">;

const define = <T>(where: Where, type: SettingType<T>, fallback: NoInfer<T>): Setting<T> => ({
  ...where,
  type,
  default: fallback,
});
const optional = <T>(where: Where, type: SettingType<T>): Setting<T | undefined> =>
  define<T | undefined>(where, type, undefined);

const GEMINI = "providers.gemini-acp";
const ENV = "PI_GEMINI_ACP";

/** Every setting. descriptions.ts says what each one does, and restrictions.ts which of them fail closed. */
export const SETTINGS: { [Name in SettingName]: Setting<Settings[Name]> } = {
  enabled: define({ key: `${GEMINI}.enabled` }, flag, true),
  command: define({ key: `${GEMINI}.command`, env: `${ENV}_COMMAND` }, text, "gemini"),
  args: define({ key: `${GEMINI}.args`, env: `${ENV}_ARGS` }, list(text, /\s+/), ["--acp"]),
  apiKey: optional({ key: `${GEMINI}.apiKey` }, text),
  toolsModel: optional({ key: `${GEMINI}.model` }, text),
  serviceTier: define({ key: "serviceTier" }, choice("standard", "flex"), "standard"),
  toolsPolicy: define({ key: `${GEMINI}.permissionPolicy` }, toolsPolicy, { filesystemRead: false }),

  toolMode: define({ key: `${GEMINI}.chat.tools` }, choice("auto", "direct", "pi", "native"), "auto"),
  noDirect: define({ env: `${ENV}_NO_DIRECT` }, flag, false),
  chatPolicy: define({ key: `${GEMINI}.chat.permissionPolicy` }, chatPolicy, uniformPolicy(true)),
  deniedPaths: define({ key: `${GEMINI}.chat.deniedPaths` }, deniedPathList, []),
  appendSystemPrompt: define({ key: `${GEMINI}.chat.appendSystemPrompt` }, flag, true),
  appendAgents: define({ key: `${GEMINI}.chat.appendAgents` }, flag, true),
  appendTools: define({ key: `${GEMINI}.chat.appendTools` }, flag, true),
  maxHistoryMessages: optional({ key: `${GEMINI}.chat.maxHistoryMessages` }, count()),
  maxHistoryChars: optional({ key: `${GEMINI}.chat.maxHistoryChars` }, count()),
  isolation: define({ key: "isolation" }, choice("none", "worktree"), "none"),
  continuation: define({ key: "continuation.enabled" }, flag, true),
  continuationRetries: define({ key: "continuation.maxRetries" }, count(0, 20), 2),

  agySignIn: define(
    { key: "providers.antigravity.signIn" },
    choice("auto", "api-key", "cloud", "business", "google"),
    "auto",
  ),
  agyBinary: define({ key: "providers.antigravity.command", env: "AGY_BINARY" }, text, "agy"),
  agyBridge: define({ key: "providers.antigravity.bridge", env: "PI_ANTIGRAVITY_PI_TOOL_BRIDGE" }, flag, true),

  accounts: define({ key: "providers.accounts.entries" }, accountList, []),
  failoverRetries: define({ key: "providers.accounts.failover.retries" }, count(0, 100), 3),
  failoverCodes: define({ key: "providers.accounts.failover.codes" }, list(count(100, 599)), [429]),
  coolDownSeconds: define({ key: "providers.accounts.failover.coolDownSeconds" }, count(), 600),

  routes: optional({ key: "routes", env: `${ENV}_ROUTES` }, list(choice(...ROUTE_NAMES))),
  apiKeyFallback: define({ key: "apiKeyFallback" }, choice("ask", "on", "off"), "ask"),
  pairedEndpoints: define({ key: "pairedEndpoints" }, list(text), []),
  dailyLimit: optional({ key: "spendLimits.daily" }, dollars),
  monthlyLimit: optional({ key: "spendLimits.monthly" }, dollars),
  toolVisibility: define({ key: "toolVisibility" }, choice("all", "gemini"), "all"),
  searchEnabled: define({ key: "searchEnabled", env: `${ENV}_SEARCH` }, flag, true),
  searchOverride: define({ key: "override" }, flag, false),
  searchModel: optional({ env: "GEMINI_SEARCH_MODEL" }, text),
  searchParallel: define({ env: `${ENV}_SEARCH_PARALLEL` }, flag, true),
  resolveRedirects: define({ key: "resolveRedirects" }, flag, true),
  fetchAllowRanges: define({ key: "fetch.allowRanges" }, list(addressRange), []),
  fetchTrustProxy: define({ key: "fetch.trustProxy" }, flag, false),
  fetchUrlContext: define({ key: "fetch.urlContext" }, flag, true),
  deepResearchAgent: define({ key: "deepResearch.agent" }, text, "deep-research-preview-04-2026"),
  deepResearchBudget: define({ key: "deepResearch.monthlyBudget" }, dollars, 0),
  cacheEnabled: define({ key: "cacheEnabled", env: `${ENV}_CACHE` }, flag, true),
  recallEnabled: define({ key: "recallEnabled", env: `${ENV}_RECALL` }, flag, true),
  recallThreshold: optional({ env: `${ENV}_RECALL_THRESHOLD` }, fraction),
  recallMaxAgeMs: optional({ env: `${ENV}_RECALL_MAX_AGE_MS` }, count(0, Number.MAX_SAFE_INTEGER)),
  retentionDays: define({ env: `${ENV}_RESULT_RETENTION_DAYS` }, count(1), 90),
  resultStorage: define({ key: "results.storage" }, choice("disk", "memory"), "disk"),
  shareResults: define({ key: "results.shareAcrossProjects" }, flag, false),
  maxResultMegabytes: define({ key: "results.maxMegabytes" }, count(1), 1000),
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
