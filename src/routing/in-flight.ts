import { isDeepStrictEqual } from "node:util";
import { unlessAborted } from "../core/abort.ts";
import { CANCELLED, FailureError } from "../core/failure.ts";

interface Flight<Result> {
  key: unknown;
  result: Promise<Result>;
  stop: AbortController;
  waiting: number;
}

/** Lets callers who want the same thing at the same time share one piece of work. It stops when all have left. */
export class InFlight<Result> {
  readonly #flights = new Set<Flight<Result>>();

  async share(key: unknown, signal: AbortSignal, start: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    if (signal.aborted) throw new FailureError(CANCELLED);
    const flight = [...this.#flights].find((other) => isDeepStrictEqual(other.key, key)) ?? this.#begin(key, start);
    flight.waiting++;
    try {
      return await unlessAborted(flight.result, signal);
    } finally {
      if (--flight.waiting === 0) {
        this.#flights.delete(flight);
        if (signal.aborted) flight.stop.abort();
      }
    }
  }

  #begin(key: unknown, start: (signal: AbortSignal) => Promise<Result>): Flight<Result> {
    const stop = new AbortController();
    const flight = { key, result: start(stop.signal), stop, waiting: 0 };
    this.#flights.add(flight);
    return flight;
  }
}
