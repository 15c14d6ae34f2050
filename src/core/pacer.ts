import { setImmediate } from "node:timers/promises";

const SLICE_MS = 10;

/** For long work on the host's thread. Awaiting the function gives the event loop a turn when one is due. */
export function pacer(signal?: AbortSignal): () => Promise<void> {
  let sliceEnd = performance.now() + SLICE_MS;
  return async () => {
    if (performance.now() < sliceEnd) return;
    await setImmediate();
    signal?.throwIfAborted();
    sliceEnd = performance.now() + SLICE_MS;
  };
}
