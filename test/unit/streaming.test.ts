import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Redactor } from "../../src/core/redactor.ts";
import { printable } from "../../src/core/text.ts";
import { cleaned } from "../../src/toolbox/streaming.ts";

const redactor = new Redactor(["AIzaSyD-secret-0123456789", "Bearer of a token"]);
const FRAGMENTS = [
  ...["word", " ", "\n", "\r", "\r\n", "\t", "潮汐", "🌊", "\u202e", "\x07", "\x1b", "\x1b[2J", "\x9b1 q"],
  ...["\x1b]0;a title\x07", "AIzaSyD-secret-0123456789", " Bearer of a token", "api_key:unknown-key-0123456789"],
];

function shownOf(pieces: string[]): string[] {
  const shown = [];
  const listener = cleaned({ text: (piece) => shown.push(piece), retract: () => shown.splice(0) }, redactor);
  listener.text("An answer that breaks off at \x1b]0;AIza");
  listener.retract();
  for (const piece of pieces) listener.text(piece);
  return shown;
}

test("however an answer is split, what is shown is the start of the whole one, masked and printable", () => {
  const answers = fc.array(fc.constantFrom(...FRAGMENTS), { maxLength: 12 }).map((parts) => parts.join(""));
  const property = fc.property(answers, fc.integer({ min: 1, max: 9 }), (answer, size) => {
    const shown = shownOf(answer.match(new RegExp(`.{1,${size}}`, "gs")) ?? []);
    const whole = printable(redactor.text(answer)).trim();
    expect(shown.join("")).toBe(whole.slice(0, shown.join("").length));
    expect(shown.every((piece) => piece.isWellFormed())).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test("only the last word is held back", () => {
  expect(shownOf(["The ti", "de is in", ". 潮", "汐"])).toEqual(["The", " tide is", " in. 潮", "汐"]);
});
