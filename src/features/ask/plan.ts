import type { Gap, Note } from "../../core/warning.ts";
import type { Call } from "../../toolbox/call.ts";
import { type AnswerWithPrompt, quoted } from "../../toolbox/gemini.ts";
import type { FileMaterial } from "../../toolbox/material.ts";
import type { Arguments } from "./schema.ts";

export interface AskData {
  text: string;
  extracted?: unknown;
  items?: { id: string; text: string }[];
}

export interface TaskAnswer {
  data: AskData;
  reply: AnswerWithPrompt;
  gaps: Gap[];
}

/** The prompt for one value of the `task` parameter, built from checked arguments. */
export interface TaskPlan {
  subject: string;
  prompt: string;
  material?: FileMaterial;
  /** Every file was left out, and the prompt has no material of its own. */
  isEmpty?: boolean;
  /** What shapes the result without being in the prompt, for the cache's key. */
  otherInput?: unknown;
  notes?: Note[];
  /** The answer is not Markdown. */
  isPlainText?: boolean;
  /** The answer is the caller's own text in another form, so it gets back the values that were masked. */
  returnsSourceText?: boolean;
  /** Sends the prompt, for a task that checks its answer. */
  run?(call: Call): Promise<TaskAnswer>;
}

/** The parts of a prompt that any task but a translation takes in the same way. */
export const commonParts = ({ targetLanguage, tone, audience, context }: Arguments): (string | undefined)[] => [
  audience && `The audience: ${audience}.`,
  tone && `Tone: ${tone}.`,
  targetLanguage && `Write your answer in ${targetLanguage}.`,
  context && quoted("Context", context),
];
