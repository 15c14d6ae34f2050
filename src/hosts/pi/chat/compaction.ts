// Makes native cards count in a compaction. Pi weighs and summarises only messages, and a card is an entry.
import { cardDigest } from "../../../sessions/record.ts";
import { CARD, CARD_START, type CardEntry } from "../entries/cards.ts";
import type { Host } from "../host.ts";
import type { ExtensionContext, Message, SessionBeforeCompactEvent, ThinkingContent } from "../sdk.ts";

/** The figure that Pi estimates with. */
export const CHARS_PER_TOKEN = 4;
const PI_KEEP_RECENT_TOKENS = 20_000;

/**
 * A block that gives a message the weight of its cards. Without it Pi finds "nothing to compact" in a full session,
 * before any hook runs. Pi counts blank thinking, but does not draw it, summarise it or send it to a model.
 */
export function paddingFor(host: Host, tokens: number): ThinkingContent {
  // Pi only asks whether the newest messages reach this size, so more would only make the session file larger.
  const enough = (host.context() && host.pi.getSettings().compaction?.keepRecentTokens) ?? PI_KEEP_RECENT_TOKENS;
  return { type: "thinking", thinking: " ".repeat(Math.min(tokens, enough) * CHARS_PER_TOKEN) };
}

/** Adds the cards that a compaction is about to discard to the messages that it summarises. */
export function summariseCards({ preparation }: SessionBeforeCompactEvent, ctx: ExtensionContext): void {
  const cardsAfter = new Map<number, Message[]>();
  let cards: Message[] = [];
  // Cards that open the context, after a compaction in mid-turn, follow no message.
  const leading = cards;
  const entries = ctx.sessionManager.buildContextEntries();
  const ended = new Set(entries.map((entry) => cardIn(entry, CARD)?.id));
  for (const entry of entries) {
    if (entry.id === preparation.firstKeptEntryId) break;
    const [card, start] = [cardIn(entry, CARD), cardIn(entry, CARD_START)];
    if (card) cards.push(asToolResult(card));
    // A call that began and has no card was running when Pi was killed.
    if (start && !ended.has(start.id)) cards.push(asToolResult({ ...start, status: "unknown" }));
    if (entry.type !== "message" || entry.message.role === "system") continue;
    cards = cardsAfter.get(entry.message.timestamp) ?? [];
    cardsAfter.set(entry.message.timestamp, cards);
  }
  const lists = [preparation.messagesToSummarize, preparation.turnPrefixMessages].filter(({ length }) => length > 0);
  for (const list of lists) {
    for (const message of list.splice(0)) {
      list.push(message, ...leading.splice(0), ...(cardsAfter.get(message.timestamp)?.splice(0) ?? []));
    }
  }
}

const cardIn = (entry: { type: string; customType?: string; data?: unknown }, type: string): CardEntry | undefined =>
  entry.type === "custom" && entry.customType === type ? (entry.data as CardEntry) : undefined;

const asToolResult = (card: CardEntry): Message => ({
  role: "toolResult",
  toolCallId: card.id,
  toolName: card.tool,
  content: [{ type: "text", text: cardDigest(card).trim() }],
  isError: card.status !== "done",
  timestamp: card.startedAt,
});
