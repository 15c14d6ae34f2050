// The older forms of the settings file, and what brings each up to date.
import { isRecord } from "../core/json.ts";

/**
 * Whether the tools' policy, in a file where chat has none, is the single policy that once governed both. Only
 * `filesystemRead` means anything to the tools, so a policy that says no more than that is theirs alone.
 */
export function isSinglePolicy(toolsPolicy: unknown, chatPolicy: unknown): boolean {
  if (toolsPolicy === undefined || chatPolicy !== undefined) return false;
  return !isRecord(toolsPolicy) || Object.keys(toolsPolicy).some((name) => name.toLowerCase() !== "filesystemread");
}
