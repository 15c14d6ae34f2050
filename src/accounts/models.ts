// Which models an account has. Gemini CLI names them as a session opens, and they differ between licences.
import type { Account } from "../core/account.ts";
import type { Failure } from "../core/failure.ts";
import {
  AUTO_MODEL,
  BUILT_IN_MODELS,
  CLOUD_MODELS,
  DEFAULT_MODEL,
  KEY_MODELS,
  RETIRED_MODELS,
  resolveModel,
} from "../core/models.ts";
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

/** The models to offer. Gemini CLI's list decides for a licence. For a key or a project it lags behind, and only adds. */
export function modelsOf(runtime: Runtime, account: Account): string[] {
  const listed = savedList(runtime, account)?.models;
  if (isLicence(account)) return listed ?? BUILT_IN_MODELS;
  const current = account.credential?.signIn === "cloud" ? CLOUD_MODELS : KEY_MODELS;
  return [...new Set([...current, AUTO_MODEL, ...(listed ?? [])])].filter((id) => !Object.hasOwn(RETIRED_MODELS, id));
}

/** The models that any of the accounts has, with the default first. */
export const modelsOfAll = (runtime: Runtime, accounts: Account[]): string[] =>
  [...new Set(accounts.flatMap((account) => modelsOf(runtime, account)))].sort(
    (a, b) => Number(b === DEFAULT_MODEL) - Number(a === DEFAULT_MODEL),
  );

/** Words the refusal of a model that the account lacks, with the choices. Any other failure is returned as it is. */
export function withModelChoices(runtime: Runtime, account: Account, model: string, failure: Failure): Failure {
  if (failure.code !== "no-model") return failure;
  const others = modelsOf(runtime, account).filter((id) => id !== model && id !== AUTO_MODEL);
  const cause = `Google has no model ${model} for this account.`;
  const choices = `${isLicence(account) && savedList(runtime, account) ? "Gemini CLI lists" : "Most accounts have"} ${others.join(", ")}.`;
  const fix = { lead: "Choose one as the chat's model, or for the tools run", setting: "model", value: "<id>" };
  return { ...failure, cause, message: `${cause} ${choices}`, fix };
}
