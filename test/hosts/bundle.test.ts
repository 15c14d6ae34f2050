import { cpSync, mkdirSync, readFileSync, renameSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { chatSettings } from "../support/chat.ts";
import { sandbox } from "../support/fixtures.ts";
import { startPi } from "../support/pi.ts";
import { PACKAGE, write } from "../support/sandbox.ts";

test("Pi runs the bundle, but in the user's own clone that has changed since the build it runs the source", async () => {
  const box = await sandbox({ settings: chatSettings({ tools: "direct" }) });
  const copy = join(box.root, "package");
  for (const name of ["package.json", "src", "dist"])
    cpSync(join(PACKAGE, name), join(copy, name), { recursive: true });
  symlinkSync(join(PACKAGE, "node_modules"), join(copy, "node_modules"));
  const commands = join(copy, "src/hosts/pi/commands/register.ts");
  write(commands, readFileSync(commands, "utf8").replace('"gemini-model"', '"edited-since"'));

  const run = async (folder = copy) => {
    const pi = startPi(box, { extensions: [folder] });
    const { commands } = await pi.request("get_commands");
    const { text } = await pi.ask("hello");
    await pi.quit();
    return { text, hasEdit: commands.some(({ name }) => name === "edited-since") };
  };
  expect(await run()).toEqual({ text: "Scripted answer.", hasEdit: false });
  write(join(copy, ".git"), "");
  expect(await run()).toEqual({ text: "Scripted answer.", hasEdit: true });

  const clonedByPi = join(box.home, ".pi/agent/git/package");
  mkdirSync(dirname(clonedByPi));
  renameSync(copy, clonedByPi);
  expect(await run(clonedByPi)).toEqual({ text: "Scripted answer.", hasEdit: false });
});
