import type { InputEvent } from "@earendil-works/pi-coding-agent";
import type { Message } from "../../chat/request.ts";
import type { Content } from "../../core/events.ts";

const MAX_WAITING = 50;

/** Tells what a person typed from what Pi or an extension wrote, which reach a provider as the same kind of message. */
export class TypedWords {
  #waiting: string[] = [];

  heard({ source, text }: InputEvent): void {
    if (source === "interactive") this.#waiting = [...this.#waiting, text].slice(-MAX_WAITING);
  }

  /** The new messages that were typed word for word. Each is handed out once. */
  take(messages: Message[]): Content[] {
    const start = messages.findLastIndex(({ role }) => role !== "user") + 1;
    const typed = messages
      .slice(start)
      .reverse()
      .flatMap((message) => {
        if (message.role !== "user") return [];
        const text = message.content.map((part) => (part.type === "text" ? part.text : "")).join("");
        const index = this.#waiting.lastIndexOf(text);
        if (index < 0) return [];
        this.#waiting.splice(index, 1);
        return [message.content];
      });
    return typed.reverse().flat();
  }
}
