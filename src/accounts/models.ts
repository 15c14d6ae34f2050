// Which models an account has. Gemini CLI names them as a session opens, and they differ between licences.
import type { Account } from "../core/account.ts";
import type { Failure } from "../core/failure.ts";
import { AUTO_MODEL, BUILT_IN_MODELS, resolveModel } from "../core/models.ts";
import { DAY_MS } from "../core/time.ts";
import type { Runtime } from "../runtime/runtime.ts";

interface SavedList {
  version: 1;
  /** A list holds only for the credential that it was given to. */
  credentialId?: string;
  models: string[];
  savedAt: number;
}

const listName = ({ issuer, name }: Account): string => `account-models:${issuer}/${name}`;

function savedList({ store }: Runtime, account: Account): SavedList | undefined {
  const list = store.get<SavedList>(listName(account));
  return list?.version === 1 && list.credentialId === account.credential?.id ? list : undefined;
}

export function saveModelList({ store }: Runtime, account: Account, models: string[]): void {
  const list: SavedList = { version: 1, credentialId: account.credential?.id, models, savedAt: Date.now() };
  store.set(listName(account), list);
}

const isLicence = ({ credential }: Account): boolean => credential?.signIn === "code-assist";

/** Whether the account's list should be asked for before a model is chosen. Only a licence's decides what is sent. */
export const needsModelList = (runtime: Runtime, account: Account): boolean =>
  isLicence(account) && (savedList(runtime, account)?.savedAt ?? 0) + DAY_MS < Date.now();

/** The id to send for `name` on this account. */
export const modelFor = (runtime: Runtime, account: Account, name: string): string =>
  resolveModel(name, account.credential?.signIn, isLicence(account) ? savedList(runtime, account)?.models : undefined);

/** The account's own list, or the built-in one until that is known. */
export function modelsOf(runtime: Runtime, account: Account): string[] {
  const listed = savedList(runtime, account)?.models ?? BUILT_IN_MODELS;
  // The CLI's list for a key has ids that the Gemini API has retired.
  return [...new Set(listed.map((id) => modelFor(runtime, account, id)))];
}

/** Words the refusal of a model that the account lacks, with the choices. Any other failure is returned as it is. */
export function withModelChoices(runtime: Runtime, account: Account, model: string, failure: Failure): Failure {
  if (failure.code !== "no-model") return failure;
  const others = modelsOf(runtime, account).filter((id) => id !== model && id !== AUTO_MODEL);
  const cause = `Google has no model ${model} for this account.`;
  const choices = `${savedList(runtime, account) ? "Gemini CLI lists" : "Most accounts have"} ${others.join(", ")}.`;
  const fix = { lead: "Choose one as the chat's model, or for the tools run", setting: "model", value: "<id>" };
  return { ...failure, cause, message: `${cause} ${choices}`, fix };
}
