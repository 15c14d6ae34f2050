import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { messageOf } from "../core/failure.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { compact } from "../runtime/store/compact.ts";
import { damagedCopies } from "../runtime/store/database.ts";
import { hasRecallIndex } from "../runtime/store/schema.ts";
import { deleteListed, removeResultFile, resultFiles } from "./deletion.ts";
import { readResult } from "./results.ts";

const COMPACT_LOCK_WAIT_MS = 5000;

/** One result, a project's results or, with neither, all of them. */
export interface ResultFilter {
  responseId?: string;
  project?: string;
}

export interface Erased {
  count: number;
  /** The damaged copies of the database that went too, since nothing can be picked out of one. */
  copies: string[];
  /** Why the database's files may still hold some of the text. */
  remains?: string;
}

/** Deletes results so that their text is in none of our files. */
export async function eraseResults(runtime: Runtime, selection: ResultFilter): Promise<Erased> {
  const { store } = runtime;
  const { responseId, project } = selection;
  let count = 0;
  for (const [id, { row, json }] of store.heldResults) {
    if ((responseId && id !== responseId) || (project && row.project !== project)) continue;
    store.heldResults.delete(id);
    if (json) count++;
  }
  if (responseId) count += await deleteListed(runtime, "response_id = ?", [responseId]);
  else if (project) count += await deleteListed(runtime, "project = ?", [project]);
  else count += await deleteListed(runtime, "true", []);

  for await (const file of resultFiles(runtime)) {
    if (responseId && file.responseId !== responseId) continue;
    // A draft cannot be opened to learn its project, so it goes with any project's results.
    const isDraft = file.path.endsWith(".part");
    if (project && !isDraft && readResult(runtime, file.responseId, {})?.project !== project) continue;
    await removeResultFile(file.path);
    if (!isDraft) count++;
  }
  const copies = count > 0 || !(responseId || project) ? damagedCopies(store).map(({ path }) => path) : [];
  for (const path of copies) await rm(path, { force: true });
  return { count, copies, remains: await scrubDatabase(runtime) };
}

/** Runs even if nothing was deleted, so that repeating a command finishes what it could not. */
async function scrubDatabase(runtime: Runtime): Promise<string | undefined> {
  const { store } = runtime;
  if (!existsSync(store.path)) return undefined;
  if (!store.isUsable()) return store.limitation();
  try {
    await compact(runtime, COMPACT_LOCK_WAIT_MS);
  } catch (error) {
    return `It could not be rewritten: ${messageOf(error)}.`;
  }
  return !store.hasFts5 && store.read(hasRecallIndex) ? store.limitation() : undefined;
}
