// What Google's reason for ending a reply means for us.
import { BANNED, type Failure, withAdvice } from "../../core/failure.ts";
import { clip, oneLine } from "../../core/text.ts";

/** Google gives no finish reason when it blocks the prompt itself, so this one stands in. */
export const PROMPT_BLOCKED = "PROMPT_BLOCKED";

export const CUT_OFF = "The answer was cut off at the model's output limit.";

export const ONLY_THOUGHT: Failure = {
  kind: "invalid",
  ...withAdvice(
    "Gemini used its whole output limit on thinking, and wrote no answer.",
    "Use a lower thinking level, or ask for less.",
  ),
  raw: "MAX_TOKENS",
};

const BROKE_OFF: Failure = {
  kind: "transient",
  ...withAdvice("Google's reply broke off before its end.", "Try again shortly."),
};

const BLOCKED = /SAFETY|RECITATION|BLOCKLIST|PROHIBITED|SPII|MODEL_ARMOR|PROMPT_BLOCKED/;

export const isAtOutputLimit = (finishReason: string | undefined): boolean =>
  finishReason === "MAX_TOKENS" || finishReason === "CONTINUATION";

/**
 * Why a reply that ended this way is no answer, if it is not. One that reached the output limit is still of use.
 * `finishMessage` is Google's own sentence, where it gave one.
 */
export function failureOfFinish(finishReason: string | undefined, finishMessage?: string): Failure | undefined {
  if (finishReason === "STOP" || isAtOutputLimit(finishReason)) return undefined;
  if (finishReason === undefined) return BROKE_OFF;
  const said = finishMessage ? `: "${clip(oneLine(finishMessage), 300).replace(/\.$/, "")}"` : "";
  const raw = `${finishReason}${said}`;
  if (finishReason === "PUP_LIMITED_DISABLED") return { ...BANNED, raw };
  if (!BLOCKED.test(finishReason)) {
    return { kind: "empty", ...withAdvice(`Gemini gave no usable answer (${raw}).`, "Reword the request."), raw };
  }
  const what =
    finishReason === PROMPT_BLOCKED ? "request" : `answer (${finishReason.toLowerCase().replaceAll("_", " ")})`;
  return { kind: "refused", message: `Google blocked the ${what}${said}. Reword the request.`, raw };
}
