// What Google's reason for ending a reply means for us.
import { BANNED, type Failure, withAdvice } from "../../core/failure.ts";

/** Google gives no finish reason when it blocks the prompt itself, so this one stands in. */
export const PROMPT_BLOCKED = "PROMPT_BLOCKED";

export const CUT_OFF = "The answer was cut off at the model's output limit.";

const BROKE_OFF: Failure = {
  kind: "transient",
  ...withAdvice("Google's reply broke off before its end.", "Try again shortly."),
};

const BLOCKED = /SAFETY|RECITATION|BLOCKLIST|PROHIBITED|SPII|MODEL_ARMOR|PROMPT_BLOCKED/;

export const isAtOutputLimit = (finishReason: string | undefined): boolean =>
  finishReason === "MAX_TOKENS" || finishReason === "CONTINUATION";

/** Why a reply that ended this way is no answer, if it is not. One that reached the output limit is still of use. */
export function failureOfFinish(finishReason: string | undefined): Failure | undefined {
  if (finishReason === "STOP" || isAtOutputLimit(finishReason)) return undefined;
  if (finishReason === undefined) return BROKE_OFF;
  const raw = finishReason;
  if (finishReason === "PUP_LIMITED_DISABLED") return { ...BANNED, raw };
  if (!BLOCKED.test(finishReason)) {
    return { kind: "empty", message: `Gemini gave no usable answer (${finishReason}). Reword the request.`, raw };
  }
  const what =
    finishReason === PROMPT_BLOCKED ? "request" : `answer (${finishReason.toLowerCase().replaceAll("_", " ")})`;
  return { kind: "refused", message: `Google blocked the ${what}. Reword the request.`, raw };
}
