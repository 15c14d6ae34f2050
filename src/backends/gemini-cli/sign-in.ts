// Holds Gemini CLI to the credential that src/accounts has resolved for an account.

import { dirname, join } from "node:path";
import {
  CLI_AUTH_TYPES,
  envFileIn,
  geminiFolder,
  managedSignIn,
  selectedSignIn,
  signInSelectedIn,
} from "../../accounts/cli-files.ts";
import { describeCredential, PAYERS, payerOf } from "../../accounts/sign-in.ts";
import type { Account, SignIn } from "../../core/account.ts";
import { FailureError } from "../../core/failure.ts";
import type { Env } from "../../core/settings.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { switchMode } from "./switch-mode.ts";

export const accountVariables = (runtime: Runtime, account: Account): Env => ({
  ...variablesInOwnHome(runtime, account),
  ...account.env,
  ...account.credential?.env,
});

/** The CLI loads the `.env` nearest to its folder, which is the user's and not the one in a home of the account's own. */
function variablesInOwnHome(runtime: Runtime, account: Account): Env {
  if (account.problem || !(account.env.GEMINI_CLI_HOME ?? runtime.env.GEMINI_CLI_HOME)) return {};
  const saved = Object.entries(envFileIn(dirname(geminiFolder(runtime, account)))?.env ?? {});
  return Object.fromEntries(saved.filter(([name]) => /^(GEMINI|GOOGLE)_|_PROXY$/i.test(name) && !runtime.env[name]));
}

/** Settings for a folder of ours. With no sign-in selected, the CLI would pick one way under ACP and another under -p. */
export function signInSettings(runtime: Runtime, account: Account): object {
  const signIn = account.credential?.signIn;
  if (!signIn || signIn === selectedSignIn(runtime, account)) return {};
  return { security: { auth: { selectedType: CLI_AUTH_TYPES[signIn] } } };
}

/** The sign-in that the CLI would use in the user's project, where we control none of its settings. */
export const signInInProject = (runtime: Runtime, account: Account, cwd?: string): SignIn =>
  managedSignIn({ ...runtime.env, ...account.env }) ??
  (cwd && cwd !== runtime.home ? signInSelectedIn(join(cwd, ".gemini", "settings.json")) : undefined) ??
  selectedSignIn(runtime, account) ??
  "api-key";

export function requireSameSignIn(runtime: Runtime, account: Account, cwd: string): void {
  const [expected, actual] = [account.credential?.signIn, signInInProject(runtime, account, cwd)];
  if (!expected || expected === actual) return;
  const remedy =
    actual === signInInProject(runtime, account)
      ? `Select it with ${runtime.commandFor({ command: "login" })}`
      : "Remove security.auth from the project's .gemini/settings.json";
  const message = `With its own tools, Gemini CLI would not use your ${PAYERS[expected].label} here, but its ${PAYERS[actual].label}, so nothing was sent.`;
  throw new FailureError({ kind: "invalid", message, fix: switchMode("pi", `${remedy}, or run`) });
}

/** A notice if the project's `.env` names a credential, which the CLI run by hand would bill. */
export function ignoredProjectCredential(account: Account, cwd: string): string | undefined {
  const { credential } = account;
  if (!credential) return undefined;
  try {
    const file = envFileIn(cwd);
    const ignored = Object.entries(file?.env ?? {}).flatMap(([name, value]) =>
      value && name in credential.env && credential.env[name] !== value ? name : [],
    );
    if (ignored.length === 0) return undefined;
    const used = describeCredential(payerOf(account, credential.signIn));
    return `${file?.name} sets ${ignored.join(", ")}, but a project never changes who pays. This chat uses: ${used}.`;
  } catch {
    // It is ignored whether or not it can be read.
    return undefined;
  }
}
