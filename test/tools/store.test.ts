import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { totalSpend } from "../../src/accounts/ledger.ts";
import { recall } from "../../src/archive/recall.ts";
import { saveResult } from "../../src/archive/results.ts";
import { newestRows } from "../../src/archive/rows.ts";
import { sweep } from "../../src/features/upkeep/sweep.ts";
import { hasProjectRead } from "../../src/workspace/policy/grants.ts";
import { runtimeOn, SLOW, sandbox } from "../support/fixtures.ts";
import { say } from "../support/gemini-api.ts";
import { PACKAGE } from "../support/sandbox.ts";
import { openToolbox } from "../support/toolbox.ts";
import { startTui } from "../support/tui.ts";
import { filesHolding } from "../toolbox/store/support.ts";
import { openToolFixture } from "../toolbox/tools/support.ts";
import { OTHER_MODEL, obedient, openTools } from "./support.ts";

const WRITER = `
  import { once } from "node:events";
  import { createRuntime } from "./src/app.ts";
  import { sweep } from "./src/features/upkeep/sweep.ts";
  import { saveResult } from "./src/archive/results.ts";
  const runtime = createRuntime(process.env, console.error);
  console.log("ready");
  await once(process.stdin.resume(), "end");
  for (let n = 0; n < 10; n++) {
    await saveResult(runtime, { tool: "gemini_ask", subject: "writer " + process.pid }, { text: "", data: {} });
    await sweep(runtime);
  }
  runtime.store.close();`;

test("twenty processes create and write one store at the same moment, and lose nothing", SLOW, async () => {
  const { box, runtime } = await openToolFixture();
  const options = { cwd: PACKAGE, env: box.env, extendEnv: false };
  const writers = Array.from({ length: 20 }, () =>
    execa(process.execPath, ["--input-type=module", "-e", WRITER], options),
  );
  await Promise.all(writers.map(({ stdout }) => new Promise((ready) => stdout.once("data", ready))));
  for (const { stdin } of writers) stdin.end();
  expect((await Promise.all(writers)).map(({ stderr }) => stderr).join("")).toBe("");
  for (const { pid } of writers) expect(recall(runtime.store, String(pid))).toHaveLength(10);
  const pragma = (name: string) => runtime.store.use((db) => db.prepare(`PRAGMA ${name}`).get()[name]);
  expect(["integrity_check", "journal_mode", "user_version"].map(pragma)).toEqual(["ok", "wal", 2]);
  expect(statSync(runtime.store.path).mode & 0o077).toBe(0);
});

test(
  "four hosts share one store, and one that is killed in mid-write loses nothing and locks nothing",
  SLOW,
  async () => {
    const { box, runtime, use } = await openToolbox();
    const [locked, killed] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
    // Each of the others does five searches before the lock, five under it and five after the kill.
    box.api.script = async ({ prompt }) => {
      const index = Number(/survivor\d question (\d+)/.exec(prompt)?.[1]);
      if (index >= 5) await locked.promise;
      if (index >= 10) await killed.promise;
      return undefined;
    };
    const options = { cwd: box.project, env: box.env, extendEnv: false, reject: false };
    const host = (...args: string[]) =>
      execa(process.execPath, [join(import.meta.dirname, "store-host.ts"), ...args], options);
    const victim = host("victim", "5", "in-mid-write");
    const hosts = [victim, ...[1, 2, 3].map((n) => host(`survivor${n}`, "15"))];
    victim.stdout.on("data", (chunk) => String(chunk).includes("writing") && locked.resolve());
    await expect
      .poll(() => box.api.requests.filter(({ prompt }) => prompt.includes("question 10")).length, { timeout: 100_000 })
      .toBe(3);
    expect(runtime.store.pending().length).toBeGreaterThanOrEqual(30);
    victim.kill("SIGKILL");
    killed.resolve();

    const ended = await Promise.all(hosts);
    expect(ended.map(({ stderr }) => stderr).join("")).toBe("");
    const ids = ended.flatMap(({ stdout }) => stdout.split("\n")).filter((line) => line !== "writing");
    expect(ids).toHaveLength(50);
    await sweep(runtime);
    expect(runtime.store.pending()).toEqual([]);
    expect(
      newestRows(runtime.store, {}, 100)
        .map(({ responseId }) => responseId)
        .sort(),
    ).toEqual(ids.sort());
    for (const responseId of ids) {
      expect((await use("gemini_results", { action: "get", responseId })).text).toContain("A scripted fact.");
    }
    expect(totalSpend(runtime.store, {})).toMatchObject([{ searches: 50 }]);
    expect(runtime.store.get("unfinished")).toBeUndefined();
    expect(runtime.store.use((db) => db.prepare("PRAGMA integrity_check").get().integrity_check)).toBe("ok");
  },
);

test("in the TUI, a person allows a file for this project, then reads, exports and deletes the result", async () => {
  const script = obedient(() => say("It lists **two** moorings."));
  const box = await sandbox({ script, settings: { routes: ["api"] }, files: { "harbour.txt": "A and B" } });
  const tui = await startTui(box, { model: OTHER_MODEL });
  onTestFinished(async () => void (await tui.close()));
  await tui.type(JSON.stringify([["gemini_analyze", { paths: ["harbour.txt"] }]]));
  await tui.see(/→ No.*this once.*in this project.*in every project/s);
  await tui.press("Down", "Down", "Enter");
  await tui.see("Done.");
  const runtime = runtimeOn(box);
  expect(hasProjectRead(runtime, box.project)).toBe(true);

  await tui.type("/gemini-results list");
  await tui.see(`Results of ${box.project}`);
  await tui.press("e");
  await tui.see("Exported to");
  await tui.press("Enter");
  await tui.see("Tool: gemini_analyze");
  await tui.press("Escape");
  await tui.see("rescan");
  await tui.press("Escape");
  await expect.poll(tui.screen).not.toContain("rescan");
  await tui.type("/gemini-results delete project");
  await tui.see("This cannot be undone.");
  await tui.press("Down", "Enter");
  await tui.see("Deleted 1 result.");
  expect(filesHolding(runtime, "moorings")).toEqual([]);
});

test("old results are swept for a user who only chats", async () => {
  const { pi, box } = await openTools();
  const runtime = runtimeOn(box);
  const save = async (subject: string) =>
    (await saveResult(runtime, { tool: "gemini_ask", subject }, { text: "", data: {} })).path;
  const [old, recent] = [await save("old"), await save("recent")];
  runtime.store.use((db) => db.exec("UPDATE results SET saved_at = 0 WHERE subject = 'old'"));
  await pi.ask("Hello");
  await expect.poll(() => existsSync(old)).toBe(false);
  expect(existsSync(recent)).toBe(true);
});
