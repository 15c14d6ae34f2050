import { expect, test } from "vitest";
import { exitCodeIn } from "../../../src/backends/gemini-cli/exit-codes.ts";

const told = (output: string, ...added: string[]) =>
  [`Output: ${output}`, ...added, "Process Group PGID: 7"].join("\n");

test.each([
  ["a success", told("ok"), "ok", 0],
  ["a failure", told("no", "Exit Code: 3", "Background PIDs: 8, 9"), "no", 3],
  ["a success that prints a code", told("a\nExit Code: 3"), "a\nExit Code: 3", 0],
  ["a failure that prints its code", told("a\nExit Code: 3", "Exit Code: 3"), "a\nExit Code: 3", 3],
  ["a command that was killed", told("a", "Signal: 9"), "a", undefined],
  ["one in the background", "Command moved to background (PID: 7).", "", undefined],
])("the exit code of %s", (_name, result, output, code) => {
  expect(exitCodeIn(result, output)).toBe(code);
});
