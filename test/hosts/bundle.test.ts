import { cpSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { chatSettings } from "../support/chat.ts";
import { sandbox } from "../support/fixtures.ts";
import { runPi, startPi } from "../support/pi.ts";
import { PACKAGE, write } from "../support/sandbox.ts";

test("Pi runs the bundle, whatever has happened to the source since, and without one says how to build it", async () => {
  const box = await sandbox({ settings: chatSettings({ tools: "direct" }) });
  const copy = join(box.root, "package");
  for (const name of ["package.json", "src", "dist"])
    cpSync(join(PACKAGE, name), join(copy, name), { recursive: true });
  symlinkSync(join(PACKAGE, "node_modules"), join(copy, "node_modules"));
  const commands = join(copy, "src/hosts/pi/commands/register.ts");
  write(commands, readFileSync(commands, "utf8").replace('"gemini-model"', '"edited-since"'));

  write(join(copy, ".git"), "");

  const built = startPi(box, { extensions: [copy] });
  const names = (await built.request("get_commands")).commands.map(({ name }) => name);
  expect(names).toContain("gemini-model");
  expect(names).not.toContain("edited-since");
  expect((await built.ask("hello")).text).toBe("Scripted answer.");
  await built.quit();

  rmSync(join(copy, "dist"), { recursive: true });
  const { stderr } = await runPi(box, "hello", { model: "google/gemini-3.8-flash", extensions: [copy] });
  expect(stderr).toMatch(/has not been built.*npm run build/);
});

test("the build gives the licence of each package that it bundles", () => {
  const notices = readFileSync(join(PACKAGE, "dist/THIRD-PARTY-NOTICES.txt"), "utf8");
  for (const name of ["@google/genai", "@firecrawl/anydoc-wasm", "execa", "pdfjs-dist", "typebox"]) {
    expect(notices).toMatch(new RegExp(`^${name} [\\d.]+ \\(.+\\)\n\n[^-]`, "m"));
  }
  const bare = notices.split(/\n\n-{80}\n\n/).filter((notice) => !notice.trim().includes("\n"));
  expect(bare).toEqual(["The files in this folder include these packages."]);
  expect(notices).not.toContain("vitest");
});
