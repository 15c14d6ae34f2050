import { CAPABILITIES, type Capability, type Grant } from "../../core/policy.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { grant as grantType } from "../../settings/value-types.ts";
import { type PolicyName, saveGrant } from "../../workspace/policy/grants.ts";
import { keywords, UsageError } from "./words.ts";

const GRANTS: Record<PolicyName, readonly Capability[]> = { chatPolicy: CAPABILITIES, toolsPolicy: ["filesystemRead"] };

export const shownGrant = (grant: Grant): string => (grant === "ask" ? "ask" : grant ? "on" : "off");

export async function runPermissions(runtime: Runtime, words: string[]): Promise<string> {
  const hasScope = /^(chat|tools)$/i.test(words[0] ?? "");
  const lowered = keywords(words, hasScope ? 3 : 2);
  const policy: PolicyName = lowered[0] === "chat" ? "chatPolicy" : "toolsPolicy";
  const [named, value] = lowered.slice(hasScope ? 1 : 0);
  if (named !== undefined) {
    const capability = GRANTS[policy].find((capability) => capability.toLowerCase() === named);
    const grant = grantType.parse(value);
    if (!capability) throw new UsageError(`Chat has ${CAPABILITIES.join(", ")}. The tools have only filesystemRead.`);
    if (grant === undefined) throw new UsageError();
    await saveGrant(runtime, policy, capability, grant);
  }
  const { chatPolicy, toolsPolicy } = runtime.settings.current;
  return [
    `Chat: ${CAPABILITIES.map((capability) => `${capability} ${shownGrant(chatPolicy[capability])}`).join(", ")}`,
    `Tools: filesystemRead ${shownGrant(toolsPolicy.filesystemRead)}`,
    "Chat's policy covers file, shell and fetch tools; any other tool is Pi's to gate.",
  ].join("\n");
}
