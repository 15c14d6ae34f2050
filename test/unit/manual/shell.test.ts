import { parseArgs } from "node:util";
import { expect, test } from "vitest";
import { wordsOf } from "../../../src/hosts/pi/commands/words.ts";
import { COMMANDS } from "../../../src/hosts/shell/commands.ts";
import { COMMON_OPTIONS } from "../../../src/hosts/shell/help.ts";
import { codeBlocksIn, PAGES } from "../../support/manual.ts";

test("every pi-gemini command line in the docs names a real command and real options", () => {
  const lines = PAGES.flatMap(codeBlocksIn).flatMap(({ lang, text }) => (lang === "sh" ? text.split("\n") : []));
  const examples = lines.filter((line) => line.startsWith("pi-gemini "));
  expect(examples.length).toBeGreaterThan(0);
  for (const example of examples) {
    const [, name, ...args] = wordsOf(example.replace(/ [<>|] .*/, ""));
    expect([...COMMANDS.keys()], example).toContain(name);
    const options = { ...COMMON_OPTIONS, ...COMMANDS.get(name).options };
    expect(() => parseArgs({ args, options, allowPositionals: true }), example).not.toThrow();
  }
});
