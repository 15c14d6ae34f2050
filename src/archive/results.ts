// The archive of tool results. Each is a JSON file under results/, plus a database row that the cache and recall search.

import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../core/failure.ts";
import { isRecord } from "../core/json.ts";
import type { Screened } from "../core/screened.ts";
import { clip, oneLine } from "../core/text.ts";
import type { Runtime } from "../runtime/runtime.ts";
import type { HeldResult } from "../runtime/store.ts";
import type { ResultRow } from "../runtime/store-writes.ts";
import { writeWhole, writeWholeInPieces } from "../runtime/whole-file.ts";
import type { Call, Report } from "../toolbox/call.ts";
import { indexTermsOf } from "./recall.ts";
import { isVisible, listedRow, type Visibility, visibilityFrom } from "./rows.ts";

/** The `sourceId` that pages through a result's own text. */
export const ANSWER_ID = "answer";
export const MEGABYTE = 1_000_000;
const SUBJECT_CHARS = 500;
const MAX_MEGABYTES_IN_MEMORY = 100;

export type ArchiveEntry = Pick<ResultRow, "tool" | "subject" | "project" | "cacheKey" | "scope">;

export interface StoredResult extends Report {
  stored: NonNullable<Report["stored"]>;
  /** Absent for a result of pi-gemini-acp. */
  asked?: { tool: string; subject: string };
  project?: string;
}

/** Only the fields that pi-gemini-acp wrote are required, so that its files open too. Version 1 had no `version`. */
interface ResultFile extends Partial<Omit<StoredResult, "data" | "stored">> {
  version?: number;
  responseId: string;
  createdAt: string;
  value: unknown;
}

export const resultsFolder = ({ root }: Runtime): string => join(root, "results");
export const resultPath = (runtime: Runtime, responseId: string): string =>
  join(resultsFolder(runtime), `${responseId}.json`);

/** Keeps a result: on disk if it may and can be, or else in memory. `fault` says why the disk would not take it. */
export async function saveResult(
  runtime: Runtime,
  entry: Screened<ArchiveEntry>,
  report: Screened<Report>,
): Promise<StoredResult["stored"] & { fault?: string }> {
  const { data: value, stored: _stored, reused: _reused, partial: _partial, needsAttention: _status, ...rest } = report;
  const { recallEnabled, resultStorage } = runtime.settings.current;
  const { tool, project, cacheKey, scope } = entry;
  const subject = clip(oneLine(entry.subject.slice(0, 2 * SUBJECT_CHARS)), SUBJECT_CHARS);
  const row: ResultRow = { responseId: randomUUID(), tool, subject, project, cacheKey, scope, savedAt: Date.now() };
  if (recallEnabled) row.terms = indexTermsOf(row, report);
  const stored = { responseId: row.responseId, createdAt: new Date(row.savedAt).toISOString() };
  const file: ResultFile = { version: 2, ...stored, project, asked: { tool, subject }, value, ...rest };
  const wholeJson = (): string => [...jsonPieces(file)].join("");
  if (resultStorage === "memory") {
    holdInMemory(runtime, { row, json: wholeJson() });
    return stored;
  }
  // The file comes first, so that a failing database loses no answer.
  const path = resultPath(runtime, row.responseId);
  try {
    createResultsFolder(runtime);
    await writeWholeInPieces(path, jsonPieces(file));
  } catch (error) {
    const json = wholeJson();
    holdInMemory(runtime, { row, json, writeToDisk: () => writeHeldResult(runtime, row, json) });
    return { ...stored, fault: messageOf(error) };
  }
  runtime.store.write({ kind: "result", at: row.savedAt, row });
  return { ...stored, path };
}

/** The file's JSON, a page at a time, since encoding twenty long pages at once would hold up Pi. */
function* jsonPieces({ pages, ...rest }: ResultFile): Generator<string> {
  const head = JSON.stringify(rest, null, 2);
  if (!pages) return yield head;
  yield `${head.slice(0, -"\n}".length)},\n  "pages": {`;
  for (const [index, [id, text]] of Object.entries(pages).entries()) {
    yield `${index > 0 ? "," : ""}\n    ${JSON.stringify(id)}: ${JSON.stringify(text)}`;
  }
  yield "\n  }\n}";
}

function createResultsFolder(runtime: Runtime): void {
  mkdirSync(resultsFolder(runtime), { recursive: true, mode: 0o700 });
}

/** Synchronous, since the store's last try is made as Pi exits. */
function writeHeldResult(runtime: Runtime, row: ResultRow, json: string): void {
  createResultsFolder(runtime);
  writeWhole(resultPath(runtime, row.responseId), json);
  runtime.store.heldResults.delete(row.responseId);
  runtime.store.write({ kind: "result", at: row.savedAt, row });
}

/** Makes room by forgetting the oldest, but always keeps the newest. */
function holdInMemory({ store, settings }: Runtime, result: HeldResult & { json: string }): void {
  let room = Math.min(settings.current.maxResultMegabytes, MAX_MEGABYTES_IN_MEMORY) * MEGABYTE - result.json.length;
  for (const [responseId, held] of [...store.heldResults].reverse()) {
    room -= held.json?.length ?? 0;
    if (room < 0) store.heldResults.delete(responseId);
  }
  store.hold(result);
}

/** A result for a tool to use. Another project's is not found, since a model can be told an id by any text it reads. */
export const openResult = (call: Pick<Call, "runtime" | "cwd">, responseId: string): StoredResult | undefined =>
  readResult(call.runtime, responseId, visibilityFrom(call.runtime, call.cwd));

/** A stored result, unless it is gone, damaged or not to be seen. */
export function readResult(runtime: Runtime, responseId: string, visibility: Visibility): StoredResult | undefined {
  if (!/^[\w-]+$/.test(responseId)) return undefined;
  const held = runtime.store.heldResults.get(responseId)?.json;
  const path = resultPath(runtime, responseId);
  try {
    const file: ResultFile = JSON.parse(held ?? readFileSync(path, "utf8"));
    const { version, responseId: _, createdAt, value, text = "", ...rest } = file;
    const row = listedRow(runtime.store, responseId);
    const savedAt = row?.savedAt ?? (version ? Date.parse(createdAt) : statSync(path).mtimeMs);
    if (!isVisible({ project: file.project, savedAt }, visibility)) return undefined;
    return {
      asked: row && { tool: row.tool, subject: row.subject },
      ...rest,
      data: isRecord(value) ? value : { value },
      text,
      stored: { responseId, createdAt: createdAt ?? new Date(savedAt).toISOString(), path: held ? undefined : path },
    };
  } catch {
    return undefined;
  }
}
