import { recordCharge } from "../../../accounts/ledger.ts";
import { PAYERS } from "../../../accounts/sign-in.ts";
import { spendWarnings } from "../../../accounts/spend-limits.ts";
import type { Payer } from "../../../core/account.ts";
import type { Usage } from "../../../core/events.ts";
import { AUTO_MODEL, RETIRED_MODELS, resolveModel } from "../../../core/models.ts";
import { type Price, totalUsage } from "../../../core/prices.ts";
import type { Host, Level } from "../host.ts";
import type { Api, Model, Usage as PiUsage } from "../sdk.ts";
import { writeToSession } from "./session-file.ts";

/** The user's `modelOverrides` price the model asked for. Any other that answered has its list price. */
function priceFor(host: Host, asked: Model<Api>, answered: string): Price | undefined {
  // A retired id is registered at its successor's price, which is wrong on an endpoint that still serves it.
  const isAsked = [asked.id, resolveModel(asked.id)].includes(answered) && !Object.hasOwn(RETIRED_MODELS, answered);
  const isListed = host.context()?.modelRegistry.find(asked.provider, asked.id) !== undefined;
  const listPrice = host.runtime.priceOf(answered);
  // Pi needs a figure, so a model with no list price is registered as free.
  return isAsked && isListed && (listPrice || asked.cost.output > 0) ? { ...listPrice, ...asked.cost } : listPrice;
}

export const toPiUsage = (host: Host, asked: Model<Api>, calls: Usage[], payer?: Payer): PiUsage =>
  totalUsage(calls, (model) => priceFor(host, asked, model), payer?.location);

/** Records calls in the ledger and in Pi's session total. Pi has `carried` already, as its message's usage. */
export function bill(host: Host, asked: Model<Api>, calls: Usage[], payer: Payer, carried?: Usage): void {
  const { provider } = asked;
  const session = host.context()?.sessionManager.getSessionId();
  const searches = calls.reduce((sum, call) => sum + (call.searches ?? 0), 0);
  const charge = { route: provider, payer, model: asked.id, usage: calls, searches };
  recordCharge(host.runtime.store, session ?? "", charge, (model) => priceFor(host, asked, model));
  if (session === undefined) return;

  const onPlan = PAYERS[payer.signIn].isPlan;
  for (const [model, group] of Map.groupBy(calls, (call) => call.model)) {
    const rest = group.filter((call) => call !== carried);
    const note = rest.some(({ estimated }) => estimated) ? "estimate" : onPlan ? "list price" : undefined;
    if (rest.length > 0) {
      const usage = toPiUsage(host, asked, rest, payer);
      writeToSession(host, () => host.pi.appendUsage({ kind: "agent_steps", provider, model, usage, note }));
    }
  }
}

/** What the user should know about the price of these calls. */
export function costNotices({ runtime }: Host, asked: string, calls: Usage[], { signIn }: Payer): [string, Level][] {
  const notices: [string, Level][] = [];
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
