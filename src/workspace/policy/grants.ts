import { realpathSync } from "node:fs";
import type { Capability, Grant } from "../../core/policy.ts";
import type { Runtime } from "../../runtime/runtime.ts";

export type PolicyName = "chatPolicy" | "toolsPolicy";

const PROJECT_READ = "read-consent:";

/** Saving the tools' `filesystemRead`, to any value, also takes back what was allowed project by project. */
export function saveGrant(
  { settings, store }: Runtime,
  policy: PolicyName,
  capability: Capability,
  grant: Grant,
): Promise<void> {
  if (policy === "toolsPolicy" && capability === "filesystemRead") {
    for (const name of store.names(PROJECT_READ)) store.delete(name);
  }
  return settings.save({ [policy]: { [capability]: grant } });
}

/** Lets the tools send one project's files to Gemini without asking. */
export function grantProjectRead({ store }: Runtime, project: string): void {
  store.set(PROJECT_READ + project, true);
}

/** A fault in the settings may hide a stricter permission, so no project's grant holds until it is fixed. */
export const hasProjectRead = ({ settings, store }: Runtime, project: string): boolean =>
  settings.problems.length === 0 && store.get(PROJECT_READ + project) === true;

export const trustName = (folder: string): string => `trusted:${realpathSync(folder)}`;

/** Whether the user has let Gemini CLI load this folder's own configuration. */
export const isTrusted = ({ store }: Runtime, folder: string): boolean => store.get(trustName(folder)) === true;
