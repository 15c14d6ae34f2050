// What Google's reason for ending a reply means for us.
import { outputLimitOf } from "../../core/catalogue.ts";
import type { Usage } from "../../core/events.ts";
import { BANNED, type Failure, withAdvice } from "../../core/failure.ts";
import { clip, oneLine } from "../../core/text.ts";

/** Google gives no finish reason when it blocks the prompt itself, so this one stands in. */
export const PROMPT_BLOCKED = "PROMPT_BLOCKED";

/** How Google ended a reply. */
export interface Finish {
  reason: string;
  /** Google's own sentence on why, where it gave one. */
  message?: string;
  /** Whether the model wrote or called anything, besides thinking. */
  hasOutput: boolean;
}

export const CUT_OFF = "The answer was cut off at the model's output limit.";

const ONLY_THOUGHT: Failure = {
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

export const isAtOutputLimit = (finish: Finish | undefined): boolean =>
  finish?.reason === "MAX_TOKENS" || finish?.reason === "CONTINUATION";

/** Google's count of a reply that it cut off is not always the limit exactly. */
const COUNT_TOLERANCE = 64;

/** Where Google's reason is not passed on, a reply that stopped at the very limit was cut off there. */
export const usedOutputLimit = (usage: Usage[]): boolean =>
  usage.some(({ model, output }) => Math.abs(output - outputLimitOf(model)) <= COUNT_TOLERANCE);

/** Why a reply that ended this way is no answer, if it is not. What it wrote before the output limit is still of use. */
export function failureOfFinish(finish: Finish | undefined): Failure | undefined {
  if (!finish) return BROKE_OFF;
  const { reason, message, hasOutput } = finish;
  if (reason === "STOP") return undefined;
  if (isAtOutputLimit(finish)) return hasOutput ? undefined : ONLY_THOUGHT;
  const said = message ? `: "${clip(oneLine(message), 300).replace(/\.$/, "")}"` : "";
  const raw = `${reason}${said}`;
  if (reason === "PUP_LIMITED_DISABLED") return { ...BANNED, raw };
  if (!BLOCKED.test(reason)) {
    return { kind: "empty", ...withAdvice(`Gemini gave no usable answer (${raw}).`, "Reword the request."), raw };
  }
  const what = reason === PROMPT_BLOCKED ? "request" : `answer (${reason.toLowerCase().replaceAll("_", " ")})`;
  return { kind: "refused", message: `Google blocked the ${what}${said}. Reword the request.`, raw };
}
