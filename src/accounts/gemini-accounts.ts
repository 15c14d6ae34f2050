// The accounts of the gemini-acp provider, each with the credential that Gemini CLI would use for it.
import { dirname } from "node:path";
import type { Account, Credential } from "../core/account.ts";
import { digestOf } from "../core/digest.ts";
import { type Failure, messageOf } from "../core/failure.ts";
import type { Env } from "../core/settings.ts";
import { expand } from "../runtime/environment.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { SETTINGS } from "../settings/schema.ts";
import {
  envFileIn,
  geminiFolder,
  hasGoogleLogin,
  hasKeychain,
  hasKeyFile,
  selectedSignIn,
  storedLoginVersion,
  vertexBillingHeaders,
} from "./cli-files.ts";
import { buildCredential, type GeminiSignIn, isDirectlyUsable, type VariableSource } from "./credentials.ts";
import { hostGoogleKey, noKey, savedKeys } from "./key-sources.ts";

const GEMINI_ISSUER = "gemini-acp";
export const DEFAULT_ACCOUNT = "default";

export const SIGNED_OUT: Failure = {
  kind: "auth",
  code: "signed-out",
  message: "Gemini CLI is not signed in.",
  fix: { lead: "Set GEMINI_API_KEY, or run", command: "setup" },
};

const ALL_DISABLED: Failure = {
  kind: "missing",
  code: "disabled",
  message: "Every entry in providers.accounts is disabled or cannot be read. Enable or fix one, or remove them all.",
};

type NamedVariables = Pick<Account, "name" | "env">;

/** The enabled accounts in the user's order, or the one implicit account. The list is never empty. */
export function geminiAccounts(runtime: Runtime): Account[] {
  const listed = runtime.settings.current.accounts;
  const implicit = { name: DEFAULT_ACCOUNT, env: {} };
  if (listed.length === 0) return [resolveAccount(runtime, implicit)];
  const enabled = listed.filter(({ enabled }) => enabled);
  if (enabled.length === 0) return [{ issuer: GEMINI_ISSUER, ...implicit, problem: ALL_DISABLED }];
  return enabled.map((entry) => resolveAccount(runtime, expandedEntry(runtime, entry)));
}

/** Every listed account, turned off or not, or else the implicit one. */
export function everyGeminiAccount(runtime: Runtime): Account[] {
  const listed = runtime.settings.current.accounts.map((entry) =>
    resolveAccount(runtime, expandedEntry(runtime, entry)),
  );
  return listed.length > 0 ? listed : geminiAccounts(runtime);
}

/** The keys that the accounts which are turned off would use. */
export const turnedOffKeys = (runtime: Runtime): string[] =>
  runtime.settings.current.accounts
    .filter(({ enabled }) => !enabled)
    .flatMap((entry) => resolveAccount(runtime, expandedEntry(runtime, entry)).credential?.apiKey ?? []);

/** With `~` and variables expanded in its values. */
export const expandedEntry = (runtime: Runtime, { name, env }: NamedVariables): NamedVariables => ({
  name,
  env: Object.fromEntries(Object.entries(env).map(([variable, value]) => [variable, expand(value, runtime)])),
});

export const isCliAvailable = ({ settings, children }: Runtime): boolean =>
  settings.current.enabled && children.find(settings.current.command) !== undefined;

/** The failure of an account that a key would put right. Without it, the user would be told to install Gemini CLI. */
export function lackOfKey(runtime: Runtime, { credential, problem }: Account): Failure | undefined {
  const { enabled, command } = runtime.settings.current;
  const wantsCli = credential?.signIn === "code-assist" || command !== SETTINGS.command.default;
  if (problem || !enabled || wantsCli || isDirectlyUsable(credential) || isCliAvailable(runtime)) return undefined;
  return { ...noKey(runtime), code: "signed-out" };
}

export const hasGeminiAccount = (runtime: Runtime): boolean =>
  geminiAccounts(runtime).some((account) => account.problem ?? (account.credential && !lackOfKey(runtime, account)));

function resolveAccount(runtime: Runtime, entry: NamedVariables): Account {
  const account = { issuer: GEMINI_ISSUER, ...entry };
  try {
    return { ...account, credential: resolveCredential(runtime, entry) };
  } catch (error) {
    // The file may name another key or endpoint, so no other is used in its place.
    return { ...account, problem: { kind: "auth", message: `${messageOf(error)} Until then, nothing is sent.` } };
  }
}

function resolveCredential(runtime: Runtime, entry: NamedVariables): Credential | undefined {
  const folder = geminiFolder(runtime, entry);
  const sources = sourcesFor(runtime, entry, envFileIn(dirname(folder)));
  const selected = selectedSignIn(runtime, entry);
  const signIn = selected ?? signInNamedBy(Object.assign({}, ...sources.map(({ env }) => env).reverse()));
  const keptByCli = (credential: Credential, isConfirmed: boolean): Credential => ({
    ...credential,
    id: digestOf([credential.id, storedLoginVersion(folder)]).slice(0, 16),
    isConfirmed,
  });

  const credential = buildCredential(signIn, sources, entry.env);
  if (signIn === "cloud") {
    const source = credential.apiKey ? credential.source : "Application Default Credentials";
    return { ...credential, source, headers: { ...credential.headers, ...vertexBillingHeaders(folder) } };
  }
  if (signIn === "code-assist") {
    const isSignedIn = credential.isConfirmed || hasGoogleLogin(folder);
    return isSignedIn || !runtime.hostKeys.own
      ? keptByCli(credential, isSignedIn)
      : buildCredential("api-key", savedKeys(runtime).concat(sources), entry.env);
  }

  const withHostKey = buildCredential("api-key", [...sources, ...hostGoogleKey(runtime)], entry.env);
  if (credential.apiKey) return withHostKey;
  const mayHaveStoredKey = hasKeyFile(folder) || (selected !== undefined && hasKeychain(runtime.env));
  if (mayHaveStoredKey && isCliAvailable(runtime)) return keptByCli(credential, false);
  // Whoever has listed accounts has said which keys to bill.
  const { accounts, apiKeyFallback } = runtime.settings.current;
  if (withHostKey.apiKey && accounts.length === 0 && apiKeyFallback !== "off") return withHostKey;
  return selected && keptByCli(credential, false);
}

/** In order of precedence. A project's own `.env` is never among them. */
function sourcesFor(runtime: Runtime, { name, env }: NamedVariables, envFile?: VariableSource): VariableSource[] {
  const files = envFile ? [envFile] : [];
  const listed = { name: `the entry for account ${name}`, env };
  // An entry can hide an exported variable by leaving it blank.
  const shared = [{ env: { ...runtime.env, ...env } }, ...savedKeys(runtime)];
  // A home that an account names is that account's own, and more specific than what all accounts share.
  return env.GEMINI_CLI_HOME ? [listed, ...files, ...shared] : [listed, ...shared, ...files];
}

/** Where its settings select no sign-in, the CLI goes by these variables. */
function signInNamedBy(env: Env): GeminiSignIn {
  if (env.GOOGLE_GENAI_USE_GCA === "true") return "code-assist";
  return env.GOOGLE_GENAI_USE_VERTEXAI === "true" ? "cloud" : "api-key";
}
