// Takes one way in from its questions to a working answer, and only then saves the account.

import { DEFAULT_ACCOUNT, geminiAccounts, SIGNED_OUT } from "../../../accounts/gemini-accounts.ts";
import {
  accountOf,
  createCliHome,
  freeName,
  implicitEntry,
  isServedBySetting,
  removeCliHome,
  withSettings,
} from "../../../accounts/new-account.ts";
import { describeCredential, PAYERS, payerOf } from "../../../accounts/sign-in.ts";
import { geminiCli } from "../../../backends/gemini-cli/definition.ts";
import type { Account, SignIn } from "../../../core/account.ts";
import type { Failure } from "../../../core/failure.ts";
import type { AccountEntry } from "../../../core/settings.ts";
import type { Runtime } from "../../../runtime/runtime.ts";
import { agentOf } from "../admin.ts";
import { logIn } from "../login.ts";
import { type InteractiveAdmin, pick } from "../questions.ts";
import { firstAnswer } from "./first-answer.ts";
import { askUntilValid, type WayIn } from "./ways-in.ts";

/** `first`: it is used from now on. `last`: it takes over when the others fail. */
export type Position = "first" | "last";

export const NOTHING_SAVED = "Nothing was saved.";

const SIGN_IN_STEPS = `Gemini CLI takes over the terminal, and pi-gemini never sees your password.
1. Choose "Sign in with Google". If it does not ask, type /auth.
2. Finish in your browser.
3. Type /quit to come back. To give up, press Ctrl+C twice.`;

/** Resolves to what the user should be told, or to nothing if they gave up. */
export async function addAccount(
  admin: InteractiveAdmin,
  way: WayIn,
  place: Position,
  // Read before the first try, since the CLI's login can change it.
  before = geminiAccounts(admin.runtime)[0] as Account,
): Promise<string | undefined> {
  const { runtime, ui } = admin;
  const agent = agentOf(admin, geminiCli);
  const needsLogin = way.signIn === "code-assist";
  // This rejects if the CLI is missing, which is better learned before the questions.
  if (needsLogin) await agent.loginCommand(before);
  const variables = await way.ask(ui, runtime);
  const name = variables && (place === "last" ? await askForName(admin, way) : freeName(runtime, way.name));
  if (!variables || !name) return undefined;

  // A first licence belongs in the user's own CLI home, where their settings and extensions are.
  const sharesHome = needsLogin && place === "first" && runtime.settings.current.accounts.length === 0;
  const env = sharesHome ? variables : { ...variables, GEMINI_CLI_HOME: createCliHome(runtime, way.signIn) };
  const entry = { name, enabled: true, env };
  try {
    if (needsLogin) {
      if (!(await ui.confirm("Sign in with Gemini CLI now?", SIGN_IN_STEPS, { isHarmless: true }))) return undefined;
      await logIn(admin, agent, accountOf(runtime, entry));
    }
    const outcome = await tryUntilDecided(admin, way, entry, place);
    if (outcome === "start again") return await addAccount(admin, way, place, before);
    return outcome && `${outcome.said}\n${await save(runtime, entry, place)}${replacement(runtime, before)}`;
  } finally {
    // This spares the home of an account that was saved.
    removeCliHome(runtime, entry);
  }
}

async function askForName({ runtime, ui }: InteractiveAdmin, way: WayIn): Promise<string | undefined> {
  const suggested = freeName(runtime, way.name);
  const name = await askUntilValid(
    ui.input,
    `What should this account be called?\nPress Enter for ${suggested}.`,
    (name) => {
      if (name === DEFAULT_ACCOUNT || freeName(runtime, name) !== name) return `The name ${name} is taken.`;
      return /^[\p{L}\p{N}_.@-]{0,40}$/u.test(name) ? undefined : "A name is one short word, such as work.";
    },
  );
  return name === "" ? suggested : name;
}

type NextStep = "start again" | "send again" | "save";

async function tryUntilDecided(
  admin: InteractiveAdmin,
  { signIn }: WayIn,
  entry: AccountEntry,
  place: Position,
): Promise<{ said: string } | "start again" | undefined> {
  const { runtime, ui } = admin;
  const route = signIn === "code-assist" ? "acp" : "api";
  // The user may have chosen another sign-in in the CLI, and an administrator may have chosen for them.
  const isSelected = accountOf(runtime, entry).credential?.signIn === signIn;
  // It is tried as it will be saved, so that the key goes to the same endpoint.
  const apiKey = keyForSetting(runtime, entry, place);
  const trial = withSettings(runtime, { ...(apiKey ? { apiKey } : { accounts: [entry] }), routes: [route] });
  const account = apiKey ? DEFAULT_ACCOUNT : entry.name;
  while (true) {
    const result = isSelected ? await firstAnswer(admin, trial, { route, account }) : SIGNED_OUT;
    if (typeof result === "string") return { said: result };
    const choices: [string, NextStep][] = [["Start again", "start again"]];
    if (result.code !== "signed-out")
      choices.push(["Send the question again", "send again"], ["Save it anyway", "save"]);
    const title =
      result.kind === "cancelled" ? "You stopped the question" : `That did not work\n${explain(result, signIn)}`;
    const next = await pick(ui, title, choices);
    if (next !== "send again") return next === "save" ? { said: "Gemini has not answered on this account yet." } : next;
  }
}

/** The usual advice is to set a variable or to log in, which is no help to someone who is in the middle of that. */
function explain({ kind, code, cause, message }: Failure, signIn: SignIn): string {
  if (code === "signed-out") return `Gemini CLI is not set to use your ${PAYERS[signIn].label}, or is signed out.`;
  return kind === "auth" && signIn === "api-key" ? (cause ?? message) : message;
}

/** The entry's key, if the `apiKey` setting alone can put the account in its place. */
function keyForSetting(runtime: Runtime, { env }: AccountEntry, place: Position): string | undefined {
  const apiKey = env.GEMINI_API_KEY;
  return place === "first" && apiKey && isServedBySetting(runtime, apiKey) ? apiKey : undefined;
}

/** Saves the least that puts the account in its place, and says what that was. */
async function save(runtime: Runtime, entry: AccountEntry, place: Position): Promise<string> {
  const { settings } = runtime;
  const apiKey = keyForSetting(runtime, entry, place);
  if (apiKey) {
    await settings.save({ apiKey });
    return `The key is saved in ${settings.path}.`;
  }
  if (Object.keys(entry.env).length === 0) return "Gemini CLI keeps the sign-in.";

  const implicit = place === "last" ? implicitEntry(runtime) : [];
  await settings.save(({ accounts }) => ({
    accounts: place === "first" ? [entry, ...accounts] : [...implicit, ...accounts, entry],
  }));
  const names = geminiAccounts(runtime).map(({ name }) => name);
  const order = names.length > 1 ? ` Accounts are tried in this order: ${names.join(", ")}.` : "";
  return `It is saved as the account "${entry.name}".${order}`;
}

/** A sentence that names the sign-in of `before`, if that could be used and no account has it any more. */
function replacement(runtime: Runtime, before: Account): string {
  const { credential: old } = before;
  // A key that the CLI keeps is never confirmed, though it may well have been in use.
  if (!old || (!old.isConfirmed && old.signIn !== "api-key")) return "";
  const isKept = geminiAccounts(runtime).some(
    ({ credential }) =>
      credential?.signIn === old.signIn &&
      credential.apiKey === old.apiKey &&
      (old.signIn !== "cloud" || credential.project === old.project),
  );
  return isKept ? "" : ` It replaces the ${describeCredential(payerOf(before, old.signIn))}.`;
}
