import type { SignIn } from "./account.ts";

export const DEFAULT_MODEL = "gemini-3.8-flash";
/** Lets Gemini CLI pick a model for each prompt. */
export const AUTO_MODEL = "gemini-auto";
export const PRO_MODEL = "gemini-3.1-pro-preview";
export const LITE_MODEL = "gemini-3.5-flash-lite";

/** Offered to a licence until Gemini CLI has said which models it has. */
export const BUILT_IN_MODELS = [DEFAULT_MODEL, PRO_MODEL, LITE_MODEL, "gemini-3-flash-preview", AUTO_MODEL];

/** The current chat models of Pi's catalogue for Vertex, and below for the Gemini API. A test holds them to it. */
export const CLOUD_MODELS = [
  DEFAULT_MODEL,
  ...["hydrogen", "neon", "argon", "carbon"].map((name) => `gemini-4-${name}`),
  PRO_MODEL,
  LITE_MODEL,
  "gemini-3.6-flash",
  "gemini-3.1-flash-lite",
  "gemini-3-flash-preview",
];
export const KEY_MODELS = [
  ...CLOUD_MODELS,
  "gemini-helium",
  "gemini-2.5-flash-lite",
  ...["flash", "flash-lite", "pro"].map((family) => `gemini-${family}-latest`),
];

/** Ids that Google has shut down, with their successors. */
const SHUT_DOWN_MODELS: Readonly<Record<string, string>> = {
  "gemini-3-pro-preview": PRO_MODEL,
  "gemini-3.1-flash-preview": DEFAULT_MODEL,
  "gemini-3.1-flash-lite-preview": LITE_MODEL,
  "gemini-2.0-flash": DEFAULT_MODEL,
  "gemini-2.0-flash-001": DEFAULT_MODEL,
  "gemini-2.0-flash-lite": LITE_MODEL,
  "gemini-2.0-flash-lite-001": LITE_MODEL,
};

/** Adds the ids that the Gemini API passes on to a successor. Vertex and Code Assist have dates of their own. */
export const RETIRED_MODELS: Readonly<Record<string, string>> = {
  ...SHUT_DOWN_MODELS,
  "gemini-3.5-flash": "gemini-3.6-flash",
  "gemini-3.7-flash": DEFAULT_MODEL,
  "gemini-2.5-pro": DEFAULT_MODEL,
  "gemini-2.5-flash": LITE_MODEL,
};

const ALIASES = new Map(
  Object.entries({
    auto: AUTO_MODEL,
    pro: PRO_MODEL,
    "pro-preview": PRO_MODEL,
    "3.1-pro": PRO_MODEL,
    "3-pro": PRO_MODEL,
    flash: DEFAULT_MODEL,
    "flash-preview": DEFAULT_MODEL,
    "3-flash": "gemini-3-flash-preview",
    lite: LITE_MODEL,
    "flash-lite": LITE_MODEL,
    "3.1-flash-lite": LITE_MODEL,
    // Gemini CLI's variant of Pro for agents with their own tools: the same model at the same price.
    [`${PRO_MODEL}-customtools`]: PRO_MODEL,
  }),
);

/** The id for whatever a user typed or saved: an alias, `models/…`, `gemini-acp/…`, or an id as it is. */
export function currentModelId(name: string): string {
  const bare = name
    .trim()
    .toLowerCase()
    .replace(/^(models|gemini-acp|google)\//, "");
  const id = /^\d/.test(bare) ? `gemini-${bare}` : bare;
  return ALIASES.get(bare) ?? ALIASES.get(id) ?? id;
}

/**
 * The model that serves `name` on a sign-in's endpoint. `offered` is a Code Assist account's own list: there, a default
 * or a retired id that the account lacks becomes its newest model of that family. Any other id is sent as it is.
 */
export function resolveModel(name: string, signIn: SignIn = "api-key", offered: readonly string[] = []): string {
  const id = currentModelId(name);
  if (signIn !== "code-assist") return successorIn(signIn === "cloud" ? SHUT_DOWN_MODELS : RETIRED_MODELS, id);
  if (offered.includes(id)) return id;
  const isReplaceable = BUILT_IN_MODELS.includes(id) || Object.hasOwn(RETIRED_MODELS, id);
  return (isReplaceable && newestLike(id, offered)) || successorIn(SHUT_DOWN_MODELS, id);
}

const successorIn = (table: Readonly<Record<string, string>>, id: string): string =>
  (Object.hasOwn(table, id) && table[id]) || id;

const familyOf = (id: string): string | undefined => /flash-lite|flash|pro/.exec(id)?.[0];

function newestLike(id: string, offered: readonly string[]): string | undefined {
  const versionOf = (model: string): number => Number.parseFloat(model.replace("gemini-", ""));
  const family = familyOf(id);
  return offered.filter((model) => family && familyOf(model) === family).sort((a, b) => versionOf(b) - versionOf(a))[0];
}
