// agy reports its failures as ordinary answer text, followed by a normal end of turn.
import { classifyApiError, parseResetMs } from "../../../core/api-errors.ts";
import type { AgentEvent } from "../../../core/events.ts";
import type { Failure } from "../../../core/failure.ts";
import { formatDuration } from "../../../core/text.ts";

export const BANNED: Failure = {
  kind: "banned",
  message:
    "Google has disabled Antigravity for this account over its terms. Nothing more will be sent. Appeal to Google; once it is restored, run /agy reset.",
};

function quota(raw: string): Failure {
  const resetMs = parseResetMs(raw);
  const resets = resetMs === undefined ? "" : ` and resets in ${formatDuration(resetMs)}`;
  return { kind: "quota", resetMs, message: `The Antigravity quota is used up${resets}. Wait, or pick another model.` };
}

export const OUTPUT_LIMIT: Failure = {
  kind: "invalid",
  message: "The answer hit the model's output limit. Ask for less at a time.",
};

interface Notice {
  opening: string;
  failure(text: string): Failure;
  /** Matches the whole notice where agy carries on after it. */
  passing?: RegExp;
}

const NOTICES: Notice[] = [
  { opening: "Individual quota reached", failure: quota },
  { opening: "Usage Limit Reached", failure: quota },
  {
    opening: "Your AI credits balance is too low",
    failure: () => ({ kind: "quota", message: "The account is out of AI credits. Add some, or use an API key." }),
  },
  { opening: "This service has been disabled in this account", failure: () => BANNED },
  {
    opening: "There was a network issue connecting to the server",
    failure: () => ({ kind: "transient", message: "agy could not reach Google. Check the network, then try again." }),
  },
  {
    opening: "Agent execution terminated due to error",
    failure: () => ({ kind: "transient", message: "agy stopped on an error that it did not name. Try again." }),
  },
  {
    opening: "API error (attempt",
    failure: (text) => classifyApiError(undefined, text),
    passing: /^API error \(attempt \d+\):[^\n]*\n+/,
  },
  {
    opening: "Your previous response was cut off",
    failure: () => OUTPUT_LIMIT,
    passing: /^Your previous response was cut off.*?Retries remaining: [1-9]\d*\s*/s,
  },
];

/** A model can quote a notice, so only a short final message counts as one. */
const MAX_NOTICE_CHARS = 700;

const bare = (text: string): string => text.replace(/^(?:\s|⚠|\ufe0f)+/u, "");
const noticeIn = (text: string): Notice | undefined => NOTICES.find(({ opening }) => bare(text).startsWith(opening));

/** Holds back the start of each message for as long as it could be a notice, so that none is shown as an answer. */
export class NoticeFilter {
  /** Absent once the current message is known to be the model's. */
  #held: string | undefined = "";
  /** The notice that agy meant to carry on from, until it does. */
  #passed?: string;

  write(chunk: string): AgentEvent[] {
    const isFlagged = /^\s*⚠/u.test(chunk);
    // A retry notice without its newline ends where the next one starts.
    if (isFlagged && noticeIn(this.#held ?? "")?.passing)
      return [...this.write("\n"), ...this.endMessage(), ...this.#hold(chunk)];
    if (isFlagged && bare(this.#held ?? "") !== "") return [...this.endMessage(), ...this.#hold(chunk)];
    const startsNotice = isFlagged || (chunk.startsWith("\n") && noticeIn(chunk));
    if (this.#held === undefined && !startsNotice) return [{ type: "text", text: chunk }];
    return this.#hold(chunk);
  }

  /** A tool call follows, so what was held was not the last word. */
  endMessage(): AgentEvent[] {
    const text = this.#held;
    this.#held = "";
    this.#passed = undefined;
    return text?.trim() ? [{ type: "text", text }] : [];
  }

  /** The model call is over. What comes next is a new message, unless a notice is being held. */
  endModelCall(): void {
    this.#held ??= "";
  }

  /** The failure that the turn's last message reports, if it is a notice. */
  failure(): Failure | undefined {
    const text = bare(this.#held ?? "") || this.#passed;
    const notice = text === undefined ? undefined : noticeIn(text);
    return text && notice ? { ...notice.failure(text), raw: text } : undefined;
  }

  #hold(chunk: string): AgentEvent[] {
    const held = (this.#held ?? "") + chunk;
    const text = bare(held);
    const passed = noticeIn(text)?.passing?.exec(text)?.[0];
    if (passed) {
      this.#held = "";
      this.#passed = passed;
      return [{ type: "notice", kind: "retry", text: "agy is retrying" }, ...this.#hold(text.slice(passed.length))];
    }
    const couldBe = NOTICES.some(({ opening }) => opening.startsWith(text) || text.startsWith(opening));
    this.#held = couldBe && held.length <= MAX_NOTICE_CHARS ? held : undefined;
    if (this.#held !== undefined) return [];
    this.#passed = undefined;
    return [{ type: "text", text: held }];
  }
}
