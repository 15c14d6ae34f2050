import type { Failure } from "../core/failure.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { billedFor, netSpend, type Spend } from "./ledger.ts";
import { spendRefusal } from "./spend-limits.ts";

/** What the ledger holds for one attempt. Nothing else writes spending. A process that dies leaves it as it stands. */
export class Reservation {
  readonly #runtime: Runtime;
  readonly #session: string;
  readonly #startedAt: number;
  #held: Spend[];

  /** `earlier` takes up a reservation that another process may have made. */
  constructor(runtime: Runtime, session: string, earlier?: { held: Spend[]; startedAt: number }) {
    this.#runtime = runtime;
    this.#session = session;
    this.#startedAt = earlier?.startedAt ?? Date.now();
    this.#held = earlier?.held ?? [];
  }

  /**
   * Holds `rows` if they fit within the limits, or else says why not. The limits are checked again once the rows are
   * written. So of two processes that race, at least one sees the other, and neither has to wait for a lock.
   */
  raiseTo(rows: Spend[]): Failure | undefined {
    const before = this.#held;
    const price = billedFor(rows) - billedFor(before);
    const refusal = spendRefusal(this.#runtime, { price });
    if (refusal) return refusal;
    this.set(rows);
    const lostRace = spendRefusal(this.#runtime, { price, isRecorded: true });
    if (lostRace) this.set(before);
    return lostRace;
  }

  /** Holds `rows` whatever the limits say, by writing how they differ from what is held. */
  set(rows: Spend[]): void {
    const corrections = netSpend([...rows, ...this.#held.map(negated)]);
    this.#held = rows;
    // Charges go before refunds, so that the ledger is never too low in between.
    for (const row of corrections.sort((a, b) => billedFor([b]) - billedFor([a]))) {
      // A refund belongs to the day of its estimate, or it would add to the next day's limit.
      const at = billedFor([row]) < 0 ? this.#startedAt : Date.now();
      this.#runtime.store.write({ kind: "spend", at, row: { ...row, session: this.#session } });
    }
  }
}

const negated = (row: Spend): Spend => ({
  ...row,
  tokens: -row.tokens,
  searches: -row.searches,
  dollars: row.dollars && -row.dollars,
});
