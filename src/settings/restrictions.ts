// The settings that limit access or spending. Their defaults may allow more than the user meant to, so when one cannot
// be read it is tightened instead.
import { uniformPolicy } from "../core/policy.ts";
import type { SettingName, Settings } from "../core/settings.ts";
import { disabledAccount } from "./account-list.ts";

export interface Restriction<T = unknown> {
  /** Whether a key that is misspelled, or in the wrong place, seems meant for this setting. */
  namedLike: RegExp;
  /** The value to use until it is fixed. */
  strictest: T;
  /** What that means for the user. */
  effect: string;
}

const spendLimit: Restriction<number | undefined> = {
  namedLike: /spend.?limit|daily|monthly/i,
  strictest: 0,
  effect: "paid work is refused",
};

const RESTRICTIONS: { [Name in SettingName]?: Restriction<Settings[Name]> } = {
  enabled: { namedLike: /\benabled\b/i, strictest: false, effect: "Gemini CLI is off" },
  chatPolicy: { namedLike: /permission/i, strictest: uniformPolicy("ask"), effect: "chat asks before using a tool" },
  toolsPolicy: {
    namedLike: /permission/i,
    strictest: { filesystemRead: false },
    effect: "the tools may not read files",
  },
  deniedPaths: { namedLike: /denied/i, strictest: ["*"], effect: "every path is denied" },
  isolation: { namedLike: /isolation/i, strictest: "worktree", effect: "chat needs a worktree" },
  continuation: { namedLike: /continuation/i, strictest: false, effect: "an empty reply is not continued" },
  continuationRetries: { namedLike: /maxRetries/i, strictest: 0, effect: "an empty reply is not continued" },
  agySignIn: { namedLike: /signIn/i, strictest: "google", effect: "agy uses its own sign-in" },
  agyBridge: { namedLike: /\bbridge\b/i, strictest: false, effect: "agy gets none of Pi's tools" },
  accounts: {
    namedLike: /\baccounts\b(?!\.failover)/i,
    strictest: [disabledAccount("unreadable")],
    effect: "no account is used",
  },
  failoverRetries: { namedLike: /failover/i, strictest: 0, effect: "a failed request is not retried" },
  failoverCodes: { namedLike: /failover/i, strictest: [], effect: "a failed request is not retried" },
  routes: {
    namedLike: /\broutes?\b/i,
    strictest: "unreadable",
    effect: "the tools use no route",
  },
  apiKeyFallback: { namedLike: /apiKeyFallback/i, strictest: "off", effect: "no key is billed as a fallback" },
  dailyLimit: spendLimit,
  monthlyLimit: spendLimit,
  toolVisibility: { namedLike: /toolVisibility/i, strictest: "gemini", effect: "only Gemini gets the tools" },
  searchEnabled: { namedLike: /searchEnabled/i, strictest: false, effect: "search is off" },
  resultStorage: { namedLike: /\bstorage\b/i, strictest: "memory", effect: "results are kept in memory only" },
  fetchAllowRanges: { namedLike: /allowRanges/i, strictest: [], effect: "no private address is fetched" },
  fetchUrlContext: { namedLike: /urlContext/i, strictest: false, effect: "Google is not asked for pages" },
  deepResearchBudget: { namedLike: /monthlyBudget/i, strictest: 0, effect: "every Deep Research job needs a yes" },
};

export const restrictionOn = (name: SettingName): Restriction | undefined => RESTRICTIONS[name];
