// The admin commands from a shell. test/settings runs the same table in Pi.
import { expect, test } from "vitest";
import { EXECUTABLE, runShell } from "../support/executable.ts";
import { sandbox } from "../support/fixtures.ts";
import { dailyQuota } from "../support/gemini-api.ts";

test("a used-up daily quota names a command that ends the wait", async () => {
  const box = await sandbox({ settings: { routes: ["api"] }, script: () => dailyQuota() });
  const { stderr } = await runShell(box, ["ask", "Why?"]);
  expect(stderr).toContain("run pi-gemini clear-cooldowns.");
  expect(stderr).not.toContain("/gemini-config");
  box.api.script = undefined;
  expect(await runShell(box, ["clear-cooldowns"])).toMatchObject({ exitCode: 0 });
  expect((await runShell(box, ["ask", "Why?"])).stdout).toBe("Scripted answer.");
});

test("each command answers on stdout, and a wrong one exits with 2 and its usage", async () => {
  const box = await sandbox({ settings: { routes: ["api"] } });
  const cases: [line: string, exitCode: number, says: RegExp][] = [
    ["config set args --acp --debug", 0, /args is --acp --debug\.$/],
    ["config get routes", 0, /^api$/],
    ["config set routes ftp", 2, /cannot hold "ftp".*Use pi-gemini config/],
    ["permissions tools filesystemRead on", 0, /Tools: filesystemRead on/],
    ["accounts", 0, /API key from GEMINI_API_KEY/],
    ["spend", 0, /^Today: nothing/],
    ["results delete all", 1, /run pi-gemini results delete all confirm/],
    ["check", 1, /small checks.*run pi-gemini check confirm/s],
    ["setup", 1, /run it at a terminal/],
    ["clear-ban now", 2, /one word too many/],
    ["status --json", 0, /"status": "ok".*"ready": true/s],
  ];
  for (const [line, exitCode, says] of cases) {
    const result = await runShell(box, line.split(" "));
    const said = exitCode === 0 ? result.stdout : result.stderr;
    expect([line, result.exitCode, said]).toEqual([line, exitCode, expect.stringMatching(says)]);
  }
  expect(box.api.requests).toEqual([]);
});

test("setup at a terminal takes a key without showing it, and saves it once it works", async () => {
  const box = await sandbox({ geminiSettings: { security: {} }, env: { GEMINI_API_KEY: undefined } });
  // `script` gives the command a terminal.
  const setup = runShell(box, ["-qec", `'${EXECUTABLE}' setup`, "/dev/null"], { executable: "script", stdin: "pipe" });
  for await (const text of setup.readable()) {
    if (String(text).includes("Choose 1 to")) setup.stdin.write("1\n");
    if (String(text).includes("(hidden)")) setup.stdin.write("typed-key\r");
  }
  const { stdout, exitCode } = await setup;
  expect([exitCode, stdout]).toEqual([0, expect.stringContaining("It works.")]);
  expect(stdout).not.toContain("typed-key");
  expect([box.api.requests[0].key, box.read(box.settingsFile)]).toEqual([
    "typed-key",
    expect.stringContaining("typed-key"),
  ]);
});
