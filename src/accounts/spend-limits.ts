import { type Failure, messageOf } from "../core/failure.ts";
import type { Fix } from "../core/fix.ts";
import { formatDollars } from "../core/prices.ts";
import { damagedCopies } from "../runtime/database.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { billedSince, startOf } from "./ledger.ts";

const WARNING_SHARE = 0.8;

const LIMITS = [
  { setting: "dailyLimit", key: "spendLimits.daily", period: "day", label: "today" },
  { setting: "monthlyLimit", key: "spendLimits.monthly", period: "month", label: "this month" },
] as const;

export interface SpendLimit {
  key: string;
  label: string;
  limit: number;
  /** When its day or month began. */
  since: number;
  spent: number;
}

/** The limits that are set, with what every Pi process has spent against each. */
export const spendLimits = ({ settings, store }: Runtime): SpendLimit[] =>
  LIMITS.flatMap(({ setting, key, period, label }) => {
    const limit = settings.current[setting];
    const since = startOf(period, new Date());
    return limit === undefined ? [] : { key, label, limit, since, spent: billedSince(store, since) };
  });

const refusal = (message: string, fix?: Fix): Failure => ({ kind: "quota", code: "spend-limit", message, fix });

export function spendLimitReached(runtime: Runtime): Failure | undefined {
  try {
    return spendLimits(runtime)
      .map((limit) => refusalUnder(runtime, limit))
      .find(Boolean);
  } catch (error) {
    return refusal(`spendLimits is set, but the record of spending cannot be read (${messageOf(error)}). Try again.`);
  }
}

function refusalUnder({ store }: Runtime, { key, label, limit, since, spent }: SpendLimit): Failure | undefined {
  if (spent >= limit) {
    const fix = { lead: "To raise it, run", setting: key, value: "<dollars>" };
    return refusal(
      `Spending ${label} has reached the limit of ${formatDollars(limit)} in ${key}, so nothing was sent.`,
      fix,
    );
  }
  if (damagedCopies(store).every(({ setAsideAt }) => setAsideAt < since)) return undefined;
  return refusal(
    `The record of spending ${label} was damaged, so ${key} cannot be checked and nothing was sent. To count from zero, delete ${store.path}.damaged-*.`,
  );
}

/** Each stays the same from one request to the next, so that a chat can say it only once. */
export const spendWarnings = (runtime: Runtime): string[] =>
  (runtime.store.bestEffort(() => spendLimits(runtime)) ?? [])
    .filter(({ spent, limit }) => spent >= limit * WARNING_SHARE)
    .map(
      ({ key, label, limit }) => `Spending ${label} has passed 80% of the limit of ${formatDollars(limit)} in ${key}.`,
    );
