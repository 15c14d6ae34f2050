import type { Account } from "../core/account.ts";
import { digestOf } from "../core/digest.ts";
import type { Environment } from "../runtime/environment.ts";
import { geminiFolder, signedInUser } from "./cli-files.ts";
import { secretOf } from "./credentials.ts";

/** The same for all the accounts that Google takes for one: one key, or one user signed in twice. Safe to store. */
export function identityOf(environment: Environment, account: Account): string | undefined {
  const { credential } = account;
  if (!credential) return undefined;
  const isLicence = credential.signIn === "code-assist";
  const who = secretOf(credential) ?? (isLicence && signedInUser(geminiFolder(environment, account)));
  return who ? digestOf(who).slice(0, 16) : credential.id;
}
