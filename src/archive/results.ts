// The archive of tool results. Each is a JSON file under results/, plus a database row that the cache and recall search.

import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../core/failure.ts";
import { RESULT_VERSION, upgradedResult } from "../core/migrations.ts";
import type { Screened } from "../core/screened.ts";
import { clip, oneLine } from "../core/text.ts";
import type { Runtime } from "../runtime/runtime.ts";
import type { HeldResult } from "../runtime/store/store.ts";
import type { ResultRow } from "../runtime/store/writes.ts";
import { writeWhole, writeWholeInPieces } from "../runtime/whole-file.ts";
import { indexTermsOf } from "./recall.ts";
import type { Report } from "./report.ts";
import { listedRow, mayOpen, type Visibility, visibilityFrom } from "./rows.ts";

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

/** core/migrations.ts brings older files to this form. */
interface ResultFile extends Omit<StoredResult, "data" | "stored"> {
  version: number;
  responseId: string;
  createdAt: string;
  value: object;
}

/** Who is looking for a result. `cwd` decides the project. */
export interface Reader {
  runtime: Runtime;
  cwd: string;
}

export const resultsFolder = ({ root }: Runtime): string => join(root, "results");
export const resultPath = (runtime: Runtime, responseId: string): string =>
  join(resultsFolder(runtime), `${responseId}.json`);

/** The folder beside a result's file, or beside its draft. Most results have none. */
export const attachmentsFolder = (path: string): string => path.replace(/\.json(\.part)?$/, "");

export function attachmentList({ attachments = {}, stored }: Report): string | undefined {
  const [names, path] = [Object.keys(attachments), stored?.path];
  if (names.length === 0) return undefined;
  if (!path) return `Not saved, since this result is not on disk: ${names.join(", ")}`;
  return ["Saved with it:", ...names.map((name) => join(attachmentsFolder(path), name))].join("\n- ");
}

/** Keeps a result: on disk if it may and can be, or else in memory. `fault` says why the disk would not take it. */
export async function saveResult(
  runtime: Runtime,
  entry: Screened<ArchiveEntry>,
  report: Screened<Report>,
): Promise<StoredResult["stored"] & { fault?: string }> {
  const { data: value, stored: _stored, reused: _reused, ...rest } = report;
  const { recallEnabled, resultStorage } = runtime.settings.current;
  const { tool, project, cacheKey, scope } = entry;
  const subject = clip(oneLine(entry.subject.slice(0, 2 * SUBJECT_CHARS)), SUBJECT_CHARS);
  const row: ResultRow = { responseId: randomUUID(), tool, subject, project, cacheKey, scope, savedAt: Date.now() };
  if (recallEnabled) row.terms = indexTermsOf(row, report);
  const stored = { responseId: row.responseId, createdAt: new Date(row.savedAt).toISOString() };
  const file: ResultFile = { version: RESULT_VERSION, ...stored, project, asked: { tool, subject }, value, ...rest };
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
    writeAttachments(path, file);
  } catch (error) {
    const json = wholeJson();
    holdInMemory(runtime, { row, json, writeToDisk: () => writeHeldResult(runtime, row, json, file) });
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

function writeAttachments(path: string, { attachments = {} }: ResultFile): void {
  for (const [name, data] of Object.entries(attachments)) {
    mkdirSync(attachmentsFolder(path), { recursive: true, mode: 0o700 });
    writeFileSync(join(attachmentsFolder(path), name), data, { encoding: "base64", mode: 0o600 });
  }
}

/** Synchronous, since the store's last try is made as Pi exits. */
function writeHeldResult(runtime: Runtime, row: ResultRow, json: string, file: ResultFile): void {
  createResultsFolder(runtime);
  writeWhole(resultPath(runtime, row.responseId), json);
  writeAttachments(resultPath(runtime, row.responseId), file);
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
export const openResult = ({ runtime, cwd }: Reader, responseId: string): StoredResult | undefined =>
  readResult(runtime, responseId, visibilityFrom(runtime, cwd));

/** A stored result, unless it is gone, damaged or not to be seen. */
export function readResult(runtime: Runtime, responseId: string, visibility: Visibility): StoredResult | undefined {
  if (!/^[\w-]+$/.test(responseId)) return undefined;
  const held = runtime.store.heldResults.get(responseId);
  const path = resultPath(runtime, responseId);
  try {
    const row = held?.row ?? listedRow(runtime.store, responseId);
    const file: ResultFile = held?.json ? JSON.parse(held.json) : readResultFile(path, row);
    const { version: _version, responseId: _id, createdAt, value: data, ...rest } = file;
    const savedAt = row?.savedAt ?? statSync(path).mtimeMs;
    if (!mayOpen({ project: file.project, savedAt }, visibility)) return undefined;
    return { ...rest, data, stored: { responseId, createdAt, path: held?.json ? undefined : path } };
  } catch {
    return undefined;
  }
}

/** An older file of ours is rewritten the first time that it is opened. pi-gemini-acp's are left as they are. */
function readResultFile(path: string, row: ResultRow | undefined): ResultFile {
  const found = JSON.parse(readFileSync(path, "utf8"));
  if (found.version >= RESULT_VERSION) return found;
  const { atime, mtime } = statSync(path);
  const file = upgradedResult(found, mtime, row && { tool: row.tool, subject: row.subject }) as ResultFile;
  if (!file.asked) return file;
  try {
    writeWhole(path, [...jsonPieces(file)].join(""));
    // The sweep goes by this date.
    utimesSync(path, atime, mtime);
  } catch {
    // A file that cannot be written is converted again next time.
  }
  return file;
}
