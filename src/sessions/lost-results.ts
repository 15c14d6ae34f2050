// A call can run without its result reaching the model: Gemini CLI sends the results of one step together, and drops
// them all on a cancel. A model that is not told of them would run the calls again.
import type { Activity, Content } from "../core/events.ts";
import { oneLine } from "../core/text.ts";
import type { Checkpoint } from "./checkpoint.ts";
import { continuation } from "./prompts.ts";
import type { ChatDeps, ChatRequest, Message } from "./request.ts";

const NOTE: Content = {
  type: "text",
  text: "[Results that did not reach you are given below. An interrupted call with no result below never started.]\n",
};

/** The prompt that continues a session from `checkpoint`: any results that it lost, then the `unseen` messages. */
export function catchUp(deps: ChatDeps, request: ChatRequest, checkpoint: Checkpoint, unseen: Message[]): Content[] {
  if (!checkpoint.lostCalls) return continuation(deps, request, unseen);
  const lost = new Set(checkpoint.lostCalls);
  const cards = request.cards();
  const results = request.messages.slice(0, checkpoint.count).flatMap((message) => [
    // Cards are attached to a message by its timestamp. With -1, those that the session already has are not sent again.
    ...(message.role === "tool" && lost.has(message.callId) ? [{ ...message, at: -1 }] : []),
    ...(cards.get(message.at) ?? []).filter(({ id }) => lost.delete(id)).map(asResult),
  ]);
  return [NOTE, ...continuation(deps, request, [...results, ...unseen])];
}

function asResult({ id, tool, title, status, output }: Activity): Message {
  const outcome = status === "unknown" ? "interrupted; it may or may not have taken effect" : status;
  const text = `${oneLine(title)} (${outcome})\n${output ?? ""}`.trim();
  return {
    role: "tool",
    at: -1,
    callId: id,
    name: tool,
    content: [{ type: "text", text }],
    isError: status === "failed",
  };
}
