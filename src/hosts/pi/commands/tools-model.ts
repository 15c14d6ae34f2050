import { geminiAccounts } from "../../../accounts/gemini-accounts.ts";
import { modelFor, modelsOfAll } from "../../../accounts/models.ts";
import type { Account } from "../../../core/account.ts";
import { currentModelId } from "../../../core/models.ts";
import { modelCaveat } from "../../../features/admin/assign.ts";
import { toolsModel } from "../../../toolbox/gemini.ts";
import type { Chats } from "../chat/chats.ts";
import type { Host } from "../host.ts";
import type { ExtensionCommandContext } from "../sdk.ts";
import { adminOf } from "./admin.ts";

export async function runModelCommand(
  host: Host,
  chats: Chats,
  args: string,
  ctx: ExtensionCommandContext,
): Promise<string> {
  const { runtime } = host;
  const { settings } = runtime;
  const accounts = geminiAccounts(runtime);
  const onFirstAccount = (id: string): string => modelFor(runtime, accounts[0] as Account, id);
  const current = onFirstAccount(toolsModel(settings.current));
  const offered = modelsOfAll(runtime, accounts);
  const choices = `Choose from ${offered.join(", ")}, or pro, flash or lite.`;
  const chosen =
    args || (ctx.hasUI ? await ctx.ui.select(`Model for the gemini_* tools (now ${current})`, offered) : undefined);
  if (!chosen) return `The gemini_* tools use ${current}. ${choices}`;

  const model = currentModelId(chosen);
  if (!/^gem(ini|ma)-[\w.-]+$/.test(model)) throw new Error(`"${chosen}" is not a Gemini model. ${choices}`);
  await settings.save({ toolsModel: model });
  const caveat = offered.includes(model) ? "" : modelCaveat(adminOf(host, chats, ctx), model);
  return `The gemini_* tools now use ${onFirstAccount(model)}.${caveat} The chat's model is chosen with /model.`;
}
