import { createHash } from "node:crypto";
import type { Message } from "./request.ts";

/** How much of Pi's transcript an agent session has seen. An agent cannot rewind, so only the latest is kept. */
export interface Checkpoint {
  version: 1;
  sessionId: string;
  /** A digest of the sign-in, account, tool mode, folder, policy, instructions and tools. */
  setup: string;
  /** The session has seen this many messages, with this digest. */
  count: number;
  digest: string;
  /** The session holds exactly those messages. In mid-turn, or after a failure, it may hold more or fewer. */
  isClean: boolean;
  /** Set if the session lacks some results: the ids of those calls, Pi's or the agent's own. */
  lostCalls?: string[];
  contextTokens: number;
  prompts: number;
}

export type SessionPlan =
  | { action: "continue"; checkpoint: Checkpoint; messages: Message[] }
  | { action: "rebuild"; reason: "no-session" | "setup-changed" | "history-changed" | "unclean" | "too-large" };

/**
 * Stored checkpoints hold this digest, so its format must not change. It leaves out timestamps, and also tool call
 * arguments, which Pi's hooks may rewrite.
 */
export function digestMessages(messages: readonly Message[]): string {
  const hash = createHash("sha256");
  const add = (text: string): void => void hash.update(`${text.length}:`).update(text);
  for (const message of messages) {
    const isAssistant = message.role === "assistant";
    const parts = isAssistant
      ? [message.text, ...message.calls.map(({ id }) => id)]
      : message.content.map((part) => (part.type === "text" ? part.text : part.data));
    add(`${message.role} ${parts.length} ${message.role === "tool" ? message.callId : ""}`);
    parts.forEach(add);
  }
  return hash.digest("hex");
}

/** The messages that the session has yet to see, or `undefined` if there are none or Pi's history has changed. */
export function unseenMessages({ count, digest }: Checkpoint, messages: Message[]): Message[] | undefined {
  return messages.length > count && digestMessages(messages.slice(0, count)) === digest
    ? messages.slice(count)
    : undefined;
}

/** An agent's session is a cache of Pi's transcript. Decides whether to continue it or to build a new one. */
export function plan(
  checkpoint: Checkpoint | undefined,
  setup: string,
  messages: Message[],
  maxTokens: number,
): SessionPlan {
  if (!checkpoint) return { action: "rebuild", reason: "no-session" };
  if (checkpoint.setup !== setup) return { action: "rebuild", reason: "setup-changed" };
  if (!checkpoint.isClean) return { action: "rebuild", reason: "unclean" };
  if (checkpoint.contextTokens >= maxTokens) return { action: "rebuild", reason: "too-large" };
  const unseen = unseenMessages(checkpoint, messages);
  return unseen
    ? { action: "continue", checkpoint, messages: unseen }
    : { action: "rebuild", reason: "history-changed" };
}
