export const DEFAULT_MODEL = "gemini-3.8-flash";
/** Lets Gemini CLI pick a model for each prompt. */
export const AUTO_MODEL = "gemini-auto";

const PRO = "gemini-3.1-pro-preview";
const LITE = "gemini-3.5-flash-lite";

/** Offered until a CLI has said which models the account has. */
export const BUILT_IN_MODELS = [DEFAULT_MODEL, PRO, LITE, "gemini-3-flash-preview", AUTO_MODEL];

/** Ids that Google shut down or reroutes, with their successors. */
export const RETIRED_MODELS: Readonly<Record<string, string>> = {
  "gemini-3-pro-preview": PRO,
  "gemini-3.1-flash-preview": DEFAULT_MODEL,
  "gemini-3.1-flash-lite-preview": LITE,
  "gemini-3.5-flash": "gemini-3.6-flash",
  "gemini-3.7-flash": DEFAULT_MODEL,
  "gemini-2.5-pro": DEFAULT_MODEL,
  "gemini-2.5-flash": LITE,
  "gemini-2.0-flash": DEFAULT_MODEL,
  "gemini-2.0-flash-001": DEFAULT_MODEL,
  "gemini-2.0-flash-lite": LITE,
  "gemini-2.0-flash-lite-001": LITE,
};

const ALIASES = new Map(
  Object.entries({
    auto: AUTO_MODEL,
    pro: PRO,
    "pro-preview": PRO,
    "3.1-pro": PRO,
    "3-pro": PRO,
    flash: DEFAULT_MODEL,
    "flash-preview": DEFAULT_MODEL,
    "3-flash": "gemini-3-flash-preview",
    lite: LITE,
    "flash-lite": LITE,
    "3.1-flash-lite": LITE,
    // Gemini CLI's variant of Pro for agents with their own tools: the same model at the same price.
    [`${PRO}-customtools`]: PRO,
    ...RETIRED_MODELS,
  }),
);

/** The current id for whatever a user typed or saved: an alias, a retired id, `models/…`, `gemini-acp/…`, or an id as it is. */
export function currentModelId(name: string): string {
  const bare = name
    .trim()
    .toLowerCase()
    .replace(/^(models|gemini-acp|google)\//, "");
  const id = /^\d/.test(bare) ? `gemini-${bare}` : bare;
  return ALIASES.get(bare) ?? ALIASES.get(id) ?? id;
}
