// Google's notices that it has disabled an account. A ban holds for the account's name, so that a new key does not get
// round it, and for its credential, so that a new name does not.
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Account } from "../core/account.ts";
import { digestOf } from "../core/digest.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { apiAccounts } from "./api-accounts.ts";
import { everyGeminiAccount } from "./gemini-accounts.ts";
import { identityOf } from "./identity.ts";

const PREFIX = "ban:";

/** The credential's identity, or `true` where it is not known, as in every ban that was stored before 0.3. */
type StoredBan = string | true;

const banName = ({ issuer, name }: Account): string => `${PREFIX}${issuer}/${name}`;

/** Each ban also leaves empty files here, named for the account and its credential, which outlast a damaged database. */
const marksFolder = ({ root }: Runtime): string => join(root, "bans");
const markFor = (nameOrIdentity: string): string => `${digestOf(nameOrIdentity).slice(0, 32)}.v1`;

function marksIn(runtime: Runtime): string[] {
  const folder = marksFolder(runtime);
  return existsSync(folder) ? readdirSync(folder) : [];
}

/** Writes the marks that any stored ban still lacks, and returns all that there are. */
function syncMarks(runtime: Runtime): string[] {
  const { store } = runtime;
  const saved = marksIn(runtime);
  const missing = store
    .names(PREFIX)
    .flatMap((name) => [name, bannedIdentity(runtime, name) ?? []].flat().map(markFor))
    .filter((mark) => !saved.includes(mark));
  store.bestEffort(() => {
    for (const mark of missing) {
      mkdirSync(marksFolder(runtime), { recursive: true, mode: 0o700 });
      writeFileSync(join(marksFolder(runtime), mark), "", { mode: 0o600 });
    }
  });
  return [...saved, ...missing];
}

export function recordBan(runtime: Runtime, account: Account): void {
  runtime.store.set(banName(account), identityOf(runtime, account) ?? true);
  syncMarks(runtime);
}

export function isBanned(runtime: Runtime, account: Account): boolean {
  const marks = syncMarks(runtime);
  if (marks.length === 0) return false;
  return [banName(account), identityOf(runtime, account)].some((known) => known && marks.includes(markFor(known)));
}

/** Returns whether there were any. */
export function clearBans(runtime: Runtime): boolean {
  const hadAny = syncMarks(runtime).length > 0;
  for (const name of runtime.store.names(PREFIX)) runtime.store.delete(name);
  rmSync(marksFolder(runtime), { recursive: true, force: true });
  return hadAny;
}

function bannedIdentity(runtime: Runtime, name: string): string | undefined {
  const stored = runtime.store.get<StoredBan>(name);
  if (stored !== true) return stored;
  const accounts = [...everyGeminiAccount(runtime), ...apiAccounts(runtime).map(({ account }) => account)];
  const named = accounts.find((account) => banName(account) === name);
  return named && identityOf(runtime, named);
}
