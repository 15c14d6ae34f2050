// The older forms of what users have stored, and what brings each up to date. The rest of the source knows only today's.
import { isRecord } from "./json.ts";
import { type Policy, uniformPolicy } from "./policy.ts";

type Fields = Record<string, unknown>;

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
