// The settings as the rest of the package reads them. settings/schema.ts gives each its key, variable and default.
import type { Policy, ToolsPolicy } from "./policy.ts";

export type Env = Readonly<Record<string, string | undefined>>;

/** In the automatic order. */
export const ROUTE_NAMES = ["api", "acp", "a2a", "agy", "cli"] as const;
export type RouteName = (typeof ROUTE_NAMES)[number];

export interface AccountEntry {
  name: string;
  enabled: boolean;
  env: Record<string, string>;
}

export type Settings = Readonly<{
  // Gemini CLI
  enabled: boolean;
  command: string;
  args: string[];
  apiKey: string | undefined;

  // Chat
  toolMode: "auto" | "direct" | "pi" | "native";
  /** Keeps `auto` from choosing `direct`. */
  noDirect: boolean;
  chatPolicy: Policy;
  deniedPaths: string[];
  appendSystemPrompt: boolean;
  appendAgents: boolean;
  appendTools: boolean;
  maxHistoryMessages: number | undefined;
  maxHistoryChars: number | undefined;
  isolation: "none" | "worktree";
  continuation: boolean;
  continuationRetries: number;

  // Antigravity
  agySignIn: "auto" | "api-key" | "cloud" | "business" | "google";
  agyBinary: string;
  agyBridge: boolean;

  // Who pays
  /** Empty only if the user has listed none: an entry that cannot be read is here, disabled. */
  accounts: AccountEntry[];
  failoverRetries: number;
  failoverCodes: number[];
  coolDownSeconds: number;
  /** Unset or empty means the automatic order. No route is used while the setting is `unreadable`. */
  routes: RouteName[] | "unreadable" | undefined;
  apiKeyFallback: "ask" | "on" | "off";
  /** The keys and endpoints that the user has agreed to have used together. */
  pairedEndpoints: string[];
  /** In dollars. 0 refuses all paid work. */
  dailyLimit: number | undefined;
  monthlyLimit: number | undefined;

  // Tools
  toolsModel: string | undefined;
  /** For the tools. Chat is always on the standard tier. */
  serviceTier: "standard" | "flex";
  toolsPolicy: ToolsPolicy;
  toolVisibility: "all" | "gemini";
  searchEnabled: boolean;
  searchOverride: boolean;
  searchModel: string | undefined;
  searchParallel: boolean;
  resolveRedirects: boolean;
  fetchAllowRanges: string[];
  fetchTrustProxy: boolean;
  fetchUrlContext: boolean;
  deepResearchAgent: string;
  /** The dollars a month within which a job starts with nobody asked. */
  deepResearchBudget: number;
  offerModelAdapter: boolean;

  // Stored results
  cacheEnabled: boolean;
  recallEnabled: boolean;
  recallThreshold: number | undefined;
  recallMaxAgeMs: number | undefined;
  retentionDays: number;
  resultStorage: "disk" | "memory";
  shareResults: boolean;
  maxResultMegabytes: number;

  // Processes and deadlines
  noPrewarm: boolean;
  idleTtlMs: number;
  startupTimeoutMs: number;
  promptTimeoutMs: number;
  promptIdleTimeoutMs: number;
  toolTimeoutMs: number;
  searchTimeoutMs: number;
  a2aTimeoutMs: number;
  maxPromptSessions: number;
  maxSessionInputTokens: number;
  traceFile: string | undefined;
  debug: boolean;
}>;

export type SettingName = keyof Settings;

/** Values to save. `undefined` removes one. Of a policy, only the given capabilities change. */
export type Changes = {
  [Name in SettingName]?: (Settings[Name] extends Policy ? Partial<Policy> : Settings[Name]) | undefined;
};

export interface SettingsStore {
  readonly path: string;
  readonly current: Settings;
  /** What is wrong with the file or the variables, each with its fix. */
  readonly problems: string[];
  /** Why the file cannot be parsed, if so. It may hold any limit, so until then nothing is sent and no file is read. */
  readonly fault: string | undefined;
  /** A function is given the settings that the file holds at that moment, without the variables. */
  save(changes: Changes | ((settings: Settings) => Changes)): Promise<void>;
  /** Rewrites a file that is in an older form. What it means does not change. */
  migrate(): Promise<void>;
  /** For one request. It reads the file once, and again only after this process has saved a change, such as a consent. */
  pinned(): SettingsStore;
}
