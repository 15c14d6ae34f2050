import type { GoogleGenAI, GoogleGenAIOptions } from "@google/genai";
import { usualApiVersion } from "../../accounts/credentials.ts";
import type { Credential } from "../../core/account.ts";

/**
 * Google's client fills in from these, which may be another account's. It also prints which of them it prefers, into
 * the host's screen or output.
 */
const AMBIENT_VARIABLES = [
  "GEMINI_API_KEY",
  "GOOGLE_API_KEY",
  "GOOGLE_CLOUD_PROJECT",
  "GOOGLE_CLOUD_LOCATION",
  "GOOGLE_GEMINI_BASE_URL",
  "GOOGLE_VERTEX_BASE_URL",
  "GOOGLE_GENAI_API_VERSION",
];
/** Where undici keeps the dispatcher that the host has set up, with its proxy. */
const GLOBAL_DISPATCHER = Symbol.for("undici.globalDispatcher.1");

/** Google's own client for a key or a Cloud project. It takes 170 ms to import, so it is loaded here. */
export async function clientFor(credential: Credential, send: typeof fetch = fetch): Promise<GoogleGenAI> {
  const { GoogleGenAI } = await import("@google/genai");
  return withoutVariables(AMBIENT_VARIABLES, () => new GoogleGenAI(optionsFor(credential, send)));
}

/** Node's `fetch` gives up after five minutes of silence, and a long thought or the flex tier can outlast that. */
export function patientFetch(...[url, init]: Parameters<typeof fetch>): Promise<Response> {
  const dispatch = (options: object, handler: unknown): boolean =>
    Reflect.get(globalThis, GLOBAL_DISPATCHER).dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler);
  return fetch(url, { ...init, dispatcher: { dispatch } } as RequestInit);
}

function optionsFor(credential: Credential, send: typeof fetch): GoogleGenAIOptions {
  const { signIn, apiKey, baseUrl, apiVersion = usualApiVersion(signIn), headers, project, location, env } = credential;
  const httpOptions = { headers, fetch: send, apiVersion, ...(baseUrl && { baseUrl }) };
  if (apiKey) return { vertexai: signIn === "cloud", apiKey, httpOptions };
  const keyFilename = env.GOOGLE_APPLICATION_CREDENTIALS || undefined;
  return { vertexai: true, project, location, googleAuthOptions: { keyFilename }, httpOptions };
}

/** `create` must be synchronous, so that no other code sees the variables missing. */
function withoutVariables<T>(names: string[], create: () => T): T {
  const hidden = Object.entries(process.env).filter(([name]) => names.includes(name));
  for (const [name] of hidden) delete process.env[name];
  try {
    return create();
  } finally {
    Object.assign(process.env, Object.fromEntries(hidden));
  }
}
