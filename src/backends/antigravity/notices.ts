// agy reports its failures as ordinary answer text, followed by a normal end of turn.

import { BANNED, type Failure, withAdvice } from "../../core/failure.ts";
import { formatDuration } from "../../core/text.ts";
import { classifyApiError, parseResetMs } from "../api/errors.ts";

function quota(raw: string): Failure {
  const resetMs = parseResetMs(raw);
  const resets = resetMs === undefined ? "" : ` and resets in ${formatDuration(resetMs)}`;
  return {
    kind: "quota",
    resetMs,
    ...withAdvice(`The Antigravity quota is used up${resets}.`, "Wait, or pick another model."),
  };
}

export const OUTPUT_LIMIT: Failure = {
  kind: "invalid",
  message: "The answer hit the model's output limit. Ask for less at a time.",
};

export interface Notice {
  opening: string;
  failure(text: string): Failure;
  /** Matches the whole of a notice after which agy retries by itself. */
  retryPattern?: RegExp;
}

/** The most serious first. */
export const NOTICES: Notice[] = [
  { opening: "This service has been disabled in this account", failure: () => BANNED },
  { opening: "Individual quota reached", failure: quota },
  { opening: "Usage Limit Reached", failure: quota },
  {
    opening: "Your AI credits balance is too low",
    failure: () => ({
      kind: "quota",
      ...withAdvice("The account is out of AI credits.", "Add some, or use an API key."),
    }),
  },
  {
    opening: "There was a network issue connecting to the server",
    failure: () => ({
      kind: "transient",
      ...withAdvice("agy could not reach Google.", "Check the network, then try again."),
    }),
  },
  {
    opening: "Agent execution terminated due to error",
    failure: () => ({
      kind: "transient",
      ...withAdvice("agy stopped on an error that it did not name.", "Try again."),
    }),
  },
  {
    opening: "API error (attempt",
    failure: (text) => classifyApiError(undefined, text),
    retryPattern: /^API error \(attempt \d+\):[^\n]*\n+/,
  },
  {
    opening: "Your previous response was cut off",
    failure: () => OUTPUT_LIMIT,
    retryPattern: /^Your previous response was cut off.*?Retries remaining: [1-9]\d*\s*/s,
  },
];
