import { type Spend, startOf, totalSpend } from "../../accounts/ledger.ts";
import { spendLimits } from "../../accounts/spend-limits.ts";
import { formatCount } from "../../core/numbers.ts";
import { formatDollars } from "../../core/prices.ts";
import { plural } from "../../core/text.ts";
import type { Runtime } from "../../runtime/runtime.ts";

export function spendReport(runtime: Runtime, session: string | undefined, now: Date): string {
  const { store } = runtime;
  const limits = spendLimits(runtime).map(
    ({ key, limit, spent }) => `${key}: ${formatDollars(spent)} of ${formatDollars(limit)} used.`,
  );
  return [
    ...(session ? [period("This session", totalSpend(store, { session }))] : []),
    period("Today", totalSpend(store, { since: startOf("day", now) })),
    period("This month", totalSpend(store, { since: startOf("month", now) })),
    ...limits,
    "These are estimates from list prices. Every search is counted, though Google may give you some free.",
  ].join("\n\n");
}

function period(title: string, rows: Spend[]): string {
  if (rows.length === 0) return `${title}: nothing`;
  const billed = rows.reduce((sum, row) => sum + (row.onPlan ? 0 : (row.dollars ?? 0)), 0);
  const lines = rows.map(({ route, account, model, onPlan, tokens, searches, dollars: amount }) => {
    const cost =
      amount === undefined
        ? "price unknown"
        : `${formatDollars(amount)}${onPlan ? " at list price (a plan pays)" : ""}`;
    const counts = [`${formatCount(tokens)} tokens`, ...(searches > 0 ? [plural(searches, "search", "searches")] : [])];
    return `  ${route} · ${account} · ${model}: ${counts.join(", ")}, ${cost}`;
  });
  return [`${title}: about ${formatDollars(billed)} billed`, ...lines].join("\n");
}
