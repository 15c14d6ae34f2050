import type { AgentEvent } from "./events.ts";
import { mapStrings } from "./json.ts";

/** A shorter value is a placeholder, such as a gateway's `dummy`, and masking it would damage ordinary text. */
const MIN_SECRET_LENGTH = 12;
/** Streamed text often ends in what could start a secret. Up to this many characters are not worth a delay. */
const HARMLESS_PREFIX = 3;
/** How Google quotes a suspended key. This also covers a key that only Gemini CLI holds. */
const QUOTED_KEY = /(?<=\bapi_key:)[\w.-]{20,}/g;

const mask = (secret: string): string => "•".repeat(secret.length);

export interface TextStream {
  /** Returns what is now safe to show. */
  push(text: string): string;
  /** Returns what was held back. */
  flush(): string;
}

/** Masks credentials in outside text. A mask is as long as its secret, so positions in the text still hold. */
export class Redactor {
  /** The longest first, in case one holds another. */
  readonly #secrets: string[];

  constructor(secrets: string[]) {
    const spellings = secrets
      .filter((secret) => secret.length >= MIN_SECRET_LENGTH)
      .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret.toWellFormed())]);
    this.#secrets = [...new Set(spellings)].sort((a, b) => b.length - a.length);
  }

  text(text: string): string {
    return this.#secrets.reduce((rest, secret) => rest.replaceAll(secret, mask), text).replace(QUOTED_KEY, mask);
  }

  /** A copy of plain data, with every string in it masked. */
  data<T>(value: T): T {
    return mapStrings(value, (text) => this.text(text));
  }

  /** Where the credentials are, for a caller that has masks of its own. */
  spansIn(text: string): { start: number; end: number }[] {
    const spans: { start: number; end: number }[] = [];
    for (const secret of this.#secrets) {
      for (let start = text.indexOf(secret); start >= 0; start = text.indexOf(secret, start + secret.length)) {
        spans.push({ start, end: start + secret.length });
      }
    }
    return spans;
  }

  /** For text that arrives in pieces, between which a secret can be split. */
  stream(): TextStream {
    // The end of the text so far that could begin a secret, and how much of that has been returned.
    let open = "";
    let shown = 0;
    return {
      push: (text) => {
        const whole = this.text(open + text);
        const start = this.#startOfOpenSecret(whole);
        const end = Math.max(shown, whole.length - start > HARMLESS_PREFIX ? start : whole.length);
        const safe = whole.slice(shown, end);
        [open, shown] = [whole.slice(start), end - start];
        return safe;
      },
      flush: () => {
        const held = open.slice(shown);
        [open, shown] = ["", 0];
        return held;
      },
    };
  }

  /** Wraps a listener, so that it gets no secret that was split between two events of text. */
  events(listener: (event: AgentEvent) => void): (event: AgentEvent) => void {
    const stream = this.stream();
    return (event) => {
      const text = event.type === "text" ? stream.push(event.text) : stream.flush();
      if (text) listener({ type: "text", text });
      if (event.type !== "text") listener(event);
    };
  }

  #startOfOpenSecret(text: string): number {
    const longest = this.#secrets[0]?.length ?? 0;
    for (let start = Math.max(0, text.length - longest); start < text.length; start++) {
      const end = text.slice(start);
      if (this.#secrets.some((secret) => secret.startsWith(end))) return start;
    }
    return text.length;
  }
}
