// Lists, adds, reorders and removes the accounts of the gemini-acp provider.

import { geminiAccounts } from "../../accounts/gemini-accounts.ts";
import { savedKeys } from "../../accounts/key-sources.ts";
import { accountOf, removeCliHome } from "../../accounts/new-account.ts";
import { describeCredential, PAYERS, payerOf } from "../../accounts/sign-in.ts";
import { geminiCli } from "../../backends/gemini-cli/definition.ts";
import type { Account } from "../../core/account.ts";
import type { AccountEntry } from "../../core/settings.ts";
import { oneLine } from "../../core/text.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { type Admin, agentOf } from "./admin.ts";
import { logIn } from "./login.ts";
import { type InteractiveAdmin, isInteractive, pick } from "./questions.ts";
import { addAccount, NOTHING_SAVED } from "./setup/add-account.ts";
import { waysIn } from "./setup/ways-in.ts";
import { keywords, UsageError } from "./words.ts";

type Action = () => Promise<string | undefined>;

export async function runAccounts(admin: Admin, words: string[]): Promise<string | undefined> {
  const [verb] = keywords(words, 1);
  if (verb === "add") return add(admin);
  if (verb) throw new UsageError();

  const { runtime } = admin;
  const { accounts } = runtime.settings.current;
  const inUse =
    accounts.length === 0 ? `In use now: ${implicitLabel(geminiAccounts(runtime)[0] as Account)}` : undefined;
  if (!isInteractive(admin)) return inUse ?? accounts.map((entry) => entryLabel(runtime, entry)).join("\n");
  const listed = accounts.map((entry): [string, Action] => [entryLabel(runtime, entry), () => change(admin, entry)]);
  const title = `Gemini accounts\n${inUse ?? "They are tried in this order. When one runs out of quota, the next takes over."}`;
  return (await pick(admin.ui, title, [...listed, ["Add an account", () => add(admin)]]))?.();
}

const implicitLabel = (account: Account): string =>
  account.credential ? describeCredential(payerOf(account, account.credential.signIn)) : "none";

function entryLabel(runtime: Runtime, entry: AccountEntry): string {
  const { signIn, project, apiKey } = accountOf(runtime, entry).credential ?? {};
  const kind = signIn ? PAYERS[signIn].label : "signed out";
  // The end of a key is how Google's own console tells keys apart.
  const which = apiKey ? apiKey.length > 20 && `…${apiKey.slice(-4)}` : project;
  return oneLine(`${entry.name}: ${entry.enabled ? [kind, which].filter(Boolean).join(" ") : "turned off"}`);
}

async function add(admin: Admin): Promise<string> {
  if (!isInteractive(admin)) throw new Error("Adding an account asks questions, so run this at a terminal.");
  const title = "Add an account\nIt takes over when those before it fail, and is billed when it does.";
  const way = await pick(
    admin.ui,
    title,
    waysIn(admin.runtime).map((way) => [way.label, way]),
  );
  return (way && (await addAccount(admin, way, "last"))) ?? NOTHING_SAVED;
}

async function change(admin: InteractiveAdmin, entry: AccountEntry): Promise<string | undefined> {
  const { runtime, ui } = admin;
  const { name, enabled } = entry;
  const account = accountOf(runtime, entry);
  const save = async (edit: (accounts: AccountEntry[]) => AccountEntry[]): Promise<string> => {
    await runtime.settings.save(({ accounts }) => ({ accounts: edit(accounts) }));
    const labels = runtime.settings.current.accounts.map((entry) => entryLabel(runtime, entry));
    if (labels.length > 0) return ["The accounts are now:", ...labels].join("\n  ");
    return `No account is listed. In use now: ${implicitLabel(geminiAccounts(runtime)[0] as Account)}.`;
  };
  const isOther = (other: AccountEntry): boolean => other.name !== name;
  const moveFirst: Action = () => save((all) => all.toSorted((a, b) => Number(isOther(a)) - Number(isOther(b))));
  const toggle: Action = () =>
    save((all) => all.map((each) => (isOther(each) ? each : { ...each, enabled: !enabled })));
  const remove: Action = async () => {
    const shared = savedKeys(runtime).find(({ name }) => name === account.credential?.source);
    const effect = shared
      ? `Its key stays in ${shared.name}, where the tools can still bill it. To stop that, turn the account off instead.`
      : "A key or sign-in that was saved for it here is deleted. To keep that, turn the account off instead.";
    if (!(await ui.confirm(`Remove ${oneLine(name)}?`, effect))) return undefined;
    const said = await save((all) => all.filter(isOther));
    removeCliHome(runtime, entry);
    return said;
  };
  const signIn: Action = async () => {
    await logIn(admin, agentOf(admin, geminiCli), account);
    return `To see how it went, run ${runtime.commandFor({ command: "status" })}.`;
  };
  const actions: [string, Action][] = [
    ["Try it first", moveFirst],
    [enabled ? "Turn it off" : "Turn it on", toggle],
    ["Remove it", remove],
  ];
  if (account.credential?.signIn === "code-assist") actions.push(["Sign in again", signIn]);
  return (await pick(ui, entryLabel(runtime, entry), actions))?.();
}
