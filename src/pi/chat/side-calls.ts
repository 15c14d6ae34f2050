import { Conversation } from "../../chat/conversation.ts";
import type { ChatRequest, Parts, Reply } from "../../chat/request.ts";
import { anyOf, unlessAborted } from "../../core/abort.ts";
import type { Bridge } from "../../core/bridge.ts";
import { CANCELLED } from "../../core/failure.ts";

/** Each is a process of 240 MB. A call that brings tools is not held back, since it may be waiting for another. */
const MAX_AT_ONCE = 2;

/** Summaries and other extensions' calls. Each gets a conversation and a process of its own. */
export class SideCalls {
  readonly #startBridge: () => Promise<Bridge>;
  readonly #open = new Set<Conversation>();
  readonly #limited = new Set<Promise<void>>();
  #closing = new AbortController();

  constructor(startBridge: () => Promise<Bridge>) {
    this.#startBridge = startBridge;
  }

  async answer(parts: Parts, request: ChatRequest, reply: Reply): Promise<void> {
    // A call finds its conversation again only by the id of the tool call that it was handed.
    const result = request.messages.findLast((message) => message.role === "tool");
    const parked = result && [...this.#open].find(({ turn }) => turn?.heldCallId === result.callId);
    if (parked) return parked.answer(request, reply);

    const isLimited = request.tools("pi").length === 0;
    const signal = anyOf(this.#closing.signal, request.signal);
    while (isLimited && this.#limited.size >= MAX_AT_ONCE && !signal.aborted) {
      await unlessAborted(Promise.race(this.#limited), signal).catch(() => {});
    }
    if (signal.aborted) return reply.end({ type: "failed", failure: CANCELLED, hadSideEffects: false });
    this.start(parts, isLimited).answer(request, reply);
  }

  start(parts: Parts, isLimited = false): Conversation {
    const { promise: closed, resolve } = Promise.withResolvers<void>();
    const conversation: Conversation = new Conversation(parts, this.#startBridge, () => {
      this.#open.delete(conversation);
      this.#limited.delete(closed);
      resolve();
    });
    this.#open.add(conversation);
    if (isLimited) this.#limited.add(closed);
    return conversation;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    // An extension that shuts down after us may still want a summary.
    this.#closing = new AbortController();
    await Promise.all([...this.#open].map((conversation) => conversation.close()));
  }
}
