import type { Activity, Content } from "../../../core/events.ts";
import type { Message } from "../../../sessions/request.ts";
import { CARD, CARD_START, type CardEntry } from "../entries/cards.ts";
import type { ExtensionContext, Message as PiMessage } from "../sdk.ts";
import { EMPTY_STOP } from "./continuation.ts";

export const STEERED_STOP = "steered";
const CUT_SHORT = [EMPTY_STOP, STEERED_STOP];

/** Pi adds fields of its own to content, which an agent's schema may reject, as Google does half a character. */
function toContent(content: string | readonly Content[]): Content[] {
  if (typeof content === "string") return toContent([{ type: "text", text: content }]);
  return content.flatMap((part): Content[] => {
    if (part.type === "image") return [{ type: "image", data: part.data, mimeType: part.mimeType }];
    return part.text === "" ? [] : [{ type: "text", text: part.text.toWellFormed() }];
  });
}

/** What a model should see of Pi's messages. Failed and aborted replies are left out, as Pi's own providers leave them. */
export function toMessages(messages: PiMessage[]): Message[] {
  return messages.flatMap((message): Message[] => {
    const at = message.timestamp;
    switch (message.role) {
      case "system":
        return [];
      case "user":
        return [{ role: "user", at, content: toContent(message.content) }];
      case "toolResult": {
        const { toolCallId: callId, toolName: name, isError } = message;
        return [{ role: "tool", at, callId, name, isError, content: toContent(message.content) }];
      }
      default: {
        const text = message.content.map((part) => (part.type === "text" ? part.text : "")).join("");
        const calls = message.content.flatMap((part) =>
          part.type === "toolCall" ? [{ id: part.id, name: part.name, args: part.arguments }] : [],
        );
        const isLeftOut =
          message.stopReason === "error" || message.stopReason === "aborted" || (!text.trim() && calls.length === 0);
        return isLeftOut
          ? []
          : [{ role: "assistant", at, text, calls, isCutShort: CUT_SHORT.includes(message.rawStopReason ?? "") }];
      }
    }
  });
}

/** The cards in Pi's context, each under the timestamp of the last of `messages` before it. */
export function cardsByMessage(ctx: ExtensionContext, messages: Message[]): Map<number, Activity[]> {
  const known = new Set(messages.map(({ at }) => at));
  const calls = new Map<string, { anchor: number; card: Activity }>();
  // After a compaction in mid-turn, the first cards follow the summary.
  let anchor = messages[0]?.at ?? 0;
  for (const entry of ctx.sessionManager.buildContextEntries()) {
    if (entry.type === "message" && known.has(entry.message.timestamp)) anchor = entry.message.timestamp;
    if (entry.type !== "custom" || ![CARD, CARD_START].includes(entry.customType)) continue;
    const card = entry.data as CardEntry;
    // A card takes the place of its start.
    calls.delete(card.id);
    if (entry.customType === CARD) calls.set(entry.id, { anchor, card });
    else calls.set(card.id, { anchor, card: { ...card, status: "unknown" } });
  }
  const groups = Map.groupBy(calls.values(), (call) => call.anchor);
  return new Map([...groups].map(([at, group]) => [at, group.map(({ card }) => card)]));
}
