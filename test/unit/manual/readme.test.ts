import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { installLines, readPage } from "../../support/manual.ts";
import { PACKAGE } from "../../support/sandbox.ts";

const { text: readme } = readPage("README.md");

test.for(["Install the command", "Claude Code", "Codex", "Gemini CLI", "GSD-2"])(
  "the README has the install lines that the hosts' tests run: %s",
  (heading) => {
    for (const line of installLines(heading).split("\n")) expect(readme).toContain(line);
  },
);

test("CI runs the README's demo and test commands", () => {
  const commands = [...readme.matchAll(/^npm ci && (.*)/gm)].map(([, command]) => command);
  expect(commands).toEqual(["npm run demo", "npm test"]);
  const script = readFileSync(join(PACKAGE, ".ci/run"), "utf8");
  for (const command of commands) expect(script).toMatch(new RegExp(`^ *job ${command}(?![:\\w])`, "m"));
});
