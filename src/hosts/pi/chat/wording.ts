import type { Failure } from "../../../core/failure.ts";
import { withFix } from "../../../core/fix.ts";
import { printable } from "../../../core/text.ts";
import { type AssistantMessage, isContextOverflow, isRetryableAssistantError } from "../sdk.ts";
import { slashCommandFor } from "../ui.ts";

/** Pi compacts and runs the turn again when it reads this. */
const OVERFLOW_MARK = "(context_length_exceeded)";
const WORD_JOINER = "\u2060";

function wouldRunAgain(errorMessage: string): boolean {
  const message = { stopReason: "error", errorMessage } as AssistantMessage;
  return isRetryableAssistantError(message) || isContextOverflow(message);
}

/**
 * The error as Pi gets it. Pi retries on wording alone, whatever has run, and we have already tried all that is safe.
 * Quoted text can hold any of its trigger words, so those are broken up by an invisible joiner.
 */
export function wordForPi(failure: Failure, hadSideEffects: boolean): string {
  const words = printable(withFix(failure, slashCommandFor)).split(/(?<=\s)/);
  for (let end = 1; end <= words.length && wouldRunAgain(words.join("")); end++) {
    if (wouldRunAgain(words.slice(0, end).join(""))) words[end - 1] = [...(words[end - 1] ?? "")].join(WORD_JOINER);
  }
  const text = wouldRunAgain(words.join("")) ? [...words.join("")].join(WORD_JOINER) : words.join("");
  return failure.kind === "overflow" && !hadSideEffects ? `${text} ${OVERFLOW_MARK}` : text;
}
