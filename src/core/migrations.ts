// The older forms of what users have stored, and what brings each up to date. The rest of the source knows only today's.
import { isRecord } from "./json.ts";
import { type Policy, uniformPolicy } from "./policy.ts";

type Fields = Record<string, unknown>;

/** The schema of state.db, whose version is the number of steps applied. A released step never changes: add another. */
export const DATABASE_STEPS = [
  `
  CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL, saved_at INTEGER NOT NULL) STRICT;

  CREATE TABLE spend (
    at INTEGER NOT NULL,
    session TEXT NOT NULL,
    route TEXT NOT NULL,
    account TEXT NOT NULL,
    model TEXT NOT NULL,
    on_plan INTEGER NOT NULL,
    tokens INTEGER NOT NULL,
    searches INTEGER NOT NULL,
    dollars REAL
  ) STRICT;
  CREATE INDEX spend_by_time ON spend (at);

  -- A result is reused for the same cache_key, or for a similar subject in the same scope. Null forbids either.
  CREATE TABLE results (
    id INTEGER PRIMARY KEY,
    response_id TEXT NOT NULL,
    tool TEXT NOT NULL,
    subject TEXT NOT NULL,
    cache_key TEXT,
    scope TEXT,
    saved_at INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX results_by_key ON results (cache_key, saved_at);
  CREATE INDEX results_by_time ON results (saved_at);
  `,
  `
  -- Version 0.1 also made the recall index here, and a trigger on it that fails wherever FTS5 is missing.
  DROP TRIGGER IF EXISTS forget_result;

  -- Null for the results that were stored before this step.
  ALTER TABLE results ADD COLUMN project TEXT;
  CREATE INDEX results_by_project ON results (project);
  CREATE INDEX results_by_response ON results (response_id);

  -- The files from pending/ that have been applied, so that none is applied twice.
  CREATE TABLE applied_writes (id TEXT PRIMARY KEY, at INTEGER NOT NULL) STRICT;
  `,
];

const POLICY_MODES = new Map<string, Partial<Policy>>([
  ["restrictive", {}],
  ["file-read", { filesystemRead: true }],
  ["file-read-write", { filesystemRead: true, filesystemWrite: true }],
  ["terminal", { terminal: true }],
]);

/**
 * The fields to write into the settings file's two policies. One policy once governed both chat and the tools, and
 * could name a `mode` in place of its grants. One that has only `filesystemRead` is the tools' alone.
 */
export function policyUpgrades(
  tools: unknown,
  chat: unknown,
  grantsIn: (saved: unknown) => Policy,
): { chatPolicy?: Fields; toolsPolicy?: Fields } {
  const [ofTools, ofChat] = [grantsOfMode(tools), grantsOfMode(chat)];
  const isToolsAlone = isRecord(tools) && Object.keys(tools).every((name) => /^filesystemRead$/i.test(name));
  const isSingle = tools !== undefined && chat === undefined && !isToolsAlone;
  return {
    chatPolicy: isSingle ? (ofTools ?? grantsIn(tools)) : ofChat && { ...ofChat, mode: undefined },
    toolsPolicy: ofTools && { filesystemRead: ofTools.filesystemRead, mode: undefined },
  };
}

function grantsOfMode(saved: unknown): Policy | undefined {
  const [, mode] = Object.entries(isRecord(saved) ? saved : {}).find(([name]) => /^mode$/i.test(name)) ?? [];
  const grants = POLICY_MODES.get(String(mode).trim().toLowerCase());
  return grants && { ...uniformPolicy(false), ...grants };
}

export const RESULT_VERSION = 3;

/**
 * A file under results/, in today's form. Version 2 had warnings with no kinds. Version 1 had no `version` either, and
 * kept what was asked in the database alone. A file of pi-gemini-acp has nothing but its `value`.
 */
export function upgradedResult(file: Fields, writtenAt: Date, asked: object | undefined): object {
  const { warnings = [], ...rest } = file;
  return {
    createdAt: writtenAt.toISOString(),
    asked,
    ...rest,
    ...(file.text === undefined && reportOfOriginal(file.value)),
    version: RESULT_VERSION,
    gaps: [],
    notes: [warnings].flat().map((message) => ({ kind: "other", message })),
  };
}

/** The shapes of pi-gemini-acp's values vary, and can be nested. */
function reportOfOriginal(value: unknown): Fields {
  const inner = isRecord(value) && [value.shell, value.details, value.data, value.result].find(isRecord);
  if (inner) return reportOfOriginal(inner);
  const data: Fields = isRecord(value) ? value : { [Array.isArray(value) ? "results" : "text"]: value };
  const text = [data.summary, data.text].find((each) => each && typeof each === "string") ?? "";
  return { value: data, text, references: `\`\`\`json\n${JSON.stringify(data, null, 2)}\n\`\`\`` };
}

/** What to write after a session's last `gemini-worktree` entry, if that is from when no chat could leave its worktree. */
export const worktreeEntryUpgrade = (entry: unknown): Fields | undefined =>
  isRecord(entry) && entry.worktree && entry.isIsolated === undefined ? { ...entry, isIsolated: true } : undefined;
