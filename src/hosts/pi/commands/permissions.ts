import { CAPABILITIES, type Capability, type Grant } from "../../../core/policy.ts";
import type { Runtime } from "../../../runtime/runtime.ts";
import { grant as grantType } from "../../../settings/value-types.ts";
import { type PolicyName, saveGrant } from "../../../workspace/policy/grants.ts";
import type { ExtensionContext } from "../sdk.ts";
import { keywords } from "./words.ts";

const USAGE = `Use /gemini-config permissions chat|tools ${CAPABILITIES.join("|")} on|off|ask.`;
const RISK = "The tools are called by a model, often on web pages and files that can carry instructions.";

export const shownGrant = (grant: Grant): string => (grant === "ask" ? "ask" : grant ? "on" : "off");
const isRisky = (policy: PolicyName, capability: Capability, grant: Grant): boolean =>
  policy === "toolsPolicy" && capability !== "filesystemRead" && grant === true;

export async function runPermissions(runtime: Runtime, words: string[], ctx: ExtensionContext): Promise<string> {
  const hasScope = /^(chat|tools)$/i.test(words[0] ?? "");
  const hasRiskWord = /^confirmRisk=/i.test(words.at(-1) ?? "");
  const lowered = keywords(words, 2 + Number(hasScope) + Number(hasRiskWord), USAGE);
  const policy: PolicyName = lowered[0] === "chat" ? "chatPolicy" : "toolsPolicy";
  const [named, value, ...rest] = lowered.slice(hasScope ? 1 : 0);
  if (named !== undefined) {
    const capability = CAPABILITIES.find((capability) => capability.toLowerCase() === named);
    const grant = grantType.parse(value);
    if (!capability || grant === undefined) throw new Error(USAGE);
    if (isRisky(policy, capability, grant) && !rest.includes("confirmrisk=true")) {
      const isConfirmed =
        ctx.mode === "tui" && (await ctx.ui.confirm(`Allow ${capability} for the gemini_* tools?`, RISK));
      if (!isConfirmed) {
        throw new Error(`Nothing was saved. ${RISK} To allow ${capability} anyway, add confirmRisk=true.`);
      }
    }
    await saveGrant(runtime, policy, capability, grant);
  }
  const line = (name: PolicyName): string =>
    CAPABILITIES.map((capability) => `${capability} ${shownGrant(runtime.settings.current[name][capability])}`).join(
      ", ",
    );
  return [
    `Chat: ${line("chatPolicy")}`,
    `Tools: ${line("toolsPolicy")}`,
    "Chat's policy covers file, shell and fetch tools; any other tool is Pi's to gate. Of the tools' policy, only filesystemRead has an effect.",
  ].join("\n");
}
