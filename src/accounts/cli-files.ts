// What Gemini CLI's own files say about its sign-in. No file that holds a token is ever opened.
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import type { Account, SignIn } from "../core/account.ts";
import { isRecord } from "../core/json.ts";
import type { Env } from "../core/settings.ts";
import type { Environment } from "../runtime/environment.ts";
import { readTextFile } from "../runtime/text-file.ts";
import { salvageJsonc } from "../settings/jsonc.ts";
import type { GeminiSignIn, VariableSource } from "./credentials.ts";

/** The values of the CLI's setting `security.auth.selectedType`. */
const AUTH_TYPES: Record<string, GeminiSignIn> = {
  // Since June 2026 the only Google sign-in that the CLI serves is a Code Assist licence.
  "oauth-personal": "code-assist",
  "cloud-shell": "code-assist",
  "compute-default-credentials": "code-assist",
  "vertex-ai": "cloud",
  "gemini-api-key": "api-key",
  gateway: "api-key",
};

/** The value that selects each sign-in. */
export const CLI_AUTH_TYPES: Partial<Record<SignIn, string>> = {
  "api-key": "gemini-api-key",
  cloud: "vertex-ai",
  "code-assist": "oauth-personal",
};

/** An administrator's settings, which outrank the user's. */
const MANAGED_SETTINGS: Partial<Record<NodeJS.Platform, string>> = {
  linux: "/etc/gemini-cli/settings.json",
  darwin: "/Library/Application Support/GeminiCli/settings.json",
  win32: "C:\\ProgramData\\gemini-cli\\settings.json",
};

type AccountVariables = Pick<Account, "env">;

/** The account's `.gemini` folder. */
export const geminiFolder = ({ env, home }: Environment, account: AccountVariables): string =>
  join((account.env.GEMINI_CLI_HOME ?? env.GEMINI_CLI_HOME) || home, ".gemini");

/** One of the CLI's own JSON files. A typo must not hide a sign-in, or a key would be billed in its place. */
export function readGeminiFile(file: string): Record<string, unknown> {
  try {
    const value = salvageJsonc(new TextDecoder().decode(readFileSync(file)));
    return isRecord(value) ? value : {};
  } catch {
    return {};
  }
}

/** The first of the folder's `.env` files that the CLI would load. Throws if it cannot be read. */
export function envFileIn(folder: string): VariableSource | undefined {
  // A Python environment can have the same name.
  const path = [join(folder, ".gemini", ".env"), join(folder, ".env")].find((path) =>
    statSync(path, { throwIfNoEntry: false })?.isFile(),
  );
  return path === undefined
    ? undefined
    : { name: path, env: parseEnv(readTextFile(path)), keepsEndpointToItself: true };
}

export function signInSelectedIn(settingsFile: string): GeminiSignIn | undefined {
  const { security }: { security?: { auth?: { selectedType?: string } } } = readGeminiFile(settingsFile);
  const type = security?.auth?.selectedType ?? "";
  return Object.hasOwn(AUTH_TYPES, type) ? AUTH_TYPES[type] : undefined;
}

export function managedSignIn(env: Env): GeminiSignIn | undefined {
  const file = env.GEMINI_CLI_SYSTEM_SETTINGS_PATH || MANAGED_SETTINGS[process.platform];
  return file ? signInSelectedIn(file) : undefined;
}

/** The sign-in that an administrator or the user has selected in the CLI's settings. */
export const selectedSignIn = (environment: Environment, account: AccountVariables): GeminiSignIn | undefined =>
  managedSignIn({ ...environment.env, ...account.env }) ??
  signInSelectedIn(join(geminiFolder(environment, account), "settings.json"));

/** The headers by which the CLI's `billing.vertexAi` settings choose the capacity, and so the price, of a request. */
export function vertexBillingHeaders(folder: string): Record<string, string> {
  const { billing }: { billing?: { vertexAi?: Record<string, unknown> } } = readGeminiFile(
    join(folder, "settings.json"),
  );
  const { requestType, sharedRequestType } = billing?.vertexAi ?? {};
  return {
    ...(typeof requestType === "string" && { "X-Vertex-AI-LLM-Request-Type": requestType }),
    ...(typeof sharedRequestType === "string" && { "X-Vertex-AI-LLM-Shared-Request-Type": sharedRequestType }),
  };
}

export const hasGoogleLogin = (folder: string): boolean => existsSync(join(folder, "oauth_creds.json"));

/** A key typed into the CLI's `/auth` goes to the keychain, which cannot be seen into, or else to this file. */
export const hasKeyFile = (folder: string): boolean => existsSync(join(folder, "gemini-credentials.json"));

export const hasKeychain = (env: Env): boolean => process.platform !== "linux" || Boolean(env.DBUS_SESSION_BUS_ADDRESS);

export const signedInUser = (folder: string): unknown => readGeminiFile(join(folder, "google_accounts.json")).active;

/** Changes when another user signs in to the CLI, or another key is typed into it. */
export const storedLoginVersion = (folder: string): unknown[] => [
  folder,
  signedInUser(folder),
  statSync(join(folder, "gemini-credentials.json"), { throwIfNoEntry: false })?.mtimeMs,
];
