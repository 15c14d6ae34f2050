import type { Store } from "../runtime/store/store.ts";

/** Deletes the checkpoints saved before `cutoff`. A chat that loses its checkpoint starts a new agent session. */
export function sweepCheckpoints(store: Store, cutoff: number): void {
  store.useIfExists((db) =>
    db.prepare("DELETE FROM facts WHERE name GLOB 'checkpoint:*' AND saved_at < ?").run(cutoff),
  );
}
