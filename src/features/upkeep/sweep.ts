import { sweepCooldowns } from "../../accounts/cooldowns.ts";
import { sweepSpend } from "../../accounts/ledger.ts";
import { sweepResults } from "../../archive/retention.ts";
import { retentionCutoff } from "../../archive/rows.ts";
import { sweepUploads } from "../../backends/api/uploads.ts";
import { WEEK_MS } from "../../core/time.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { isLocked } from "../../runtime/store/sqlite.ts";
import { sweepSavedLogs } from "../../sessions/saved-logs.ts";
import { sweepCheckpoints } from "../../sessions/sweep-checkpoints.ts";

/** Deletes everything stored that has expired. Once `signal` aborts, the store is not touched again. */
export async function sweep(runtime: Runtime, now = Date.now(), signal?: AbortSignal): Promise<void> {
  const { store, settings } = runtime;
  // The file may allow more to be kept than the defaults do.
  if (settings.fault) return;
  const cutoff = retentionCutoff(runtime, now);
  sweepSavedLogs(runtime.root, cutoff);
  try {
    await sweepResults(runtime, cutoff, signal);
    await store.whenUnlocked(() => {
      sweepSpend(store, now);
      sweepCooldowns(runtime, now);
      sweepCheckpoints(store, cutoff);
      sweepUploads(store, now);
      // Nothing is pending now, so no file is left that could be applied a second time.
      store.useIfExists((db) => db.prepare("DELETE FROM applied_writes WHERE at < ?").run(now - WEEK_MS));
    }, signal);
  } catch (error) {
    // What a lock keeps from this sweep is left for the next.
    if (!signal?.aborted && !isLocked(error)) throw error;
  }
}
