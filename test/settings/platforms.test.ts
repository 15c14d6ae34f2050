import { existsSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { unmetRequirement } from "../../src/hosts/pi/startup/requirements.ts";
import { expand } from "../../src/runtime/environment.ts";
import { runtimeOn, sandbox } from "../support/fixtures.ts";
import { runPi } from "../support/pi.ts";
import { PACKAGE, write } from "../support/sandbox.ts";

test.each([
  [{ pi: "1.10.0", node: "22.19.0" }, undefined],
  [{ pi: "2.0.0", node: undefined }, undefined],
  [{ pi: "1.9.4", node: "24.0.0" }, /needs Pi 1\.10 or later, and this is 1\.9\.4/],
  [{ pi: "0.74.2", node: "20.20.2" }, /needs Node 22\.19 or later, and this is 20\.20\.2/],
])("on %j", (platform, line) => {
  expect(unmetRequirement(platform)).toEqual(line && expect.stringMatching(line));
});

test("with no node:sqlite, chat still answers, and one line says what is lost", async () => {
  const box = await sandbox({ env: { NODE_OPTIONS: "--no-experimental-sqlite" } });
  const { stdout, stderr } = await runPi(box, "hello", { ownProcess: true });
  expect(stdout).toBe("Scripted answer.");
  expect(stderr.match(/no node:sqlite, so spending is not recorded/g)).toHaveLength(1);
});

test("Windows and Unix spellings of a path expand alike", () => {
  const runtime = { env: { USERPROFILE: "C:\\Users\\A $& B" }, home: "C:\\Users\\A $& B" };
  for (const written of ["~\\two", "%USERPROFILE%\\two", "$USERPROFILE\\two"])
    expect(expand(written, runtime)).toBe("C:\\Users\\A $& B\\two");
  expect(expand("~other/%UNSET%", runtime)).toBe("~other/%UNSET%");
});

test("beside npm's three shims, in a folder with spaces and &, this platform's is found", async () => {
  const box = await sandbox();
  const folder = join(box.root, "R & D");
  for (const ending of [".cmd", ".ps1", ""]) write(join(folder, `gemini${ending}`), "", 0o755);
  box.env.PATH = folder;
  expect(runtimeOn(box).children.find("gemini")).toBe(join(folder, "gemini"));
});

test("the Windows guardian ends the trees and removes the folders last named, and no id that was forgotten (synthetic taskkill)", async () => {
  const box = await sandbox();
  write(join(box.root, "bin/taskkill"), `#!/bin/sh\necho "$@" >> '${box.project}/killed'\n`, 0o755);
  const folder = join(write(join(box.root, "private é/file"), ""), "..");
  const input = `tree 111 MARK\ntree 222 MARK\tfolder ${folder}\n`;
  await execa(process.execPath, [join(PACKAGE, "src/runtime/processes/guardian.mjs")], {
    input,
    env: { PATH: join(box.root, "bin") },
  });
  expect(box.read("killed")).toBe("/pid 222 /t /f\n");
  expect(existsSync(folder)).toBe(false);
});

test("the Windows guardian ends the children of a wrapper that has exited, and no stranger (synthetic process list and taskkill)", async () => {
  const box = await sandbox();
  const processes = [
    "11 10 5200", // The child of wrapper 10, which has exited.
    "12 10 1000", // The child of an earlier process 10.
    "21 20 5200", // The child of wrapper 20, which has exited.
    "20 1 9000", // A stranger that was then given the same id.
    "22 20 9100", // That stranger's child.
    "31 30 5200", // The child of wrapper 30, which died with Pi.
  ];
  write(join(box.root, "bin/powershell"), `#!/bin/sh\nprintf '${processes.join("\\r\\n")}\\r\\n'\n`, 0o755);
  write(join(box.root, "bin/taskkill"), `#!/bin/sh\necho "$2" >> '${box.project}/killed'\n`, 0o755);
  await execa(process.execPath, [join(PACKAGE, "src/runtime/processes/guardian.mjs")], {
    input: "exited 10 5000\texited 20 5000\ttree 30 5000\n",
    env: { PATH: join(box.root, "bin") },
  });
  expect(box.read("killed").trim().split("\n")).toEqual(["30", "11", "21", "31"]);
});
