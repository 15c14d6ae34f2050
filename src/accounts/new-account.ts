// Makes the settings for an account that the user is adding, and tries them before they are saved.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import type { Account } from "../core/account.ts";
import type { AccountEntry, Settings, SettingsStore } from "../core/settings.ts";
import { expand } from "../runtime/environment.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { CLI_AUTH_TYPES } from "./cli-files.ts";
import type { GeminiSignIn } from "./credentials.ts";
import { DEFAULT_ACCOUNT, geminiAccounts } from "./gemini-accounts.ts";
import { runtimeOn } from "./runtime-on.ts";

const homesFolder = ({ root }: Runtime): string => join(root, "accounts");
/** The names that `createCliHome` gives. A user may keep a home of their own in the same folder. */
const HOME_NAME = /^(api-key|cloud|code-assist)-[A-Za-z\d]{6}$/;

/** The runtime as it would be with `changes` saved. */
export function withSettings(runtime: Runtime, changes: Partial<Settings>): Runtime {
  const { path, problems, fault } = runtime.settings;
  const settings: SettingsStore = {
    path,
    problems,
    fault,
    save: (edit) => runtime.settings.save(edit),
    migrate: () => runtime.settings.migrate(),
    pinned: () => settings,
    // An answer that is saved during a trial must hold in it.
    get current() {
      return { ...runtime.settings.current, ...changes };
    },
  };
  return runtimeOn(runtime, settings);
}

export const accountOf = (runtime: Runtime, entry: AccountEntry): Account =>
  geminiAccounts(withSettings(runtime, { accounts: [{ ...entry, enabled: true }] }))[0] as Account;

/**
 * Makes a Gemini CLI home with `signIn` selected, and returns the value for `GEMINI_CLI_HOME`. In the user's own home,
 * whatever they select there later would decide who pays for this account.
 */
export function createCliHome(runtime: Runtime, signIn: GeminiSignIn): string {
  mkdirSync(homesFolder(runtime), { recursive: true, mode: 0o700 });
  const home = mkdtempSync(join(homesFolder(runtime), `${signIn}-`));
  const settings = { security: { auth: { selectedType: CLI_AUTH_TYPES[signIn] } } };
  mkdirSync(join(home, ".gemini"));
  writeFileSync(join(home, ".gemini", "settings.json"), `${JSON.stringify(settings, null, 2)}\n`);
  return join("~", relative(runtime.home, home));
}

/** Deletes the entry's CLI home, and the sign-in in it, if we made that home and no listed account uses it. */
export function removeCliHome(runtime: Runtime, entry: AccountEntry): void {
  const homeOf = ({ env }: AccountEntry): string => join(expand(env.GEMINI_CLI_HOME ?? "", runtime), ".");
  const home = homeOf(entry);
  const isInUse = runtime.settings.current.accounts.some((other) => homeOf(other) === home);
  const isOurs = dirname(home) === homesFolder(runtime) && HOME_NAME.test(basename(home));
  if (isOurs && !isInUse) rmSync(home, { recursive: true, force: true });
}

/** The sign-in that is used while no account is listed, as an entry that keeps it in use once one is. */
export function implicitEntry(runtime: Runtime): AccountEntry[] {
  const entry = { name: DEFAULT_ACCOUNT, enabled: true, env: {} };
  return runtime.settings.current.accounts.length === 0 && accountOf(runtime, entry).credential ? [entry] : [];
}

/** Whether saving `apiKey` alone would put chat on that key. It would also move `agy`, if installed, off its own plan. */
export function isServedBySetting(runtime: Runtime, apiKey: string): boolean {
  const [account] = geminiAccounts(withSettings(runtime, { apiKey }));
  const { accounts, agyBinary } = runtime.settings.current;
  return accounts.length === 0 && account?.credential?.apiKey === apiKey && !runtime.children.find(agyBinary);
}

/** `stem`, or `stem-2` and so on if that is taken. */
export function freeName({ settings }: Runtime, stem: string): string {
  const taken = new Set(settings.current.accounts.map(({ name }) => name));
  let name = stem;
  for (let number = 2; taken.has(name); number++) name = `${stem}-${number}`;
  return name;
}
