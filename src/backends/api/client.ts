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

/**
 * Google's own client for a key or a Cloud project. It takes 170 ms to import, so it is loaded here. Only with its
 * `own` fetch does it wait for a reply past Node's five minutes.
 */
export async function clientFor(credential: Credential, send: typeof fetch | "own" = fetch): Promise<GoogleGenAI> {
  const { GoogleGenAI } = await import("@google/genai");
  return withoutVariables(
    AMBIENT_VARIABLES,
    () => new GoogleGenAI(optionsFor(credential, send === "own" ? undefined : send)),
  );
}

function optionsFor(credential: Credential, send?: typeof fetch): GoogleGenAIOptions {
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
