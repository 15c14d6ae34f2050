import { messageOf } from "../../core/failure.ts";
import { HOUR_MS } from "../../core/time.ts";
import type { Runtime } from "../../runtime/runtime.ts";

/** By this long after a prompt or a call, the host has sent its request and is idle, waiting for the model. */
const DELAY_MS = 1000;

/**
 * Returns a function that has expired records deleted shortly, at most once an hour. The host never waits for that,
 * even to exit.
 */
export function sweepSchedule(runtime: Runtime, warn: (text: string) => void, closing: AbortSignal): () => void {
  let dueAt = 0;
  const run = async (): Promise<void> => {
    try {
      const { sweep } = await import("./sweep.ts");
      await sweep(runtime, Date.now(), closing);
    } catch (error) {
      warn(`pi-gemini could not clear out old results: ${messageOf(error)}`);
    }
  };
  return () => {
    if (Date.now() < dueAt) return;
    dueAt = Date.now() + HOUR_MS;
    setTimeout(() => closing.aborted || run(), DELAY_MS).unref();
  };
}
