// A job's cost is known only at its end. So the most that it should cost is reserved at its start, and corrected later.
import { billedFor, spendOf, startOf, totalSpend } from "../../accounts/ledger.ts";
import { Reservation } from "../../accounts/reservation.ts";
import { type Interaction, usageOf } from "../../backends/api/deep-research.ts";
import type { Charge } from "../../core/account.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import type { Job } from "./jobs.ts";

/** Google estimates $1 to $7, but a published job used 6.2 million tokens. With its searches, that costs about this. */
export const RESERVED_DOLLARS = 17;
/** Google bills an agent at the rates of the model behind it, which a reply does not name. */
const PRICED_AS = "gemini-3.1-pro-preview";
const ROUTE = "deep-research";

/** Whether `deepResearch.monthlyBudget` covers one more job. It does not where spending cannot be recorded. */
export function isWithinBudget({ settings, store }: Runtime): boolean {
  const budget = settings.current.deepResearchBudget;
  if (budget < RESERVED_DOLLARS || !store.isUsable()) return false;
  const rows = totalSpend(store, { since: startOf("month", new Date()) }).filter(({ route }) => route === ROUTE);
  return rows.reduce((sum, { dollars = 0 }) => sum + dollars, RESERVED_DOLLARS) <= budget;
}

export const reservedFor = ({ account, agent, dollars }: Job): Charge => ({
  route: ROUTE,
  payer: { account, signIn: "api-key" },
  model: agent,
  usage: [],
  searches: 0,
  flatDollars: dollars,
});

/** Replaces the reservation with the list price of what was used, and returns that. Without usage, it stands. */
export function settleSpend(runtime: Runtime, job: Job, interaction: Interaction): number {
  const [counted, price] = [usageOf(interaction), runtime.priceOf(PRICED_AS)];
  if (!counted || !price) return job.dollars;
  // A tier goes by the size of one request, and these are the sums of many.
  const priceOf = () => ({ ...price, tiers: undefined });
  const reserved = reservedFor(job);
  const usage = [{ ...counted.tokens, model: job.agent }];
  const rows = spendOf({ ...reserved, usage, searches: counted.searches, flatDollars: undefined }, priceOf);
  new Reservation(runtime, job.sessionId, { held: spendOf(reserved, priceOf), startedAt: job.startedAt }).set(rows);
  return billedFor(rows);
}
