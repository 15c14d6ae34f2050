// What the agent sends while its turn is parked, kept in order until Pi calls again.
import type { AgentEvent, Outcome } from "../../core/events.ts";
import type { ToolCall } from "../request.ts";

/** An event or a bridged tool call from the agent. */
export type Mail = { type: "event"; event: AgentEvent } | { type: "call"; call: ToolCall };

export type Mailbox = readonly Mail[];

export const MAILBOX_LIMIT = 1000;

/** How the agent's prompt ended, if its end is in the mailbox. Nothing is added after an end. */
export function outcomeIn(mailbox: Mailbox): Outcome | undefined {
  const last = mailbox.at(-1);
  return last?.type === "event" && last.event.type === "end" ? last.event.outcome : undefined;
}

/** Returns `undefined` if the mailbox is full. Consecutive chunks of text, or of thought, count as one item. */
export function append(mailbox: Mailbox, mail: Mail): Mailbox | undefined {
  const merged = mergeChunks(mailbox.at(-1), mail);
  if (merged) return mailbox.with(-1, merged);
  return mailbox.length < MAILBOX_LIMIT ? [...mailbox, mail] : undefined;
}

function mergeChunks(last: Mail | undefined, next: Mail): Mail | undefined {
  if (last?.type !== "event" || next.type !== "event") return undefined;
  const [a, b] = [last.event, next.event];
  const isSameStream = (a.type === "text" || a.type === "thought") && b.type === a.type;
  return isSameStream ? { type: "event", event: { type: a.type, text: a.text + b.text } } : undefined;
}
