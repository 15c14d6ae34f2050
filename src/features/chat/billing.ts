import { PAYERS } from "../../accounts/sign-in.ts";
import { spendWarnings } from "../../accounts/spend-limits.ts";
import type { Payer } from "../../core/account.ts";
import type { Usage } from "../../core/events.ts";
import { AUTO_MODEL, RETIRED_MODELS, resolveModel } from "../../core/models.ts";
import type { Catalogue, Price } from "../../core/prices.ts";
import type { Runtime } from "../../runtime/runtime.ts";

/** The model asked for has the host's own `cost`, which the user can override. Any other that answered has its list price. */
export function chatPrices({ priceOf }: Runtime, asked: { id: string; cost?: Price }): Catalogue {
  return (answered) => {
    // A retired id is registered at its successor's price, which is wrong on an endpoint that still serves it.
    const isAsked = [asked.id, resolveModel(asked.id)].includes(answered) && !Object.hasOwn(RETIRED_MODELS, answered);
    const listPrice = priceOf(answered);
    // The host needs a figure, so a model with no list price is registered as free.
    return isAsked && asked.cost && (listPrice || asked.cost.output > 0) ? { ...listPrice, ...asked.cost } : listPrice;
  };
}

type Notice = [text: string, level: "info" | "warning"];

/** What the user should know about the price of these calls. */
export function costNotices(runtime: Runtime, asked: string, calls: Usage[], { signIn }: Payer): Notice[] {
  const notices: Notice[] = [];
  const other = calls.find(({ model }) => model !== asked && asked !== AUTO_MODEL)?.model;
  if (other) notices.push([`${other} answered in place of ${asked}, and the turn is priced as ${other}.`, "warning"]);
  // The estimate for a stopped turn has no output tokens, and needs no notice.
  if (calls.some(({ estimated, output }) => estimated && output > 0)) {
    notices.push(["This Gemini CLI reports no cached tokens, so costs are estimates and may be too high.", "info"]);
  }
  const { isPlan, payer } = PAYERS[signIn];
  if (isPlan && calls.length > 0) notices.push([`Costs shown are list-price estimates: ${payer} pays.`, "info"]);
  if (!isPlan) for (const warning of spendWarnings(runtime)) notices.push([warning, "warning"]);
  return notices;
}
