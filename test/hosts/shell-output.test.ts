import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { EXECUTABLE, runShell } from "../support/executable.ts";
import { sandbox } from "../support/fixtures.ts";
import { say } from "../support/gemini-api.ts";

const LONG = "word ".repeat(100_000).trim();
const open = () => sandbox({ settings: { routes: ["api"], results: { storage: "memory" } }, script: () => say(LONG) });

const inShell = (box, line: string) => runShell(box, ["-c", line, EXECUTABLE], { executable: "/bin/sh" });

test.skipIf(!existsSync("/dev/full"))("an answer that cannot be written is a failure", async () => {
  const { exitCode, stderr } = await inShell(await open(), '"$0" ask Why > /dev/full');
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining("the output could not be written (ENOSPC")]);
});

test.skipIf(process.platform !== "linux")("so is one that a file takes only part of", async () => {
  const box = await open();
  const { exitCode } = await inShell(box, 'ulimit -f 800; "$0" ask Why > answer.txt');
  expect(statSync(join(box.project, "answer.txt")).size).toBe(800 * 512);
  expect(exitCode).not.toBe(0);
});

test("with stderr closed, a partial answer is printed whole and exits with 3", async () => {
  const running = runShell(await open(), ["review"], { input: "--- a/a\n+++ b/a\n@@ -0,0 +1 @@\n+let a;\n" });
  running.stderr.destroy();
  const { exitCode, stdout } = await running;
  expect([exitCode, stdout.endsWith(LONG)]).toEqual([3, true]);
});
