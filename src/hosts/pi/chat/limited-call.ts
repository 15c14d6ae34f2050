// Holds a call of the provider to a session's limits, whichever back end answers it: what the model is offered on the
// way in, and the tool calls that go back to Pi on the way out.
import type { Limits } from "../../../core/limits.ts";
import { capabilityOfPiTool } from "../../../core/policy.ts";
import {
  type AssistantMessage,
  contentText,
  getCurrentSystemMessage,
  getCurrentTools,
  type JsonObject,
  type Message,
} from "../sdk.ts";
import { SUBAGENT } from "../session/sub-agents.ts";
import type { Approvals } from "./approvals.ts";

type Block = AssistantMessage["content"][number];
/** Pi keeps a field that it does not know, and hands it back with the history. */
type HeldCall = Extract<Block, { type: "toolCall" }> & { argumentsAsMade?: JsonObject };

/** The last one, since a project's instructions come before Pi's and may quote the tag. */
const CWD_SECTION = /<cwd>\n([^\n]*)\n<\/cwd>(?!.*<cwd>\n)/s;
/** Its scripts call Pi's tools, and only Pi's hook sees those calls. */
const CODEMODE = "codemode";
const NO_CODEMODE = "codemode cannot be held to the chat's limits in this session. Call each tool directly.";

/** A summary has none, and so needs no limits and makes no worktree. */
export const hasLimitedTools = (messages: Message[]): boolean =>
  getCurrentTools(messages).some(({ name }) => capabilityOfPiTool(name) || name === CODEMODE || name === SUBAGENT);

/** The folder of the session that made the call, which Pi tells a provider only in the system prompt. */
export function folderOf(messages: Message[]): string | undefined {
  const system = getCurrentSystemMessage(messages);
  return system && CWD_SECTION.exec(system.sections?.cwd ?? contentText(system.content))?.[1];
}

/** The context without the tools that the limits rule out, and with the worktree as its folder. */
export function limitedContext(messages: Message[], { policy, worktree, cwd }: Limits, hasHook: boolean): Message[] {
  const isOffered = ({ name }: { name: string }): boolean => {
    const capability = capabilityOfPiTool(name);
    return capability ? policy[capability] !== false : hasHook || name !== CODEMODE;
  };
  const moved = (text: string): string => text.replace(CWD_SECTION, () => `<cwd>\n${cwd}\n</cwd>`);
  return messages.map((message) => {
    if (message.role === "assistant") return { ...message, content: message.content.map(asMade) };
    if (message.role !== "system") return message;
    const { content, sections, toolsAdded } = message;
    return {
      ...message,
      ...(toolsAdded && { toolsAdded: toolsAdded.filter(isOffered) }),
      ...(worktree && { content: moved(contentText(content)) }),
      ...(worktree && sections?.cwd && { sections: { ...sections, cwd: moved(sections.cwd) } }),
    };
  });
}

/** A model is shown its calls as it made them, or an agent's session would no longer match the transcript. */
function asMade(block: Block): Block {
  if (!("argumentsAsMade" in block)) return block;
  const { argumentsAsMade = {}, argumentsError, ...call } = block as HeldCall;
  return { ...call, arguments: argumentsAsMade };
}

/** For a session without our hook: Pi gets each call redirected to the worktree, or emptied and marked as refused. */
export async function withCallsHeld(
  message: AssistantMessage,
  limits: Limits,
  approvals: Approvals,
  signal?: AbortSignal,
): Promise<AssistantMessage> {
  const hold = async (call: HeldCall): Promise<HeldCall> => {
    if (call.argumentsError) return call;
    const { name: tool, arguments: made } = call;
    const { refusal, args } =
      tool === CODEMODE ? { refusal: NO_CODEMODE } : await approvals.admit({ tool, args: made }, limits, signal);
    if (refusal) return { ...call, arguments: {}, argumentsError: refusal, argumentsAsMade: made };
    return args === made ? call : { ...call, arguments: args as JsonObject, argumentsAsMade: made };
  };
  // Pi runs no call of a failed reply.
  if (message.stopReason === "error" || message.stopReason === "aborted") return message;
  const content: Block[] = [];
  for (const block of message.content) content.push(block.type === "toolCall" ? await hold(block) : block);
  return { ...message, content };
}
