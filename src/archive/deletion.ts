// Deletes results, in slices short enough that a backlog does not hold up the event loop.
import { existsSync, statSync } from "node:fs";
import { opendir, rm } from "node:fs/promises";
import { join } from "node:path";
import type { SQLInputValue } from "node:sqlite";
import { once } from "../core/lazy.ts";
import type { Runtime } from "../runtime/runtime.ts";
import type * as DeleteRows from "./delete-rows.ts";
import { deleteRows } from "./delete-rows.ts";
import { attachmentsFolder, resultPath, resultsFolder } from "./results.ts";

export const DELETE_BATCH = 50;
/** More results than this are a backlog. */
const FIRST_BATCH = 2 * DELETE_BATCH;
const BACKLOG_BATCH = 250;

export interface ResultFileStat {
  path: string;
  responseId: string;
  bytes: number;
  savedAt: number;
}

/** Its attachments go first, since only the file leads to them. */
export async function removeResultFile(path: string): Promise<void> {
  await rm(attachmentsFolder(path), { force: true, recursive: true });
  await rm(path, { force: true });
}

/** Deletes the results whose rows meet an SQL condition, with their files, and returns how many. */
export async function deleteListed(
  runtime: Runtime,
  condition: string,
  values: SQLInputValue[],
  signal?: AbortSignal,
): Promise<number> {
  const { store } = runtime;
  const rows = { condition, values, limit: FIRST_BATCH, hasFts5: store.hasFts5 };
  const deleteHere = () => store.whenUnlocked(() => store.useIfExists((db) => deleteRows(db, rows)) ?? [], signal);
  // A backlog's commits wait for the disk, so they are made off Pi's thread.
  const converter = once(() => runtime.converters.open<typeof DeleteRows>("delete-rows", { signal }));
  const deleteInConverter = () => converter().run("deleteRowsAt", store.path, { ...rows, limit: BACKLOG_BATCH });
  let total = 0;
  for (let isBacklog = false; ; ) {
    const ids: string[] = await (isBacklog ? deleteInConverter() : deleteHere());
    await Promise.all(ids.map((id) => removeResultFile(resultPath(runtime, id))));
    total += ids.length;
    // The converter also comes back with none when it meets a lock, so only a short batch from here is the last.
    if (!isBacklog && ids.length < FIRST_BATCH) return total;
    isBacklog = ids.length > 0;
  }
}

/** Every file in results/, listed by the database or not. That includes the draft of a process that was killed. */
export async function* resultFiles(runtime: Runtime, signal?: AbortSignal): AsyncGenerator<ResultFileStat> {
  const folder = resultsFolder(runtime);
  if (!existsSync(folder)) return;
  // The event loop gets a turn each time that the buffer of names is filled again.
  for await (const entry of await opendir(folder, { bufferSize: DELETE_BATCH })) {
    signal?.throwIfAborted();
    const [, responseId] = /^([\w-]+)\.json(?:\.part)?$/.exec(entry.name) ?? [];
    const path = join(folder, entry.name);
    const stat = responseId && entry.isFile() && statSync(path, { throwIfNoEntry: false });
    if (stat) yield { path, responseId, bytes: stat.size, savedAt: stat.mtimeMs };
  }
}
