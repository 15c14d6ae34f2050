import { expect, test } from "vitest";
import { ADMIN_COMMANDS } from "../../../src/features/admin/commands.ts";
import { wordsOf } from "../../../src/hosts/pi/commands/words.ts";
import { parseCommandLine } from "../../../src/hosts/shell/cli.ts";
import { TOOL_COMMANDS } from "../../../src/hosts/shell/tool-commands.ts";
import { codeBlocksIn, PAGES, readPage } from "../../support/manual.ts";

test("every pi-gemini command line in the docs and the help names a real command and real options", () => {
  const lines = PAGES.flatMap(codeBlocksIn).flatMap(({ lang, text }) => (lang === "sh" ? text.split("\n") : []));
  const inDocs = lines.filter((line) => line.startsWith("pi-gemini "));
  expect(inDocs.length).toBeGreaterThan(0);
  const inHelp = [...TOOL_COMMANDS, ...ADMIN_COMMANDS].flatMap(({ name, examples = [] }) =>
    examples.map((example) => `pi-gemini ${name} ${example}`),
  );
  for (const example of [...inDocs, ...inHelp]) {
    expect(() => parseCommandLine(wordsOf(example.replace(/ [<>|#] .*/, "")).slice(1)), example).not.toThrow();
  }
});

test("the shell's page names every command", () => {
  const { text } = readPage("docs/shell.md");
  for (const { name } of ADMIN_COMMANDS) expect(text).toContain(`\`${name}\``);
});
