// Builds one credential out of the places where its variables can be set.
import type { Credential, SignIn } from "../core/account.ts";
import { digestOf } from "../core/digest.ts";
import type { Env } from "../core/settings.ts";

/** One place that can set a credential's variables: an account's entry, the environment, a `.env` file, a setting. */
export interface VariableSource {
  /** The environment has none, and goes by the name of the variable. */
  name?: string;
  env: Env;
  /** If it holds a key, its endpoint and headers are used with no other. An exported endpoint is for every key. */
  keepsEndpointToItself?: boolean;
}

export type GeminiSignIn = Extract<SignIn, "api-key" | "cloud" | "code-assist">;

const REQUEST_VARIABLES = ["GEMINI_CLI_CUSTOM_HEADERS", "GEMINI_API_KEY_AUTH_MECHANISM", "GOOGLE_GENAI_API_VERSION"];
const PROJECT_VARIABLES = ["GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_PROJECT_ID", "GOOGLE_APPLICATION_CREDENTIALS"];

/** What Gemini CLI 0.72 reads for each sign-in. */
const VARIABLES: Record<GeminiSignIn, { key: string; endpoint: string; others: string[] }> = {
  "api-key": { key: "GEMINI_API_KEY", endpoint: "GOOGLE_GEMINI_BASE_URL", others: REQUEST_VARIABLES },
  cloud: {
    key: "GOOGLE_API_KEY",
    endpoint: "GOOGLE_VERTEX_BASE_URL",
    others: [...REQUEST_VARIABLES, ...PROJECT_VARIABLES, "GOOGLE_CLOUD_LOCATION"],
  },
  "code-assist": {
    key: "GOOGLE_CLOUD_ACCESS_TOKEN",
    endpoint: "CODE_ASSIST_ENDPOINT",
    others: ["GEMINI_CLI_CUSTOM_HEADERS", "GOOGLE_GENAI_USE_GCA", ...PROJECT_VARIABLES],
  },
};

/** The CLI takes a blank value of this variable for an address, so the default is spelled out. */
const CODE_ASSIST_ENDPOINT = "https://cloudcode-pa.googleapis.com";

/** The version that Pi and Gemini CLI call. Left to itself, Google's client calls `v1`, which some relays lack. */
export const usualApiVersion = (signIn: SignIn): string => (signIn === "cloud" ? "v1beta1" : "v1beta");

const variableNamesOf = (signIn: GeminiSignIn): string[] => {
  const { key, endpoint, others } = VARIABLES[signIn];
  return [key, endpoint, ...others];
};

/** The credential for a sign-in. `sources` are in order of precedence, and `overrides` outrank them all. */
export function buildCredential(signIn: GeminiSignIn, sources: VariableSource[], overrides: Env = {}): Credential {
  const names = VARIABLES[signIn];
  const keySource = sources.find(({ env }) => env[names.key]);
  const key = keySource?.env[names.key];
  const holdsAnotherKey = ({ env }: VariableSource): boolean => Boolean(env[names.key]) && env[names.key] !== key;
  const ranked = [
    overrides,
    // What was written beside the key outranks what was set for keys in general.
    keySource?.keepsEndpointToItself ? keySource.env : {},
    ...sources.filter((source) => !(source.keepsEndpointToItself && holdsAnotherKey(source))).map(({ env }) => env),
  ];
  const lookUp = (name: string): string => ranked.find((env) => env[name] !== undefined)?.[name]?.trim() ?? "";

  const env = Object.fromEntries(variableNamesOf(signIn).map((name) => [name, lookUp(name)]));
  env[names.key] = key?.trim() ?? "";
  const [, root, version] = /^(.*?)(?:\/(v\d+(?:alpha|beta)?\d*))?\/*$/s.exec(env[names.endpoint] ?? "") ?? [];
  const baseUrl = root || undefined;
  // A program adds the version itself. The usual one stays blank, so that naming it makes no other credential.
  if (version && signIn !== "code-assist")
    env.GOOGLE_GENAI_API_VERSION = version === usualApiVersion(signIn) ? "" : version;
  env[names.endpoint] = baseUrl ?? (signIn === "code-assist" ? CODE_ASSIST_ENDPOINT : "");
  const apiKey = (signIn !== "code-assist" && env[names.key]) || undefined;
  const bearer = apiKey && env.GEMINI_API_KEY_AUTH_MECHANISM === "bearer" && { Authorization: `Bearer ${apiKey}` };
  const project = env.GOOGLE_CLOUD_PROJECT || env.GOOGLE_CLOUD_PROJECT_ID || undefined;
  const location = env.GOOGLE_CLOUD_LOCATION || undefined;
  return {
    signIn,
    source: keySource ? (keySource.name ?? names.key) : "Gemini CLI's own login",
    id: digestOf([signIn, env]).slice(0, 16),
    isConfirmed: key !== undefined || (signIn === "cloud" && project !== undefined && location !== undefined),
    apiKey,
    baseUrl,
    apiVersion: env.GOOGLE_GENAI_API_VERSION || undefined,
    headers: { ...parseHeaders(env.GEMINI_CLI_CUSTOM_HEADERS ?? ""), ...bearer },
    project,
    location,
    env,
  };
}

/** Reads `Name: value, Other: value`. A value may hold commas, so only one before the next name divides. */
function parseHeaders(written: string): Record<string, string> {
  const pairs = written.split(/,\s*(?=[^\s,:]+\s*:)/).flatMap((header) => {
    const [, name, value = ""] = /^\s*([^\s:]+)\s*:(.*)$/s.exec(header) ?? [];
    return name ? [[name, value.trim()]] : [];
  });
  return Object.fromEntries(pairs);
}

/** Its key or token, if we can see one. */
export const secretOf = ({ apiKey, env }: Credential): string | undefined =>
  apiKey ?? (env.GOOGLE_CLOUD_ACCESS_TOKEN || undefined);

/** The endpoint that its variables name, which a program inherits even where we make no call to it ourselves. */
export const namedEndpointOf = ({ env }: Credential): string | undefined =>
  Object.values(VARIABLES)
    .map(({ endpoint }) => env[endpoint])
    .find(Boolean);

/** Whether two accounts send the same key in the same way. */
export const isSameKey = (a?: Credential, b?: Credential): boolean => a?.apiKey !== undefined && a.id === b?.id;

/** Whether the API can be called with it directly. Only Google's own programs may present a Google sign-in. */
export const isDirectlyUsable = (credential: Credential | undefined): credential is Credential =>
  credential?.isConfirmed === true && (credential.signIn === "api-key" || credential.signIn === "cloud");

/** A credential that stays inside a program, of which we know only the kind. */
export const programCredential = (signIn: SignIn, source: string): Credential => ({
  signIn,
  source,
  id: signIn,
  isConfirmed: false,
  headers: {},
  env: {},
});
