import { rm } from "node:fs/promises";
import type { Runtime } from "../runtime/runtime.ts";
import { compact, databaseBytes } from "../runtime/store/compact.ts";
import { damagedCopies } from "../runtime/store/database.ts";
import { DELETE_BATCH, deleteListed, type ResultFileStat, removeResultFile, resultFiles } from "./deletion.ts";
import { MEGABYTE } from "./results.ts";

/** Once this share of the results has gone, or of the database is free pages, it is worth rewriting. */
const COMPACT_AT_SHARE = 0.25;
/** Short, since Pi cannot exit while a converter process waits for a lock. The next sweep tries again. */
const COMPACT_LOCK_WAIT_MS = 200;

/** Deletes the results saved before `cutoff`, and then the oldest until the rest fit in `results.maxMegabytes`. */
export async function sweepResults(runtime: Runtime, cutoff: number, signal?: AbortSignal): Promise<void> {
  const listedBefore = countListed(runtime);
  await deleteListed(runtime, "saved_at < ?", [cutoff], signal);
  const kept: ResultFileStat[] = [];
  for await (const file of resultFiles(runtime, signal)) {
    if (file.savedAt < cutoff) await removeResultFile(file.path);
    else kept.push(file);
  }
  for (const { path, setAsideAt } of damagedCopies(runtime.store)) {
    if (setAsideAt < cutoff) await rm(path, { force: true });
  }
  await enforceSizeLimit(runtime, kept, signal);
  const { total, free } = databaseBytes(runtime.store);
  // The index frees no pages as results are deleted, so free pages alone would miss most of the waste.
  const deletedShare = (listedBefore - countListed(runtime)) / Math.max(listedBefore, 1);
  if (total > MEGABYTE && Math.max(deletedShare, free / total) > COMPACT_AT_SHARE) {
    // It only gives space back, so it is no loss if another process is in the way.
    await compact(runtime, COMPACT_LOCK_WAIT_MS, signal).catch(() => {});
  }
}

const countListed = ({ store }: Runtime): number =>
  Number(store.read((db) => db.prepare("SELECT count(*) AS n FROM results").get())?.n ?? 0);

async function enforceSizeLimit(runtime: Runtime, files: ResultFileStat[], signal?: AbortSignal): Promise<void> {
  const limit = runtime.settings.current.maxResultMegabytes * MEGABYTE;
  let fileBytes = files.reduce((sum, { bytes }) => sum + bytes, 0);
  const excess = (): number => {
    const { total, free } = databaseBytes(runtime.store);
    return fileBytes + total - free - limit;
  };
  if (excess() <= 0) return;
  // The newest is spared, since a model may be paging through it.
  const newestFirst = files.sort((a, b) => b.savedAt - a.savedAt).slice(1);
  while (newestFirst.length > 0 && excess() > 0) {
    const target = fileBytes - excess();
    const batch: ResultFileStat[] = [];
    for (const file of newestFirst.slice(-DELETE_BATCH).reverse()) {
      if (fileBytes <= target) break;
      batch.push(file);
      fileBytes -= file.bytes;
    }
    newestFirst.length -= batch.length;
    const ids = JSON.stringify(batch.map(({ responseId }) => responseId));
    await deleteListed(runtime, "response_id IN (SELECT value FROM json_each(?))", [ids], signal);
    await Promise.all(batch.map(({ path }) => removeResultFile(path)));
  }
}
