// Pi's real terminal UI, under tmux.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { chatSettings, NATIVE } from "../support/chat.ts";
import { installFake } from "../support/fake-agent.ts";
import { SLOW, sandbox } from "../support/fixtures.ts";
import { call, say } from "../support/gemini-api.ts";
import { startTui } from "../support/tui.ts";

test("the settings screen saves choices and typed values, and hands the terminal to a login (synthetic agy)", async () => {
  const box = await sandbox({ piSettings: { tuiMode: "regular" }, env: { GEMINI_API_KEY: undefined } });
  const fake = installFake(box, { flavour: "agy", login: "none" });
  const tui = await startTui(box, { model: "antigravity/gemini-3.8-flash", columns: 40, rows: 60 });
  await tui.see("agy is signed out");
  const choose = async (label: string) => {
    await tui.type("/gemini-config");
    await tui.see("Gemini settings");
    await tui.type(label.replaceAll(" ", ""));
  };

  await tui.type("/gemini-config");
  await tui.see(/→ +Status/);
  await tui.press("Up");
  await tui.see(/→ +agy Pi tools/, 5000);
  await tui.press("Down");
  await tui.see(/→ +Status/, 5000);
  await tui.press("Escape");
  await expect.poll(() => tui.screen()).not.toContain("Gemini settings");

  await choose("Chat may run");
  await tui.see(/Chat may run +ask/);
  await tui.press("Escape");
  await expect.poll(() => tui.screen()).not.toContain("Gemini settings");
  await choose("Routes");
  await tui.see("routes (now automatic)");
  await tui.type("acp, api");
  await tui.see(/Routes +acp, api/);
  await tui.press("Escape");
  await expect.poll(() => tui.screen()).not.toContain("Gemini settings");
  expect(JSON.parse(box.read(box.settingsFile))).toMatchObject(
    chatSettings({ permissionPolicy: { terminal: "ask" } }, { routes: ["acp", "api"] }),
  );

  await choose("Sign in: agy");
  await tui.see("Antigravity (agy): ready");
  expect(fake.starts()).toContainEqual(["acp", "--login"]);
  await expect.poll(() => tui.screen()).not.toContain("is signed out");
});

test.each([
  ["regular", 40],
  ["fullscreen", 160],
])(
  "in %s mode at %i columns a command is approved, named while it runs, and shown as a card that survives a resume",
  SLOW,
  async (tuiMode, columns) => {
    const settings = chatSettings({ tools: "native", permissionPolicy: { terminal: "ask" } });
    const command = "sleep 2; seq 101 120; printf '\\033]0;title\\007'";
    const script = ({ results }) => (results.length ? say("Counted.") : call("run_shell_command", { command }));
    const box = await sandbox({
      settings,
      script,
      piSettings: { tuiMode },
      env: { PI_GEMINI_ACP_TOOL_TIMEOUT_MS: "1000" },
    });
    let tui = await startTui(box, { columns, rows: 70 });
    await tui.type("count");
    await tui.see(/run a command:.*sleep 2.*Allow once/s);
    await tui.press("Enter");
    await tui.see(/─ . \$ sleep 2/);
    // With someone watching, a deadline is a notice.
    await tui.see(/Esc\s+stops\s+it/);
    expect(await tui.see("Counted.")).toMatch(/15 earlier lines.*116.*120.*Took \d s/s);
    await tui.close();
    await expect.poll(() => box.processes()).toEqual([]);

    tui = await startTui(box, { columns, rows: 70, args: ["-c"] });
    expect(await tui.see("15 earlier lines")).not.toMatch(/^ *105$/m);
    await tui.press("C-o");
    await tui.see(/^ *105 *$/m);
  },
);

test.each([
  ["regular", 40, 24],
  ["fullscreen", 80, 30],
])(
  "in %s mode at %i by %i a tall approval comes in pages, with its choices in sight",
  async (tuiMode, columns, rows) => {
    const command = Array.from({ length: 20 }, (_, index) => `echo step-${index} >> log`).join("\n");
    const box = await sandbox({
      settings: chatSettings({ permissionPolicy: { terminal: "ask" } }),
      script: ({ results }) => (results.length ? say("Finished.") : call("bash", { command })),
      piSettings: { tuiMode },
    });
    const tui = await startTui(box, { columns, rows });
    await tui.type("go");
    const pages = Number(/page 1 of (\d+)/.exec(await tui.see("page 1 of"))[1]);
    let shown = "";
    for (let page = 1; page <= pages; page++) {
      const screen = await tui.see(new RegExp(`page ${page} of.*Allow once.*Deny`, "s"));
      shown += screen.slice(screen.lastIndexOf("──\n", screen.indexOf("(page")));
      await tui.press("Enter");
    }
    expect(shown.match(/echo .* log/g).join("\n")).toBe(command);
    await tui.see("page 1 of");
    expect(existsSync(join(box.project, "log"))).toBe(false);
    await tui.press("Down", "Enter");
    await tui.see("Finished.");
    expect(box.read("log")).toContain("step-19");
  },
);

test("an approval that opens over a half-typed message is denied by the Enter that was meant for the message", async () => {
  const typed = Promise.withResolvers<void>();
  const box = await sandbox({
    settings: chatSettings({ permissionPolicy: { terminal: "ask" } }),
    script: ({ results }) =>
      results.length ? say("Finished.") : typed.promise.then(() => call("bash", { command: "touch ran" })),
  });
  const tui = await startTui(box);
  await tui.type("go");
  await tui.press("also");
  await tui.see("also");
  typed.resolve();
  await tui.see("Allow once");
  await tui.press("Enter");
  await tui.see("Finished.");
  expect(existsSync(join(box.project, "ran"))).toBe(false);
});

test("retries that the CLI logs only on stderr show on the working line, and are not progress (synthetic)", async () => {
  const box = await sandbox({ settings: NATIVE, env: { PI_GEMINI_ACP_PROMPT_IDLE_TIMEOUT_MS: "3000" } });
  const retries = Array.from({ length: 200 }, (_, index) => ({
    stderr: `Attempt ${index} failed with status 429. Retrying with backoff...`,
    sleep: 300,
  }));
  installFake(box, { flavour: "gemini", turns: [{ when: "", once: true, steps: retries }] });
  const tui = await startTui(box);
  await tui.type("hello");
  await tui.see("Rate limited, retrying");
  await tui.see(/Fake answer.*made no progress for 3 s/s);
});

test("a slow start is named on the working line (synthetic)", async () => {
  const box = await sandbox();
  installFake(box, { flavour: "gemini", start: { delayMs: 600_000 } });
  const tui = await startTui(box);
  await tui.type("hello");
  await tui.see("Starting Gemini CLI");
  await tui.press("Escape");
  await expect.poll(() => tui.screen()).not.toContain("Starting Gemini CLI");
});
