// What every process has spent, at list prices. Rows are only ever added: an estimate, and then its corrections.
import type { DatabaseSync } from "node:sqlite";
import type { Charge } from "../core/account.ts";
import { type Catalogue, searchFee, totalUsage } from "../core/prices.ts";
import { hasSpendTotals } from "../runtime/store/schema.ts";
import type { Store } from "../runtime/store/store.ts";
import type { SpendRow } from "../runtime/store/writes.ts";
import { PAYERS } from "./sign-in.ts";

export type Spend = Omit<SpendRow, "session">;

/** Against a limit, a model with no known price counts as the dearest one does, in dollars per million tokens. */
const UNKNOWN_PRICE = 20;

/** One row for each model that answered. The last of them ran the searches. */
export function spendOf({ route, payer, model, usage, searches, flatDollars }: Charge, priceOf: Catalogue): Spend[] {
  const paid = { route, account: payer.account, onPlan: PAYERS[payer.signIn].isPlan };
  if (flatDollars !== undefined) return [{ ...paid, model, tokens: 0, searches: 0, dollars: flatDollars }];
  const byModel = [...Map.groupBy(usage, (call) => call.model)];
  if (byModel.length === 0 && searches > 0) byModel.push([model, []]);
  return byModel.map(([model, calls], index) => {
    const { totalTokens: tokens, cost } = totalUsage(calls, priceOf, payer.location);
    const queries = index === byModel.length - 1 ? searches : 0;
    const dollars = priceOf(model) || tokens === 0 ? cost.total + searchFee(model, queries) : undefined;
    return { ...paid, model, tokens, searches: queries, dollars };
  });
}

/** The local day or month that `now` is in began at this time. */
export const startOf = (period: "day" | "month", now: Date): number =>
  new Date(now.getFullYear(), now.getMonth(), period === "day" ? now.getDate() : 1).getTime();

/** An estimate and its refund must add up to nothing, which in floating point they may not. */
const rounded = (dollars: number): number => Math.round(dollars * 1e9) / 1e9;

/** The dollars that no plan pays for, as a limit counts them. */
export function billedFor(rows: Spend[]): number {
  const dollarsOf = ({ dollars, tokens, searches }: Spend): number =>
    dollars ?? (tokens * UNKNOWN_PRICE) / 1e6 + searchFee("", searches);
  return rounded(rows.reduce((sum, spend) => sum + (spend.onPlan ? 0 : dollarsOf(spend)), 0));
}

/** As `billedFor`. A file from an earlier release has no totals until it is first written to. */
const billedQuery = (db: DatabaseSync): string => `
  SELECT total(coalesce(dollars, tokens * :perToken + searches * :perSearch)) AS dollars
  FROM ${hasSpendTotals(db) ? "spend_totals" : "spend"} WHERE at >= :since AND NOT on_plan`;

/** `since` is the start of a day. */
export function billedSince(store: Store, since: number): number {
  const values = { since, perToken: UNKNOWN_PRICE / 1e6, perSearch: searchFee("", 1) };
  const { found, pending } = readSpend(store, since, (db) => db.prepare(billedQuery(db)).get(values));
  return rounded(Number(found?.dollars ?? 0) + billedFor(pending));
}

/** What is recorded and what is waiting to be. It throws where spending is not recorded, so that a limit fails closed. */
function readSpend<T>(store: Store, since: number, query: (db: DatabaseSync) => T): { found?: T; pending: SpendRow[] } {
  if (!store.isUsable()) throw new Error(store.limitation());
  const { found, pending } = store.readWithPending(query);
  return { found, pending: pending.flatMap((write) => (write.kind === "spend" && write.at >= since ? write.row : [])) };
}

/** Adds up the rows of each route, account and model. Those that cancel out are left out. */
export function netSpend(rows: Spend[]): Spend[] {
  const totals = new Map<string, Spend>();
  for (const { route, account, model, onPlan, tokens, searches, dollars } of rows) {
    const key = JSON.stringify([route, account, model, onPlan, dollars === undefined]);
    const total = totals.get(key) ?? { route, account, model, onPlan, tokens: 0, searches: 0 };
    total.tokens += tokens;
    total.searches += searches;
    if (dollars !== undefined) total.dollars = rounded((total.dollars ?? 0) + dollars);
    totals.set(key, total);
  }
  return [...totals.values()].filter(({ tokens, searches, dollars }) => tokens || searches || dollars);
}

/** Totals by route, account and model, dearest first. */
export const totalSpend = (store: Store, { since = 0, session }: { since?: number; session?: string }): Spend[] =>
  netSpend(spendSince(store, since, session)).sort((a, b) => (b.dollars ?? -1) - (a.dollars ?? -1));

const SUBTOTALS = `
  SELECT route, account, model, on_plan, sum(tokens) AS tokens, sum(searches) AS searches, sum(dollars) AS dollars
  FROM spend WHERE at >= :since AND (:session IS NULL OR session = :session)
  GROUP BY route, account, model, on_plan, dollars IS NULL`;

function spendSince(store: Store, since: number, session?: string): Spend[] {
  const { found: rows = [], pending } = readSpend(store, since, (db) =>
    db.prepare(SUBTOTALS).all({ since, session: session ?? null }),
  );
  const recorded = rows.map((row) => ({
    route: String(row.route),
    account: String(row.account),
    model: String(row.model),
    onPlan: row.on_plan === 1,
    tokens: Number(row.tokens),
    searches: Number(row.searches),
    dollars: row.dollars === null ? undefined : Number(row.dollars),
  }));
  return [...recorded, ...pending.filter((row) => session === undefined || row.session === session)];
}

const RETENTION_MONTHS = 13;

/** Deletes old spending, keeping enough to compare a month with the same month a year before. */
export function sweepSpend(store: Store, now: number): void {
  const cutoff = new Date(now).setUTCMonth(new Date(now).getUTCMonth() - RETENTION_MONTHS);
  store.useIfExists((db) => {
    for (const table of ["spend", "spend_totals"]) db.prepare(`DELETE FROM ${table} WHERE at < ?`).run(cutoff);
  });
}
