import { spendOf } from "../accounts/ledger.ts";
import { Reservation } from "../accounts/reservation.ts";
import { PAYERS } from "../accounts/sign-in.ts";
import type { Charge } from "../core/account.ts";
import type { Usage } from "../core/events.ts";
import type { Failure } from "../core/failure.ts";
import type { Catalogue } from "../core/prices.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { expectedCall } from "./estimate.ts";

export interface Billing {
  /** The host's session, under which spending is recorded. */
  session: string;
  priceOf: Catalogue;
}

/** What an attempt is known to have used. */
export interface Used {
  /** The model calls that have been reported. */
  usage: Usage[];
  searches?: number;
  /** Present if Google may have billed the call that was reserved last, and gave no count. `output` is what came of it. */
  uncounted?: { output: number };
}

/** Keeps the ledger up with one attempt: an estimate before each model call, and Google's count at the end. */
export class Meter {
  readonly #reservation: Reservation;
  readonly #priceOf: Catalogue;
  readonly #isOnPlan: boolean;
  #expected: Charge;

  constructor(runtime: Runtime, { session, priceOf }: Billing, expected: Charge) {
    this.#reservation = new Reservation(runtime, session);
    this.#priceOf = priceOf;
    this.#isOnPlan = PAYERS[expected.payer.signIn].isPlan;
    this.#expected = expected;
  }

  /** Must pass before anything is sent. What a plan pays for needs no estimate. */
  reserve(soFar: Used = { usage: [] }): Failure | undefined {
    if (this.#isOnPlan) return undefined;
    return this.#reservation.raiseTo(spendOf(this.#chargeFor({ ...soFar, uncounted: { output: 0 } }), this.#priceOf));
  }

  /** For an agent that is about to call the model again. */
  reserveAnother(soFar: Used, inputTokens: number): Failure | undefined {
    this.#expected = { ...this.#expected, usage: [expectedCall(this.#expected.model, inputTokens)] };
    return this.reserve(soFar);
  }

  /** Replaces all that is held with what was used, and returns that unless it is nothing. */
  settle(used: Used): Charge | undefined {
    const charge = this.#chargeFor(used);
    const rows = spendOf(charge, this.#priceOf);
    this.#reservation.set(rows);
    return rows.length > 0 ? charge : undefined;
  }

  #chargeFor({ usage, searches = searchesIn(usage), uncounted }: Used): Charge {
    const expected = this.#expected;
    if (!uncounted || this.#isOnPlan) return { ...expected, usage, searches, flatDollars: undefined };
    const calls = expected.usage.map((call) => ({ ...call, output: Math.max(call.output, uncounted.output) }));
    return { ...expected, usage: [...usage, ...calls], searches: Math.max(searches, expected.searches) };
  }
}

export const searchesIn = (usage: Usage[]): number => usage.reduce((sum, call) => sum + (call.searches ?? 0), 0);
