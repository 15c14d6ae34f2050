import type { Content } from "../../../core/events.ts";
import type { Message } from "../../../sessions/request.ts";
import type { ExtensionContext, InputEvent } from "../sdk.ts";

const MAX_SUBMITTED = 20;

/**
 * Tells what a person typed from what Pi, a command line or an extension wrote. Pi calls all of those interactive,
 * and shows each extension the text as earlier ones changed it, so only the editor's own text can tell.
 */
export class TypedWords {
  hasSeenKeys = false;
  /** The editor's text as the latest key found it, and what it held each time before it was emptied. */
  #inEditor = "";
  #submitted: string[] = [];
  #waiting: string[] = [];

  watch({ ui, mode }: ExtensionContext): void {
    if (mode !== "tui") return;
    ui.onTerminalInput(() => {
      const text = ui.getEditorText().trim();
      if (text === "" && this.#inEditor !== "") {
        this.#submitted = [...this.#submitted, this.#inEditor].slice(-MAX_SUBMITTED);
      }
      this.#inEditor = text;
      this.hasSeenKeys ||= text !== "";
      return undefined;
    });
  }

  /** Whether this input is what the editor held. Each submission counts for one input. */
  recordInput({ source, text, images = [] }: InputEvent): boolean {
    const index = this.#submitted.lastIndexOf(text);
    // The editor holds a pasted image as its path, so an image here is an extension's.
    if (source !== "interactive" || images.length > 0) return false;
    if (text === "" || (text !== this.#inEditor && index < 0)) return false;
    if (text === this.#inEditor) this.#inEditor = "";
    else this.#submitted.splice(index, 1);
    this.#waiting.push(text);
    return true;
  }

  /** For words that were typed in a dialog, and are about to be sent as they stand. */
  recordAnswer(text: string): void {
    this.#waiting.push(text);
  }

  /** The new messages that were typed word for word. Each is handed out once. */
  take(messages: Message[]): Content[] {
    const fresh = messages.slice(messages.findLastIndex(({ role }) => role !== "user") + 1);
    return fresh.flatMap((message) => {
      const [first] = message.role === "user" ? message.content : [];
      const index = first?.type === "text" ? this.#waiting.indexOf(first.text) : -1;
      return index < 0 ? [] : this.#waiting.splice(index, 1).map((text): Content => ({ type: "text", text }));
    });
  }

  /** Words that a run left unsent must not make a later message count as typed. */
  forget(): void {
    this.#waiting = [];
  }
}
