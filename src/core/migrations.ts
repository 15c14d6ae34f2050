// The older forms of what users have stored, and what brings each up to date. The rest of the source knows only today's.
import { isRecord } from "./json.ts";

/**
 * Whether the tools' policy, in a file where chat has none, is the single policy that once governed both. Only
 * `filesystemRead` means anything to the tools, so a policy that says no more than that is theirs alone.
 */
export function isSinglePolicy(toolsPolicy: unknown, chatPolicy: unknown): boolean {
  if (toolsPolicy === undefined || chatPolicy !== undefined) return false;
  return !isRecord(toolsPolicy) || Object.keys(toolsPolicy).some((name) => name.toLowerCase() !== "filesystemread");
}

export const RESULT_VERSION = 3;

type Fields = Record<string, unknown>;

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
