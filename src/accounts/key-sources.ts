// The places outside Gemini CLI's own files where a user can keep an API key.
import type { Failure } from "../core/failure.ts";
import type { Runtime } from "../runtime/runtime.ts";
import type { VariableSource } from "./credentials.ts";

const GOOGLE_ENDPOINT = "https://generativelanguage.googleapis.com";

/** Google's SDK reads `GOOGLE_API_KEY`, but so do programs for its other APIs, so it is billed only once chosen. */
export const sdkKey = ({ env }: Runtime): string | undefined => env.GOOGLE_API_KEY?.trim() || undefined;

export const noKey = (runtime: Runtime): Failure => ({
  kind: "auth",
  message: "There is no API key.",
  fix: {
    lead: sdkKey(runtime)
      ? "Set GEMINI_API_KEY or, to use the one in GOOGLE_API_KEY, run"
      : "Set GEMINI_API_KEY, or run",
    command: "setup",
  },
});

/** Keys that the user saved for this package. Saving one is consent to have it billed. */
export function savedKeys({ settings, hostKeys }: Runtime): VariableSource[] {
  const saved = { "the apiKey setting": settings.current.apiKey, "Pi's login for Gemini CLI": hostKeys.own };
  return Object.entries(saved).flatMap(([name, key]) => (key ? { name, env: { GEMINI_API_KEY: key } } : []));
}

/** The key of the host's own Google provider, with the endpoint and headers that the host uses it with. */
export function hostGoogleKey({ hostKeys: { google }, env: exported }: Runtime): VariableSource[] {
  if (!google) return [];
  const [, baseUrl = google.baseUrl, version] = /^(\w+:\/\/.+)\/([^/]+)\/?$/.exec(google.baseUrl ?? "") ?? [];
  const headers = Object.entries(google.headers ?? {}).map(([name, value]) => `${name}: ${value}`);
  const env = {
    GEMINI_API_KEY: google.apiKey,
    GOOGLE_GEMINI_BASE_URL: exported.GOOGLE_GEMINI_BASE_URL || (baseUrl === GOOGLE_ENDPOINT ? undefined : baseUrl),
    GOOGLE_GENAI_API_VERSION: version === "v1beta" ? undefined : version,
    GEMINI_CLI_CUSTOM_HEADERS: headers.join(", ") || undefined,
  };
  return [{ name: "Pi's login for Google", env, keepsEndpointToItself: true }];
}
