import type { Activity } from "../../../../core/events.ts";
import { cardDigest } from "../../../../sessions/record.ts";
import type { ExtensionContext, Message } from "../../sdk.ts";
import { cardsByMessage, toMessages } from "../transcript.ts";

const HEADING = "At this point you ran these calls, with tools that you no longer have. They are not to be repeated.";

/** Adds a record of an agent's own calls after each message that they followed. */
export function insertCards(ctx: ExtensionContext, messages: Message[]): Message[] {
  const cards = cardsByMessage(ctx, toMessages(messages));
  const pending: Activity[] = [];
  return messages.flatMap((message, index): Message[] => {
    if (message.role === "system") return [message];
    pending.push(...(cards.get(message.timestamp) ?? []));
    cards.delete(message.timestamp);
    // Nothing may come between a call and its results.
    if (pending.length === 0 || messages[index + 1]?.role === "toolResult") return [message];
    const record = pending.splice(0).map((card) => cardDigest(card));
    return [message, { role: "user", content: HEADING + record.join(""), timestamp: message.timestamp }];
  });
}
