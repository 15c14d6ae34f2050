import { startBridge } from "../../backends/bridge/server.ts";
import { anyOf } from "../../core/abort.ts";
import { Semaphore } from "../../core/semaphore.ts";
import { Conversation } from "../../sessions/conversation.ts";
import type { ChatDeps, ChatRequest, Reply } from "../../sessions/request.ts";

/** Each is a process of 240 MB. A call that brings tools is not held back, since it may be waiting for another. */
const MAX_AT_ONCE = 2;

/** Summaries and other extensions' calls. Each gets a conversation and a process of its own. */
export class SideCalls {
  readonly #open = new Set<Conversation>();
  readonly #semaphore = new Semaphore(MAX_AT_ONCE);
  #closing = new AbortController();

  async answer(deps: ChatDeps, request: ChatRequest, reply: Reply): Promise<void> {
    // A call finds its conversation again only by the id of the tool call that it was handed.
    const result = request.messages.findLast((message) => message.role === "tool");
    const parked = result && [...this.#open].find(({ turn }) => turn?.heldCallId === result.callId);
    if (parked) return parked.answer(request, reply);

    const signal = anyOf(this.#closing.signal, request.signal);
    const release = request.tools("pi").length === 0 ? await this.#semaphore.take(signal) : undefined;
    this.start(deps, release).answer({ ...request, signal }, reply);
  }

  start(deps: ChatDeps, onClosed?: () => void): Conversation {
    const conversation: Conversation = new Conversation(deps, startBridge, () => {
      this.#open.delete(conversation);
      onClosed?.();
    });
    this.#open.add(conversation);
    return conversation;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    // An extension that shuts down after us may still want a summary.
    this.#closing = new AbortController();
    await Promise.all([...this.#open].map((conversation) => conversation.close()));
  }
}
