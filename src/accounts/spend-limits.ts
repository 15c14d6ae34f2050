import { type Failure, messageOf } from "../core/failure.ts";
import type { Fix } from "../core/fix.ts";
import { formatDollars } from "../core/prices.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { damagedCopies } from "../runtime/store/database.ts";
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

/** A request that is about to be sent. */
interface Purchase {
  price: number;
  /** Its price is in the ledger already. */
  isRecorded?: boolean;
}

/** Why a limit rules out the purchase or, without one, every paid request. */
export function spendRefusal(runtime: Runtime, purchase: Purchase = { price: 0 }): Failure | undefined {
  try {
    return spendLimits(runtime)
      .map((limit) => refusalUnder(runtime, limit, purchase))
      .find(Boolean);
  } catch (error) {
    return refusal(`spendLimits is set, but the record of spending cannot be read (${messageOf(error)}). Try again.`);
  }
}

function refusalUnder(
  { store }: Runtime,
  { key, label, limit, since, spent }: SpendLimit,
  { price, isRecorded }: Purchase,
): Failure | undefined {
  const left = limit - spent + (isRecorded ? price : 0);
  const ofLimit = `the limit of ${formatDollars(limit)} in ${key}`;
  const fix = { lead: "To raise it, run", setting: key, value: "<dollars>" };
  if (left <= 0) return refusal(`Spending ${label} has reached ${ofLimit}, so nothing was sent.`, fix);
  if (price > left) {
    const room = `${formatDollars(left)} is left ${label} of ${ofLimit}`;
    return refusal(`This request could cost ${formatDollars(price)}, and ${room}, so it was not sent.`, fix);
  }
  if (isRecorded && store.hasUnsharedWrites) {
    return refusal(`${key} is set, but spending cannot be written to ${store.path}, so nothing was sent.`);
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
    .map(({ key, label, limit, spent }) => {
      const extent = spent >= limit ? "reached" : "passed 80% of";
      return `Spending ${label} has ${extent} the limit of ${formatDollars(limit)} in ${key}.`;
    });
