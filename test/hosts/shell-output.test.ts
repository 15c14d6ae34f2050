import { existsSync } from "node:fs";
import { execa } from "execa";
import { expect, test } from "vitest";
import { EXECUTABLE, runShell } from "../support/executable.ts";
import { sandbox } from "../support/fixtures.ts";
import { say } from "../support/gemini-api.ts";

const LONG = "word ".repeat(100_000).trim();
const open = (answer: string) => sandbox({ settings: { routes: ["api"] }, script: () => say(answer) });

test.skipIf(!existsSync("/dev/full")).for([
  ["a full device", '"$0" ask Why > /dev/full', "ENOSPC"],
  ["a file that fills up", `trap '' XFSZ; ulimit -f 800; "$0" ask Why > answer.txt`, "EFBIG"],
])("an answer that %s does not take is a failure", async ([, line, code]) => {
  const box = await open(LONG);
  const options = { cwd: box.project, env: box.env, extendEnv: false, reject: false, stdin: "ignore" } as const;
  const { exitCode, stderr } = await execa("/bin/sh", ["-c", line, EXECUTABLE], options);
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining(`the output could not be written (${code}`)]);
});

test("with stderr closed, a partial answer is printed whole and exits with 3", async () => {
  const running = runShell(await open(LONG), ["review"], { input: "--- a/a\n+++ b/a\n@@ -0,0 +1 @@\n+let a;\n" });
  running.stderr.destroy();
  const { exitCode, stdout } = await running;
  expect([exitCode, stdout.length]).toEqual([3, LONG.length]);
});
