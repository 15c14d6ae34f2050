import { spendOf } from "../accounts/ledger.ts";
import { PAYERS } from "../accounts/sign-in.ts";
import type { Charge, Payer } from "../core/account.ts";
import { sum } from "../core/numbers.ts";
import { type Catalogue, type Cost, searchFee, totalUsage } from "../core/prices.ts";

/** What one tool call used, over all its attempts. */
export interface CallCost {
  /** For the host's session totals. What a plan pays for costs nothing here. */
  usage: ReturnType<typeof totalUsage>;
  /** `dollars` is the list price of the tokens and searches, and absent if a model's price is unknown. */
  spent: { tokens: number; searches: number; dollars?: number; onPlan: boolean };
  /** Who paid for the last attempt. */
  payer?: Payer;
}

const isOnPlan = ({ payer }: Charge): boolean => PAYERS[payer.signIn].isPlan;

export function callCostOf(charges: Charge[], priceOf: Catalogue): CallCost {
  const rows = charges.flatMap((charge) => spendOf(charge, priceOf));
  const billed = charges.filter((charge) => !isOnPlan(charge));
  const costs = billed.map(({ usage, payer }) => totalUsage(usage, priceOf, payer.location).cost);
  const dollarsFor = (part: keyof Cost): number => sum(costs.map((cost) => cost[part]));
  const cost = { input: dollarsFor("input"), output: dollarsFor("output"), cacheRead: dollarsFor("cacheRead") };
  const calls = charges.flatMap(({ usage }) => usage);
  const fees = sum(billed.map(({ model, searches }) => searchFee(model, searches)));
  const isPriced = rows.length > 0 && rows.every(({ dollars }) => dollars !== undefined);
  return {
    usage: { ...totalUsage(calls, priceOf), cost: { ...cost, cacheWrite: 0, total: dollarsFor("total") + fees } },
    spent: {
      tokens: sum(rows.map(({ tokens }) => tokens)),
      searches: sum(rows.map(({ searches }) => searches)),
      dollars: isPriced ? sum(rows.map(({ dollars = 0 }) => dollars)) : undefined,
      onPlan: billed.length === 0,
    },
    payer: charges.at(-1)?.payer,
  };
}
