import { join } from "node:path";
import { expect, test } from "vitest";
import { sandbox } from "../support/fixtures.ts";
import { runPi } from "../support/pi.ts";
import { PACKAGE, write } from "../support/sandbox.ts";

test("the old Pi is the one that runs, and pi -p answers there and exits", async () => {
  const box = await sandbox();
  const source =
    'import { VERSION } from "@earendil-works/pi-coding-agent"; export default () => console.error(VERSION);';
  const extensions = [PACKAGE, write(join(box.root, "version.ts"), source)];
  for (const ownProcess of [false, true]) {
    expect(await runPi(box, "hello", { extensions, ownProcess })).toMatchObject({
      exitCode: 0,
      stdout: "Scripted answer.",
      stderr: process.env.PI_VERSION,
    });
  }
});
