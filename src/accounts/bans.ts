// Google's notices that it has disabled an account. A ban holds for the account's name, so that a new key does not get
// round it, and for its credential, so that a new name does not.
import type { Account } from "../core/account.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { apiAccounts } from "./api-accounts.ts";
import { everyGeminiAccount } from "./gemini-accounts.ts";
import { identityOf } from "./identity.ts";

const PREFIX = "ban:";

/** The credential's identity, or `true` where it is not known, as in every ban that was stored before 0.3. */
type StoredBan = string | true;

const banName = ({ issuer, name }: Account): string => `${PREFIX}${issuer}/${name}`;

export function recordBan(runtime: Runtime, account: Account): void {
  runtime.store.set(banName(account), identityOf(runtime, account) ?? true);
}

export function isBanned(runtime: Runtime, account: Account): boolean {
  const names = runtime.store.names(PREFIX);
  if (names.length === 0) return false;
  if (names.includes(banName(account))) return true;
  const identity = identityOf(runtime, account);
  return identity !== undefined && names.some((name) => bannedIdentity(runtime, name) === identity);
}

/** Returns whether there were any. */
export function clearBans({ store }: Runtime): boolean {
  const names = store.names(PREFIX);
  for (const name of names) store.delete(name);
  return names.length > 0;
}

function bannedIdentity(runtime: Runtime, name: string): string | undefined {
  const stored = runtime.store.get<StoredBan>(name);
  if (stored !== true) return stored;
  const accounts = [...everyGeminiAccount(runtime), ...apiAccounts(runtime).map(({ account }) => account)];
  const named = accounts.find((account) => banName(account) === name);
  return named && identityOf(runtime, named);
}
