import type { AgentEvent } from "../../core/events.ts";
import type { Failure } from "../../core/failure.ts";
import { NOTICES, type Notice } from "./notices.ts";

/** A model can quote a notice, so only a short final message counts as one. */
const MAX_NOTICE_CHARS = 700;

/** Text that leads into a quotation: it ends in a colon, or opens a code block. */
const LEAD_IN = /(:|```\w*)\s*$/;
/** The suspension notice with its sentence carried on, which agy's own never is. */
const SENTENCE_GOES_ON = /^This service has been disabled[^.\n]*(?:\.?["”`*]|\b(?:is|means)\b)/;

const bare = (text: string): string => text.replace(/^(?:\s|⚠|\ufe0f)+/u, "");
const noticeIn = (text: string): Notice | undefined => NOTICES.find(({ opening }) => bare(text).startsWith(opening));
const asText = (text: string): AgentEvent[] => (text === "" ? [] : [{ type: "text", text }]);

/**
 * Holds text back for as long as it could be a notice, so that none is shown as an answer. The wording cannot tell a
 * notice from a model's quotation of it. What can is that a model's words are followed by a new context size, and
 * are billed as output tokens.
 */
export class NoticeFilter {
  /** The chunks that may yet turn out to be a notice. */
  #held: string[] = [];
  /** A notice starts a message, a chunk that starts a line, or anywhere with its warning sign. */
  #isAtStart = true;
  /** The last retry notice, until the retry produces something. */
  #retryNotice?: string;
  /** The last message, if it read like a notice and was passed on as the model's. */
  #quoted?: string;
  /** The end of the text that was passed on since the last model call. */
  #preceding = "";

  write(chunk: string): AgentEvent[] {
    return chunk.split(/(?=\n⚠)/u).flatMap((piece) => this.#take(piece));
  }

  /** A tool call follows, so the held text was not a final notice. */
  endMessage(): AgentEvent[] {
    const events = [...this.#endRetry(), ...asText(this.#held.join("").trim() && this.#held.join(""))];
    this.#held = [];
    this.#retryNotice = undefined;
    this.#quoted = undefined;
    this.#preceding = "";
    return events;
  }

  /** agy has reported the context size. If that changed, a model call succeeded and wrote the held text. */
  endModelCall(hasContextChanged: boolean): AgentEvent[] {
    const held = this.#held.join("");
    const notice = noticeIn(held);
    const isQuoted = hasContextChanged && notice && !notice.retryPattern;
    const events = isQuoted ? this.#release(held) : [];
    if (isQuoted) this.#quoted = held;
    this.#preceding = "";
    return [...events, ...this.#endRetry()];
  }

  /** Whatever followed a retry notice was the model's. */
  #endRetry(): AgentEvent[] {
    this.#isAtStart = true;
    if (!noticeIn(this.#held.join(""))?.retryPattern) return [];
    const last = this.#held.findIndex((_, index) => /\):\s*\S/.test(this.#held.slice(0, index + 1).join("")));
    const answer = last < 0 ? "" : this.#held.slice(last + 1).join("");
    if (answer.trim() === "") return [];
    this.#held = [];
    this.#retryNotice = undefined;
    return asText(answer);
  }

  /** The failure that the turn's last message reports. Of several notices in a row, the most serious decides. */
  failure(outputTokens?: number): Failure | undefined {
    const held = bare(this.#held.join(""));
    if (held && outputTokens && (LEAD_IN.test(this.#preceding) || SENTENCE_GOES_ON.test(held))) return undefined;
    // With no output tokens, what looked like a quotation cannot have come from the model.
    const raw = held || this.#retryNotice || (outputTokens === 0 ? bare(this.#quoted ?? "") : "");
    const notice = raw && noticeIn(raw) && NOTICES.find(({ opening }) => raw.includes(opening));
    return notice ? { ...notice.failure(raw), raw } : undefined;
  }

  #take(piece: string): AgentEvent[] {
    const hasWarningSign = /^\s*⚠/u.test(piece);
    const held = this.#held.join("");
    if (held === "" && !this.#isAtStart && !hasWarningSign && !piece.startsWith("\n")) return this.#release(piece);
    const heldWasNoNotice = hasWarningSign && bare(held) !== "" && !noticeIn(held);
    return heldWasNoNotice ? [...this.#release(held), ...this.#hold(piece)] : this.#hold(piece);
  }

  #hold(piece: string): AgentEvent[] {
    this.#held.push(piece);
    const held = this.#held.join("");
    const text = bare(held);
    const retryNotice = noticeIn(text)?.retryPattern?.exec(text)?.[0];
    if (retryNotice) {
      this.#held = [];
      this.#retryNotice = retryNotice;
      return [
        { type: "notice", kind: "retry", text: "agy is retrying" },
        ...this.#hold(text.slice(retryNotice.length)),
      ];
    }
    const couldBe = NOTICES.some(({ opening }) => opening.startsWith(text) || text.startsWith(opening));
    return couldBe && held.length <= MAX_NOTICE_CHARS ? [] : this.#release(held);
  }

  #release(text: string): AgentEvent[] {
    this.#held = [];
    this.#retryNotice = undefined;
    this.#quoted = undefined;
    this.#preceding = (this.#preceding + text).slice(-40);
    this.#isAtStart = text === "" ? this.#isAtStart : text.endsWith("\n");
    return asText(text);
  }
}
