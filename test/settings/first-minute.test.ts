// What a new user meets first, in Pi's real terminal UI at 80 columns.
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openPi, sandbox } from "../support/fixtures.ts";
import { startTui } from "../support/tui.ts";

const SIZE = { columns: 80, rows: 60 };

/** Neither a key nor Gemini CLI. */
async function freshMachine() {
  const box = await sandbox({ geminiSettings: { security: {} }, env: { GEMINI_API_KEY: undefined } });
  mkdirSync(join(box.root, "bin"));
  symlinkSync(process.execPath, join(box.root, "bin/node"));
  box.env.PATH = `${box.root}/bin:/usr/bin:/bin`;
  return box;
}

test("with no key the prompt, /login, the footer and status each say what is true, and change with a login", async () => {
  const box = await freshMachine();
  const tui = await startTui(box, SIZE);
  await tui.see("Gemini is not set up");
  await tui.type("hello");
  expect(await tui.see(/There is no API key.*\/gemini-config\s+setup\./s)).not.toMatch(/npm install|was not found/);
  await tui.type("/gemini-config status");
  await tui.see("Gemini API: not set up");

  await tui.type("/login");
  await tui.see("API key");
  await tui.press("Down", "Enter");
  await tui.press(..."GeminiCLI");
  await tui.see("Gemini CLI • not configured");
  await tui.press("Enter");
  await tui.see("Enter API key");
  await tui.type("a-new-key");
  await tui.see("Saved API key");
  await expect.poll(() => tui.screen()).not.toMatch(/Gemini is not set up|not signed in/);

  await tui.type("/gemini-config status");
  expect(await tui.see("Gemini API: ready")).not.toContain("Gemini CLI: ready");
});

test("setup takes a fresh machine from no key to a chat", async () => {
  const tui = await startTui(await freshMachine(), SIZE);
  await tui.type("/gemini-config setup");
  await tui.see("How do you want to sign in?");
  await tui.press("Enter");
  await tui.see("Paste your Gemini API key");
  await tui.type("a-new-key");
  await tui.see("Type a message to start.");
  await tui.type("/model");
  await tui.see(/gemini-\S+ \[gemini-acp\]/);
});

test("the settings are grouped, with units; answers stay on screen; and a risky question starts on No", async () => {
  const box = await sandbox({ settings: { spendLimits: { daily: 5 } } });
  const tui = await startTui(box, SIZE);
  await tui.type("/gemini-config");
  await tui.see(/Who pays\s+→ +Status.*Daily limit +\$5 a day.*Monthly limit +no limit\s+Permissions/s);
  await tui.press(..."cooldown");
  await tui.see(/Account cooldown +\d+ seconds/);
  await tui.press("Escape");
  await expect.poll(() => tui.screen()).not.toContain("Gemini settings");

  await tui.type("/gemini-config spend");
  await tui.see("Today: nothing");
  await tui.type("/gemini-config results delete all");
  await tui.see(/→ No\s+Yes/);
  await tui.press("Enter");
  expect(await tui.see("Nothing was deleted.")).toContain("Today: nothing");
});

test("a session's status that is wider than the screen is shown whole", async () => {
  const accounts = { entries: [{ name: "the-whole-team", env: { GEMINI_API_KEY: "scripted-key" } }] };
  const box = await sandbox({ settings: { providers: { accounts }, spendLimits: { daily: 5 } } });
  const permissions = "terminal=ask,filesystemWrite=ask,webFetch=off";
  const args = ["--gemini-permissions", permissions, "--gemini-tools", "direct", "--gemini-worktree"];
  const tui = await startTui(box, { ...SIZE, args });
  expect(await tui.see("no fetches")).toMatch(/today, @the-whole-team,\s+direct/);
});

test("Enter at the question about a foreign endpoint sends no key", async () => {
  const box = await sandbox({
    settings: { providers: { "gemini-acp": { apiKey: "saved-key" } } },
    env: { GEMINI_API_KEY: undefined },
  });
  Object.assign(box.env, {
    GOOGLE_GEMINI_BASE_URL: "http://relay.example",
    HTTP_PROXY: box.api.url,
    NO_PROXY: "127.0.0.1",
  });
  const tui = await startTui(box, SIZE);
  await tui.type("hello");
  await tui.see(/Send your key to this endpoint\?.*→ No/s);
  await tui.press("Enter");
  await tui.see(/Nothing\s+was\s+sent/);
  expect(box.api.requests).toEqual([]);
});

test("a spending limit is told once, however many accounts there are", async () => {
  const entries = ["one", "two", "three"].map((name) => ({ name, env: { GEMINI_API_KEY: `key-${name}` } }));
  const { pi } = await openPi({ settings: { spendLimits: { daily: 0 }, providers: { accounts: { entries } } } });
  const { errorMessage } = await pi.ask("hello");
  expect(JSON.stringify([errorMessage, pi.notices()]).match(/has reached the limit/g)).toHaveLength(1);
});

test("/agy says when agy is not installed, and part of a setting's name lists only the settings that have it", async () => {
  const { pi } = await openPi();
  expect(await pi.command("/agy")).toMatch(/^agy was not found/);
  expect(await pi.command("/gemini-config config get spendLimits")).toContain(
    '"spendLimits". The keys are: spendLimits.daily, spendLimits.monthly.',
  );
});
