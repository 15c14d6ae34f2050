// A job's cost is known only at its end. So the most that it should cost is recorded at its start, and corrected later.
import { startOf, totalSpend } from "../../accounts/ledger.ts";
import { spendLimits } from "../../accounts/spend-limits.ts";
import { type Interaction, usageOf } from "../../backends/api/deep-research.ts";
import { costOf, formatDollars, searchFee } from "../../core/prices.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import type { Job } from "./jobs.ts";

/** Google estimates $1 to $7 for a task. */
export const RESERVED_DOLLARS = 7;
/** Google bills an agent at the rates of the model behind it, which a reply does not name. */
const PRICED_AS = "gemini-3.1-pro-preview";
const ROUTE = "deep-research";

/** Why a job could pass a spending limit, if it could. */
export function limitInTheWay(runtime: Runtime): string | undefined {
  const near = spendLimits(runtime).find(({ spent, limit }) => spent + RESERVED_DOLLARS > limit);
  return (
    near &&
    `A job can cost ${formatDollars(RESERVED_DOLLARS)}, and ${formatDollars(near.spent)} of the ${formatDollars(near.limit)} in ${near.key} is spent ` +
      `${near.label}. To raise the limit, run ${runtime.commandFor({ setting: near.key, value: "<dollars>" })}.`
  );
}

/** Whether `deepResearch.monthlyBudget` covers one more job. It does not where spending cannot be recorded. */
export function isWithinBudget({ settings, store }: Runtime): boolean {
  const budget = settings.current.deepResearchBudget;
  if (budget < RESERVED_DOLLARS || !store.isUsable()) return false;
  const rows = totalSpend(store, { since: startOf("month", new Date()) }).filter(({ route }) => route === ROUTE);
  return rows.reduce((sum, { dollars = 0 }) => sum + dollars, RESERVED_DOLLARS) <= budget;
}

/** Every row is dated at the job's start, so that a correction falls on the same day as the reservation. */
export function recordSpend({ store }: Runtime, job: Job, dollars: number, tokens = 0, searches = 0): void {
  const { sessionId: session, account, agent: model, startedAt: at } = job;
  store.write({
    kind: "spend",
    at,
    row: { session, route: ROUTE, account, model, onPlan: false, tokens, searches, dollars },
  });
}

/** Replaces the reservation with the list price of what was used, and returns that. Without usage, it stands. */
export function settleSpend(runtime: Runtime, job: Job, interaction: Interaction): number {
  const [usage, price] = [usageOf(interaction), runtime.priceOf(PRICED_AS)];
  if (!usage || !price) return job.dollars;
  const { tokens, searches } = usage;
  // A tier goes by the size of one request, and these are the sums of many.
  const dollars = costOf(tokens, { ...price, tiers: undefined }).total + searchFee(PRICED_AS, searches);
  recordSpend(runtime, job, dollars - job.dollars, tokens.input + tokens.cached + tokens.output, searches);
  return dollars;
}
