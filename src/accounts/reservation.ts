import type { Failure } from "../core/failure.ts";
import type { Runtime } from "../runtime/runtime.ts";
import type { Write } from "../runtime/store/writes.ts";
import { billedFor, netSpend, type Spend, startOf } from "./ledger.ts";
import { spendRefusal } from "./spend-limits.ts";

type SpendWrite = Extract<Write, { kind: "spend" }>;

/** What the ledger holds for one attempt. Nothing else writes spending. A process that dies leaves it as it stands. */
export class Reservation {
  readonly #runtime: Runtime;
  readonly #session: string;
  readonly #startedAt: number;
  #held: Spend[];
  /** Its rows so far, which may lie on both sides of a midnight. */
  readonly #written: SpendWrite[] = [];

  /** `earlier` takes up a reservation that another process may have made. */
  constructor(runtime: Runtime, session: string, earlier?: { held: Spend[]; startedAt: number }) {
    this.#runtime = runtime;
    this.#session = session;
    this.#startedAt = earlier?.startedAt ?? Date.now();
    this.#held = earlier?.held ?? [];
  }

  /** Holds `rows` if they fit within the limits, or else says why not. */
  raiseTo(rows: Spend[]): Failure | undefined {
    const before = this.#held;
    const price = billedFor(rows) - billedFor(before);
    const refusal = this.#hold(rows, () => spendRefusal(this.#runtime, { price }));
    if (refusal) return refusal;
    // A process that found the database locked has written to a file. Both look again, so at least one sees the other.
    const lostRace = spendRefusal(this.#runtime, { price, isRecorded: true });
    if (lostRace) this.set(before);
    return lostRace;
  }

  /** Holds `rows` whatever the limits say. */
  set(rows: Spend[]): void {
    this.#hold(rows, () => undefined);
  }

  /** Writes how `rows` differ from what is held. */
  #hold(rows: Spend[], refuse: () => Failure | undefined): Failure | undefined {
    const writes = netSpend([...rows, ...this.#held.map(negated)])
      // Charges go before refunds, so that the ledger is never too low in between.
      .sort((a, b) => billedFor([b]) - billedFor([a]))
      .map((row): SpendWrite => ({ kind: "spend", at: this.#timeFor(row), row: { ...row, session: this.#session } }));
    const refusal = this.#runtime.store.writeUnless(refuse, writes);
    if (refusal) return refusal;
    this.#held = rows;
    this.#written.push(...writes);
    return undefined;
  }

  /** A refund of more than was charged today belongs to the day of its estimate, or it would add to today's limit. */
  #timeFor(correction: Spend): number {
    const midnight = startOf("day", new Date());
    const today = this.#written.filter(({ at }) => at >= midnight).map(({ row }) => row);
    return billedFor([...today, correction]) < 0 ? this.#startedAt : Date.now();
  }
}

const negated = (row: Spend): Spend => ({
  ...row,
  tokens: -row.tokens,
  searches: -row.searches,
  dollars: row.dollars && -row.dollars,
});
