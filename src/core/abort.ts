import { addAbortListener } from "node:events";
import { CANCELLED, FailureError } from "./failure.ts";

/** Stops waiting for `work` when `signal` fires. The work goes on, since others may be waiting for it too. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const listener = addAbortListener(signal, () => reject(new FailureError(CANCELLED)));
    work.then(resolve, reject).finally(() => listener[Symbol.dispose]());
  });
}

/** Fires with the first of the signals that are given. */
export const anyOf = (...signals: (AbortSignal | undefined)[]): AbortSignal =>
  AbortSignal.any(signals.filter((signal) => signal !== undefined));

export function withDeadline(signal: AbortSignal | undefined, ms: number): AbortSignal {
  // Node may collect an `AbortSignal.timeout` that only `AbortSignal.any` refers to, and it then never fires.
  const deadline = new AbortController();
  setTimeout(() => deadline.abort(), ms).unref();
  return anyOf(signal, deadline.signal);
}

/** Stops waiting for `work` after `ms`, and resolves to `undefined`. */
export function within<T>(ms: number, work: Promise<T>): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, ms, undefined).unref();
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
