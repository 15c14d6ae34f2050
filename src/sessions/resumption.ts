import type { BridgeResult } from "../core/bridge.ts";
import type { Content } from "../core/events.ts";
import { type Checkpoint, unseenMessages } from "./checkpoint.ts";
import type { Message } from "./request.ts";

/** What Pi has added while a turn was parked. */
export interface Resumption {
  result?: BridgeResult;
  /** The user's steering, and any other message that Pi added in the user's role. */
  steering: Content[];
}

/** Returns `undefined` unless Pi has added only the held call's result and user messages since the checkpoint. */
export function resumptionOf(checkpoint: Checkpoint, messages: Message[], heldCallId?: string): Resumption | undefined {
  const unseen = unseenMessages(checkpoint, messages);
  const result = unseen?.filter((message) => message.role === "tool").find(({ callId }) => callId === heldCallId);
  const fromUser = unseen?.filter((message) => message.role === "user") ?? [];
  const isExpected = unseen?.length === fromUser.length + (heldCallId ? 1 : 0) && (result || !heldCallId);
  return isExpected ? { result, steering: fromUser.flatMap(({ content }) => content) } : undefined;
}
