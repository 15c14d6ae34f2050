// Every key, token and secret header value that we can see, whether or not an account uses it.
import { dirname } from "node:path";
import type { Credential } from "../core/account.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { envFileIn, geminiFolder } from "./cli-files.ts";
import { buildCredential, type GeminiSignIn, type VariableSource } from "./credentials.ts";
import { expandedEntry } from "./gemini-accounts.ts";
import { hostGoogleKey, savedKeys } from "./key-sources.ts";

const SIGN_INS: GeminiSignIn[] = ["api-key", "cloud", "code-assist"];
const SECRET_HEADER = /auth|key|token|secret|pass|cookie|credential|signature|session/i;

export const heldSecrets = (runtime: Runtime): string[] => writtenCredentials(runtime).flatMap(secretsOf);

/** The credentials that each place would give alone, so each holds only what the user wrote together. */
export function writtenCredentials(runtime: Runtime): Credential[] {
  const entries = runtime.settings.current.accounts.map((entry) => expandedEntry(runtime, entry));
  const sources: VariableSource[] = [
    { env: runtime.env },
    ...savedKeys(runtime),
    ...hostGoogleKey({ ...runtime, env: {} }),
    ...entries,
    ...[{ env: {} }, ...entries].flatMap((account) => readableEnvFile(dirname(geminiFolder(runtime, account)))),
  ];
  return sources.flatMap((source) => SIGN_INS.map((signIn) => buildCredential(signIn, [source])));
}

function readableEnvFile(folder: string): VariableSource[] {
  try {
    const file = envFileIn(folder);
    return file ? [file] : [];
  } catch {
    // The account then sends nothing, and says why.
    return [];
  }
}

function secretsOf({ apiKey, env, headers, baseUrl }: Credential): string[] {
  const headerValues = Object.entries(headers)
    .filter(([name]) => SECRET_HEADER.test(name))
    .map(([, value]) => value.replace(/^(Bearer|Basic|Token)\s+/i, ""));
  const password = baseUrl && URL.parse(baseUrl)?.password;
  return [apiKey, env.GOOGLE_CLOUD_ACCESS_TOKEN, password, ...headerValues].flatMap((secret) => secret || []);
}
