import type { Store } from "../runtime/store/store.ts";
import { rowsOutsideDatabase } from "./rows.ts";

/** For each tool, how many results are stored and how many of them the cache may return. */
export function countResults(store: Store): { tool: string; cached: number; stored: number }[] {
  const query = "SELECT tool, count(cache_key) AS cached, count(*) AS stored FROM results GROUP BY tool";
  const counts = [
    ...rowsOutsideDatabase(store).map(({ tool, cacheKey }) => ({ tool, cached: cacheKey ? 1 : 0, stored: 1 })),
    ...(store.useIfExists((db) => db.prepare(query).all()) ?? []),
  ];
  return [...Map.groupBy(counts, ({ tool }) => String(tool))].map(([tool, rows]) => ({
    tool,
    cached: rows.reduce((sum, { cached }) => sum + Number(cached), 0),
    stored: rows.reduce((sum, { stored }) => sum + Number(stored), 0),
  }));
}

/** How many results recall can find. */
export function countIndexed(store: Store): number {
  const row = store.hasFts5
    ? store.useIfExists((db) => db.prepare("SELECT count(*) AS n FROM recall").get())
    : undefined;
  return Number(row?.n ?? 0) + rowsOutsideDatabase(store).filter(({ terms }) => terms).length;
}

/** Stops the results of one tool, or of all, from being reused, and returns how many. They can still be opened. */
export async function clearCache(store: Store, tool?: string): Promise<number> {
  const held = [...store.heldResults.values()].filter(({ row }) => row.scope && (!tool || row.tool === tool));
  for (const { row } of held) Object.assign(row, { cacheKey: undefined, scope: undefined });
  const query = "UPDATE results SET cache_key = NULL, scope = NULL WHERE scope NOT NULL AND tool = coalesce(?, tool)";
  const listed = await store.whenUnlocked(() => store.useIfExists((db) => db.prepare(query).run(tool ?? null)));
  return held.length + Number(listed?.changes ?? 0);
}
