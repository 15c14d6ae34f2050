// What agy keeps on disk for a conversation. None of it is documented, so nothing here assumes that it is there.

import { closeSync, existsSync, fstatSync, lstatSync, openSync, readdirSync, readSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Grounding } from "../../core/events.ts";
import { isRecord, jsonIn } from "../../core/json.ts";
import { liftMarkers } from "../../core/markers.ts";
import { MEBIBYTE } from "../../core/numbers.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { dataFolders } from "./sign-in.ts";

export interface BackgroundTask {
  id: string;
  /** Absent if the transcript does not say. */
  command?: string;
  log: string;
  isFinished: boolean;
  /** Absent until it has finished, or if the transcript does not say. */
  exitCode?: number;
}

export interface Artifact {
  name: string;
  path: string;
  bytes: number;
  modifiedAt: number;
  origin: "generated" | "uploaded";
}

interface Step {
  content?: unknown;
  tool_calls?: { args?: { CommandLine?: unknown } }[];
}

const TRANSCRIPT_TAIL_BYTES = 4 * MEBIBYTE;
const ARTIFACT_FOLDERS = { "": "generated", ".tempmediaStorage": "generated", ".user_uploaded": "uploaded" } as const;

export function conversationFolder(runtime: Runtime, sessionId: string): string | undefined {
  if (!/^[\w-]+$/.test(sessionId)) return undefined;
  return dataFolders(runtime)
    .map((data) => join(data, "brain", sessionId))
    .find(existsSync);
}

/** The last whole lines of a file, within `maxBytes`. */
export function readTail(path: string, maxBytes: number): { text: string; isCut: boolean } {
  const file = openSync(path, "r");
  try {
    const { size } = fstatSync(file);
    const buffer = Buffer.alloc(Math.min(size, maxBytes));
    const text = buffer.subarray(0, readSync(file, buffer, { position: size - buffer.length })).toString();
    return size > maxBytes ? { text: text.slice(text.indexOf("\n") + 1), isCut: true } : { text, isCut: false };
  } finally {
    closeSync(file);
  }
}

/** The transcript's latest steps, or `undefined` if it is missing or in a form that we do not know. */
export function readTranscript(folder: string): Step[] | undefined {
  const path = join(folder, ".system_generated", "logs", "transcript_full.jsonl");
  const lines = orNothing(() => readTail(path, TRANSCRIPT_TAIL_BYTES).text.split("\n"));
  const steps = lines.map(jsonIn).filter((step): step is Step => isRecord(step) && "step_index" in step);
  return steps.length > 0 ? steps : undefined;
}

function orNothing<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch {
    return [];
  }
}

/** Plain files in a plain folder: a link could lead out of the conversation's. */
const filesIn = (folder: string): string[] =>
  orNothing(() => (lstatSync(folder).isDirectory() ? readdirSync(folder, { withFileTypes: true }) : [])).flatMap(
    (entry) => (entry.isFile() ? entry.name : []),
  );

export function backgroundTasks(folder: string): BackgroundTask[] {
  const logs = join(folder, ".system_generated", "tasks");
  const ids = filesIn(logs).flatMap((name) => /^(task-\d+)\.log$/.exec(name)?.[1] ?? []);
  const tasks = new Map<string, BackgroundTask>(
    ids
      .sort((a, b) => a.localeCompare(b, "en", { numeric: true }))
      .map((id) => [id, { id, log: join(logs, `${id}.log`), isFinished: false }]),
  );
  let command: unknown;
  for (const { content, tool_calls: calls } of (tasks.size > 0 && readTranscript(folder)) || []) {
    if (Array.isArray(calls)) command = calls.findLast((call) => call?.args?.CommandLine)?.args?.CommandLine;
    const started = tasks.get(/background task with task id: \S*?(task-\d+)/.exec(String(content))?.[1] ?? "");
    const finished = tasks.get(/Task id "[^"]*?(task-\d+)"/.exec(String(content))?.[1] ?? "");
    if (started && typeof command === "string") started.command = command;
    if (!finished) continue;
    finished.isFinished = true;
    // The first mention is agy's own. The command's output comes after it.
    const exitCode = /Command exited with code (-?\d+)/.exec(String(content))?.[1];
    if (exitCode !== undefined) finished.exitCode = Number(exitCode);
  }
  return [...tasks.values()];
}

export function artifacts(folder: string): Artifact[] {
  return Object.entries(ARTIFACT_FOLDERS).flatMap(([subfolder, origin]) =>
    filesIn(join(folder, subfolder))
      .filter((name) => !name.startsWith(".") && !name.endsWith(".metadata.json"))
      .map((name) => {
        const path = join(folder, subfolder, name);
        const stats = statSync(path, { throwIfNoEntry: false });
        return { name, path, origin, bytes: stats?.size ?? 0, modifiedAt: stats?.mtimeMs ?? 0 };
      }),
  );
}

/** The web searches in a transcript. ACP shows only their queries. */
export function searchesIn(steps: Step[]): Grounding[] {
  return steps.flatMap(({ content }) => {
    const [, query, body] =
      /The search for "([^\n]*)" returned the following summary:\s*([\s\S]*)/.exec(String(content)) ?? [];
    if (query === undefined || body === undefined) return [];
    const start = body.lastIndexOf("\nSources:");
    const sources = sourcesIn(start < 0 ? "" : body.slice(start));
    return liftMarkers((start < 0 ? body : body.slice(0, start)).trimEnd(), sources, query);
  });
}

/** Reads `[n] [title](url)`, where both parts can hold spaces and brackets. An entry with no link keeps its number. */
function sourcesIn(list: string): Map<number, Grounding["sources"][number]> {
  const entries = list.split(/^(?=\[\d+\] )/m).slice(1);
  return new Map(
    entries.map((entry) => {
      const [, title = "", url = ""] = /^\S+ \[(.*?)\]\((https?:[^\n]*)\)/s.exec(entry) ?? [];
      return [Number.parseInt(entry.slice(1), 10), { url, title }];
    }),
  );
}
