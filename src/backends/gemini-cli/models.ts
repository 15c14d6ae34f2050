// Makes Gemini CLI send the model that was asked for, and learns which ones it offers each account.
import { geminiAccounts } from "../../accounts/gemini-accounts.ts";
import { modelFor, modelsOf, modelsOfAll, saveModelList } from "../../accounts/models.ts";
import type { Account } from "../../core/account.ts";
import { currentModelId, DEFAULT_MODEL, LITE_MODEL, PRO_MODEL } from "../../core/models.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { Connection } from "../acp/connection.ts";
import type { Opened } from "../acp/wire.ts";
import type { AgentModel } from "../agent.ts";
import { isolateCli } from "./isolated-cli.ts";
import { geminiProfile } from "./profile.ts";

/** On an account that has the newer model, the CLI sends it in place of the older, and no setting stops that. */
const UPGRADES = new Map([
  ["gemini-3.5-flash", DEFAULT_MODEL],
  ["gemini-3.1-flash-lite", LITE_MODEL],
]);

/**
 * Out of quota for Flash-Lite, the CLI moves to the dearer Flash and still reports Lite. Empty fallback chains stop that.
 * They need an experimental setting, under which the CLI's list of models is no longer the account's.
 */
export const NO_SUBSTITUTION = {
  experimental: { dynamicModelConfiguration: true },
  modelConfigs: {
    modelChains: { lite: [], default: [], preview: [] },
    modelIdResolutions: { [PRO_MODEL]: { default: PRO_MODEL, contexts: [] } },
  },
};

/** The model that answers when the CLI is asked for `name` on this account. */
export function modelThroughCli(runtime: Runtime, account: Account, name: string): string {
  const id = modelFor(runtime, account, name);
  const upgrade = UPGRADES.get(id);
  return upgrade && modelsOf(runtime, account).includes(upgrade) ? upgrade : id;
}

export function saveOfferedModels(runtime: Runtime, account: Account, { models }: Opened): void {
  const offered = models?.availableModels.map(({ modelId }) => currentModelId(modelId)) ?? [];
  if (offered.length > 0) saveModelList(runtime, account, offered);
}

/** Opens an empty session in a CLI of its own, which proves the sign-in and lists its models. It calls no model. */
export async function askForModels(runtime: Runtime, account: Account, signal?: AbortSignal): Promise<void> {
  const settings = { experimental: { dynamicModelConfiguration: false } };
  const { command, remove } = isolateCli(runtime, account, "none", settings);
  let connection: Connection | undefined;
  try {
    const profile = geminiProfile(runtime, account, command.cwd);
    connection = await Connection.start(runtime, profile, { ...command, args: [...command.args, "--acp"] }, signal);
    saveOfferedModels(runtime, account, await connection.open("session/new", { cwd: command.cwd, mcpServers: [] }));
  } finally {
    await connection?.close();
    remove();
  }
}

export const offeredModels = (runtime: Runtime): AgentModel[] =>
  modelsOfAll(runtime, geminiAccounts(runtime)).map((id) => ({ id }));
