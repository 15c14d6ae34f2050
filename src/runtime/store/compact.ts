import { HOUR_MS } from "../../core/time.ts";
import type { Runtime } from "../runtime.ts";
import type { Store } from "./store.ts";
import type * as Vacuum from "./vacuum.ts";

/** Removes every trace of deleted rows from the database's files, and gives their space back to the disk. */
export function compact({ store, converters }: Runtime, lockWaitMs: number, signal?: AbortSignal): Promise<void> {
  const database = converters.open<typeof Vacuum>("vacuum", { signal, deadlineMs: HOUR_MS });
  return database.run("vacuum", store.path, store.hasFts5, lockWaitMs);
}

/** The size of the database, and how much of that is free pages. */
export function databaseBytes(store: Store): { total: number; free: number } {
  const query = `SELECT page_count * page_size AS total, freelist_count * page_size AS free
                 FROM pragma_page_count, pragma_freelist_count, pragma_page_size`;
  const row = store.read((db) => db.prepare(query).get());
  return { total: Number(row?.total ?? 0), free: Number(row?.free ?? 0) };
}
