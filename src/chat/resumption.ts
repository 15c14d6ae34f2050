import type { ToolResult } from "../core/bridge.ts";
import type { Content } from "../core/events.ts";
import { type Checkpoint, unseenMessages } from "./checkpoint.ts";
import type { Message } from "./request.ts";

/** What Pi has added while a turn was parked. */
export interface Resumption {
  result?: ToolResult;
  /** Steering, and anything else that reaches a model as the user's message. */
  words: Content[];
}

/** Absent if Pi's messages are anything but the checkpoint's, plus the held call's result and the user's words. */
export function resumptionOf(checkpoint: Checkpoint, messages: Message[], heldCallId?: string): Resumption | undefined {
  const unseen = unseenMessages(checkpoint, messages);
  const result = unseen?.filter((message) => message.role === "tool").find(({ callId }) => callId === heldCallId);
  const said = unseen?.filter((message) => message.role === "user") ?? [];
  const isExpected = unseen?.length === said.length + (heldCallId ? 1 : 0) && (result || !heldCallId);
  return isExpected ? { result, words: said.flatMap(({ content }) => content) } : undefined;
}

/** Steering goes ahead of the result that carries it, since Gemini CLI later cuts an old result to its first 2 KB. */
export function withSteering({ content, isError }: ToolResult, words: Content[]): ToolResult {
  if (words.length === 0) return { content, isError };
  const before: Content = { type: "text", text: "[While this tool ran, the user sent you this message:]" };
  const after: Content = { type: "text", text: "[End of the user's message. The tool's output follows.]" };
  return { content: [before, ...words, after, ...content], isError };
}
