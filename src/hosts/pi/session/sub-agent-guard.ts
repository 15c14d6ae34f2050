// The extension that pi-subagents loads into each sub-agent of a session that has permissions of its own.
import { agentFor } from "../../../backends/registry.ts";
import { capabilityOfPiTool } from "../../../core/policy.ts";
import type { ExtensionAPI } from "../sdk.ts";
import { parentInEnv } from "./parent.ts";
import { SUBAGENT, whyNotPlainDelegation } from "./sub-agents.ts";

export default function guardSubAgent(pi: ExtensionAPI): void {
  const policy = parentInEnv()?.controls?.policy;
  pi.on("tool_call", ({ toolName, input }, ctx) => {
    // Our providers hold their own calls, and can ask the user.
    if (agentFor(ctx.model?.provider ?? "")) return undefined;
    const capability = capabilityOfPiTool(toolName);
    if (capability && (policy?.[capability] ?? true) !== true) {
      return { block: true, reason: `The session that started this one does not allow ${capability}.` };
    }
    const reason = toolName === SUBAGENT ? whyNotPlainDelegation(input) : undefined;
    return reason ? { block: true, reason } : undefined;
  });
}
