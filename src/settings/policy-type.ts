import { isRecord } from "../core/json.ts";
import { CAPABILITIES, type Grant, type Policy, type ToolsPolicy, uniformPolicy } from "../core/policy.ts";
import { fieldOf, grant, type SettingType } from "./value-types.ts";

/** What a person may write beside the grants, for their own record. */
const NOTES = ["reason", "updatedAt"];

const isAmong = (names: readonly string[], written: string): boolean =>
  names.some((name) => name.toLowerCase() === written.toLowerCase());

function faultsIn(saved: Record<string, unknown>): string[] {
  return Object.entries(saved).flatMap(([name, value]) => {
    if (isAmong(NOTES, name)) return [];
    // A misspelled capability would otherwise stay allowed.
    if (!isAmong(CAPABILITIES, name)) return `"${name}" is not one of ${CAPABILITIES.join(", ")}.`;
    return value !== null && grant.parse(value) === undefined ? `${name} must be true, false or "ask".` : [];
  });
}

/** A capability that is left out, or cannot be read, gets `otherwise`. */
export function grantsIn(saved: Record<string, unknown>, otherwise: Grant): Policy {
  const grants = uniformPolicy(otherwise);
  for (const capability of CAPABILITIES) grants[capability] = grant.parse(fieldOf(saved, capability)) ?? otherwise;
  return grants;
}

/** A capability that the object leaves out is allowed, or "ask" while any of the object is unreadable. */
export const chatPolicy: SettingType<Policy> = {
  expected: `an object that sets ${CAPABILITIES.join(", ")} to true, false or "ask"`,
  schema: {
    type: "object",
    properties: Object.fromEntries([
      ...CAPABILITIES.map((capability) => [capability, grant.schema]),
      ...NOTES.map((note) => [note, {}]),
    ]),
    additionalProperties: false,
  },
  parse: (saved) => (isRecord(saved) && faultsIn(saved).length === 0 ? grantsIn(saved, true) : undefined),
  salvage: (saved) => (isRecord(saved) ? { value: grantsIn(saved, "ask"), faults: faultsIn(saved) } : undefined),
};

/** Its one grant is off unless it is stated, so any other key can be ignored. */
export const toolsPolicy: SettingType<ToolsPolicy> = {
  expected: 'an object that sets filesystemRead to true, false or "ask"',
  schema: { type: "object", properties: { filesystemRead: grant.schema } },
  parse(saved) {
    const filesystemRead = isRecord(saved) ? grant.parse(fieldOf(saved, "filesystemRead") ?? false) : undefined;
    return filesystemRead === undefined ? undefined : { filesystemRead };
  },
};
