// What each setting does. The settings screen, the JSON Schema and the manual's reference all show these words.
import { DEFAULT_MODEL } from "../core/models.ts";
import type { SettingName } from "../core/settings.ts";

/** In the reference's order, under its headings. A setting that is unset by default says what that means. */
export const DESCRIPTION_GROUPS = {
  "Programs and accounts": {
    enabled: "Whether Gemini CLI is used at all.",
    command: "Gemini CLI's name or path.",
    args: "Gemini CLI's arguments. In the variable, spaces separate them.",
    apiKey: "A Gemini API key. Saving it is consent to bill it, and moves `agy` to it.",
    agyBinary: "Antigravity CLI's name or path.",
    agySignIn: "How `agy` signs in. A personal Google sign-in allows only thin chat.",
    agyBridge: "Whether `agy` is offered Pi's skills and MCP tools.",
    accounts: "Your accounts, in order. Each has a `name`, and may have `env` and `enabled`.",
    failoverRetries: "How many times a throttled request waits on one account before the next is tried.",
    failoverCodes: "The HTTP statuses that count as throttling.",
    coolDownSeconds: "How long an account with a used-up quota is skipped, when Google names no reset time.",
  },
  Spending: {
    dailyLimit: "The dollars that may be spent in a day. Unset, there is no limit, and 0 refuses all paid work.",
    monthlyLimit: "The dollars that may be spent in a month.",
    apiKeyFallback: "Whether the tools may bill a key when your Google sign-in fails.",
    pairedEndpoints: "The keys that you have agreed to send to another endpoint, each as a host and a digest.",
    serviceTier:
      "With `flex` the tools pay half, and Google may take 15 minutes or turn a request away. " +
      "It needs a paid key or a Cloud project, and no route but `api` may then bill by the token.",
    deepResearchBudget: "The dollars a month within which Deep Research starts without asking you.",
  },
  Chat: {
    toolMode: "`direct` runs no CLI, `pi` runs Gemini CLI with Pi's tools, and `native` runs it with its own.",
    noDirect: "Whether the `auto` tool mode runs Gemini CLI even on a key.",
    chatPolicy: 'What a chat model may do. Each capability is `true`, `false` or `"ask"`.',
    deniedPaths: "The paths that file tools may not touch, besides the usual credentials. This is not a sandbox.",
    isolation: "Whether a new chat works in a git worktree of its own.",
    appendSystemPrompt: "Whether Pi's system prompt and its list of skills are sent.",
    appendAgents: "Whether the AGENTS.md files that Pi found are sent.",
    appendTools: "Whether the system prompt's section on tools is sent. The tools are offered either way.",
    maxHistoryMessages: "The most messages that a new Gemini CLI or `agy` session is sent. Unset, there is no limit.",
    maxHistoryChars:
      "The most characters that a new Gemini CLI or `agy` session is sent. Unset, it follows the model; 0 is no limit.",
    continuation: "Whether the model is asked to go on after an empty reply.",
    continuationRetries: "How many times in a row the model is asked to go on, up to 20.",
  },
  Tools: {
    toolsModel: `The model that the tools use. Unset, it is \`${DEFAULT_MODEL}\`. It does not affect chat.`,
    searchModel: "The model that searches use. Unset, it is the tools' model.",
    toolsPolicy: "Whether the tools may send your files to Google.",
    routes:
      "The routes that the tools try, in order, from `api`, `acp`, `a2a`, `agy` and `cli`. Unset, it is automatic.",
    toolVisibility: "Whether every model is offered the tools, or only Gemini models.",
    searchEnabled: "Whether the tools may search Google. Searching your own documents works either way.",
    searchOverride: "Whether `gemini_cli_search` is offered in place of other extensions' search tools.",
    searchParallel: "Whether several searches may run at once.",
    resolveRedirects: "Whether Google's redirect links are turned into the real addresses.",
    fetchAllowRanges: "The private address ranges that the tools may fetch from.",
    fetchTrustProxy: "Whether a proxy is given host names, in place of the addresses that were checked.",
    fetchUrlContext: "Whether `gemini_read` may ask Google for a public page that it cannot read.",
    deepResearchAgent: "The name of Google's agent for Deep Research.",
    offerModelAdapter: "Whether the pi-scraper extension may use Gemini, as its provider `gemini-acp`.",
  },
  "Stored results": {
    cacheEnabled: "Whether a recent result is reused for the same request.",
    recallEnabled: "Whether results are indexed, so that they can be found by their words.",
    recallThreshold:
      "The share of words, from 0 to 1, that `useRecall` needs two questions to have in common. Unset, it is 1.",
    recallMaxAgeMs: "How old a result `useRecall` may reuse. Unset, it is 7 days.",
    resultStorage: "Where results are kept. Memory holds the newest 100 MB until the session ends.",
    shareResults: "Whether the tools may reuse, find and open the results of your other projects.",
    retentionDays: "How many days results and saved Gemini CLI sessions are kept.",
    maxResultMegabytes: "The space that stored results may take. Past it, the oldest are deleted.",
  },
  "Processes and time limits": {
    noPrewarm: "Whether Gemini CLI and `agy` wait for a prompt before they start.",
    idleTtlMs: "How long an idle Gemini CLI or `agy` is kept running. One with a background task is always kept.",
    startupTimeoutMs: "How long each step of starting either program may take.",
    promptIdleTimeoutMs: "How long a silence counts as a stall. 0 is no limit.",
    toolTimeoutMs: "How long a call to one of Gemini CLI's or `agy`'s own tools may take. 0 is no limit.",
    promptTimeoutMs: "How long a whole turn may take. 0 is no limit.",
    searchTimeoutMs: "How long one try at a search may take.",
    a2aTimeoutMs: "How long one try at a search may take on the `a2a` route.",
    maxPromptSessions: "How many sessions a Gemini CLI process serves before it is replaced, since it never frees one.",
    maxSessionInputTokens: "The size at which a Gemini CLI or `agy` session is replaced, at the next prompt.",
    traceFile: "Where to write a trace, which holds times and codes but no text.",
    debug: "Whether that trace is written to `~/.pi/gemini-acp/debug.log`.",
  },
} satisfies Record<string, Partial<Record<SettingName, string>>>;

export const DESCRIPTIONS: Record<SettingName, string> = Object.assign({}, ...Object.values(DESCRIPTION_GROUPS));
