// Lets a caller show an answer while it is written, as clean as the whole one will be.
import type { Redactor } from "../core/redactor.ts";
import { printable } from "../core/text.ts";
import type { AnswerListener, ToolRequest } from "../core/tool-request.ts";

/** Any other reply is checked or rewritten before it is an answer. */
export const isPlainAnswer = ({ kind, responseSchema, offer, needsUrlContext }: ToolRequest): boolean =>
  kind === "answer" && !responseSchema && !offer && !needsUrlContext;

/** Wraps a listener, so that its pieces add up to the start of the text as it is once masked, printable and trimmed. */
export function cleaned(listener: AnswerListener, redactor: Redactor): AnswerListener {
  let masking = redactor.stream();
  let [unmasked, unprinted, space, hasBegun] = ["", "", "", false];
  return {
    text(piece) {
      unmasked += piece;
      const wordsEnd = startOfLastWord(unmasked);
      unprinted += masking.push(unmasked.slice(0, wordsEnd));
      unmasked = unmasked.slice(wordsEnd);

      const plainEnd = startOfOpenEscape(unprinted);
      const text = space + printable(unprinted.slice(0, plainEnd));
      unprinted = unprinted.slice(plainEnd);

      const shown = hasBegun ? text.trimEnd() : text.trim();
      space = text.slice(text.trimEnd().length);
      hasBegun ||= shown !== "";
      if (shown) listener.text(shown);
    },
    retract() {
      [masking, unmasked, unprinted, space, hasBegun] = [redactor.stream(), "", "", "", false];
      listener.retract();
    },
  };
}

/** A key that only its shape gives away must be seen whole, and so must both halves of a character. */
function startOfLastWord(text: string): number {
  let start = text.length;
  while (start > 0 && /[!-~\ud800-\udbff]/.test(text.charAt(start - 1))) start--;
  return start;
}

/** No escape sequence outlasts its line, so only one on the last line can be unfinished. */
function startOfOpenEscape(text: string): number {
  const lineStart = text.lastIndexOf("\n") + 1;
  const control = text.slice(lineStart).search(/[^\P{Cc}\t]/u);
  return control < 0 ? text.length : lineStart + control;
}
