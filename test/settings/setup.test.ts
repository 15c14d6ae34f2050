// A new user's ways in, and `/gemini-config check`, in real Pi.
import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { passesChecks } from "../support/check-model.ts";
import { SLOW, sandbox } from "../support/fixtures.ts";
import { dailyQuota, refuse, say } from "../support/gemini-api.ts";
import { type Pi, startPi } from "../support/pi.ts";
import { PACKAGE, type Sandbox, write } from "../support/sandbox.ts";
import { startTui } from "../support/tui.ts";

const NOTHING_SET_UP = {
  geminiSettings: { security: {} },
  env: { GEMINI_API_KEY: undefined, METADATA_SERVER_DETECTION: "none" },
};

/** Answers Pi's next dialogs in order: an option by its start, a text, or yes and no. Returns the titles, as they come. */
function answer(pi: Pi, ...answers: (string | boolean)[]): string[] {
  const titles: string[] = [];
  pi.onDialog = ({ title, message = "", options }) => {
    const next = answers.shift();
    titles.push(`${title}\n${message}`);
    if (typeof next !== "string") return next === undefined ? { cancelled: true } : { confirmed: next };
    return { value: options?.find((option) => option.startsWith(next)) ?? next };
  };
  return titles;
}

const cliHomes = (box: Sandbox) => readdirSync(join(box.home, ".pi/gemini-acp/accounts"));

test("a pasted key is saved only once it works, and a second one takes over from it", async () => {
  const box = await sandbox({ ...NOTHING_SET_UP, rules: { keys: ["first-key", "second-key"] } });
  const pi = startPi(box, { model: "antigravity/gemini-3.8-flash" });
  let titles = answer(pi, "Paste", "two words", "wrong-key");
  expect(await pi.command("/gemini-config setup")).toBe("Nothing was saved.");
  expect(titles.slice(2)).toEqual([expect.stringContaining("one word"), expect.stringContaining("API key not valid")]);
  expect([existsSync(box.settingsFile), cliHomes(box)]).toEqual([false, []]);

  answer(pi, "Paste", "wrong-key", "Start again", 'export GEMINI_API_KEY="first-key"');
  expect(await pi.command("/gemini-config setup")).toContain('Gemini answered: "Scripted answer."');
  expect(JSON.parse(box.read(box.settingsFile)).providers).toEqual({ "gemini-acp": { apiKey: "first-key" } });
  expect(statSync(box.settingsFile).mode & 0o777).toBe(0o600);
  for (const key of ["second-key", "first-key"]) {
    answer(pi, "Paste", key);
    expect(await pi.command("/gemini-config setup")).toContain("It replaces the API key");
  }
  expect(await pi.ask("hello")).toMatchObject({ provider: "gemini-acp", text: "Scripted answer." });

  titles = answer(pi, "Paste", "second-key", "default", "work");
  expect(await pi.command("/gemini-config accounts add")).toContain("in this order: default, work.");
  expect(titles.at(-1)).toContain("default is taken");
  box.api.script = ({ key }) => (key === "first-key" ? dailyQuota() : say(`From ${key.slice(0, 6)}.`));
  expect((await pi.ask("hello")).text).toBe("From second.");

  answer(pi, "work", "Try it first");
  expect(await pi.command("/gemini-config accounts")).toMatch(/work: API key\n {2}default: API key$/);
  answer(pi, "work", "Remove", true);
  await pi.command("/gemini-config accounts");
  expect([box.read(box.settingsFile).includes("second-key"), cliHomes(box)]).toEqual([false, []]);
  expect(pi.notices().join()).not.toMatch(/(first|second|wrong)-key/);
});

test("a pasted key is tried on the relay that it will be used with", async () => {
  // The proxy is the stand-in, which refuses to connect, in case the key goes to Google.
  const box = await sandbox({ ...NOTHING_SET_UP, env: { ...NOTHING_SET_UP.env, GOOGLE_GEMINI_BASE_URL: undefined } });
  write(join(box.home, ".gemini/.env"), `GOOGLE_GEMINI_BASE_URL=${box.api.url}`);
  const pi = startPi(box, { env: { HTTPS_PROXY: box.api.url, NO_PROXY: "127.0.0.1" } });
  answer(pi, "Paste", "relay-key");
  expect(await pi.command("/gemini-config setup")).toContain("It works.");
  expect(box.api.requests.map(({ key }) => key)).toEqual(["relay-key"]);
});

test(
  "a key pasted by someone whose CLI is set to a Google sign-in is used, and their CLI is left alone",
  SLOW,
  async () => {
    const box = await sandbox({ signIn: "code-assist", account: "turned-away", env: NOTHING_SET_UP.env });
    const before = box.read("../home/.gemini/settings.json");
    const pi = startPi(box, { env: { GOOGLE_GEMINI_BASE_URL: box.api.url, PI_GEMINI_ACP_NO_PREWARM: "1" } });
    answer(pi, "Paste", "my-key");
    expect(await pi.command("/gemini-config setup")).toContain("It replaces the Google sign-in");
    expect((await pi.ask("hello")).text).toBe("Scripted answer.");
    expect(box.api.requests.map(({ key }) => key)).toEqual(["my-key", "my-key"]);
    expect(box.read("../home/.gemini/settings.json")).toBe(before);
  },
);

test(
  "with nothing set up the ways in are offered, and Ctrl+C at the CLI's code prompt returns to Pi",
  SLOW,
  async () => {
    const box = await sandbox({ ...NOTHING_SET_UP, piSettings: { tuiMode: "regular" } });
    const offline = { NO_BROWSER: "true", HTTPS_PROXY: box.api.url, NO_PROXY: "127.0.0.1" };
    const tui = await startTui(box, { env: offline });
    await tui.see("Gemini is not set up");
    await tui.type("/gemini-config");
    await tui.see(/API key.*Code Assist.*Cloud project.*Antigravity.*Open the settings/s);
    await tui.press("Down", "Enter");
    await tui.see("holds the licence");
    await tui.press("Enter");
    await tui.see("takes over the terminal");
    await tui.press("Enter");
    expect(await tui.see(/1\. Sign in with Google|Trust folder/)).not.toContain("Trust folder");
    await tui.press("Enter");
    await tui.see("Enter the authorization code");
    // The first only closes the CLI's prompt. The second is a signal, which Pi gets too.
    await tui.press("C-c");
    await expect.poll(() => tui.isInLineMode()).toBe(true);
    await tui.press("C-c");
    await tui.see("That did not work");
    await tui.press("Escape");
    await tui.see("Nothing was saved. But Gemini CLI is now set");
    expect(existsSync(join(box.home, ".gemini/trustedFolders.json"))).toBe(false);

    await tui.type("/gemini-config setup");
    await tui.see("How do you want to sign in?");
    await tui.press("Enter");
    await tui.see("Paste your Gemini API key");
    await tui.press("k", "e", "y", "-", "7");
    expect(await tui.see("> •••••")).not.toContain("key-7");
    await tui.press("Enter");
    await tui.see("It works.");
  },
);

const runLive = (box: Sandbox, env = {}) =>
  execa(process.execPath, [join(PACKAGE, "scripts/live.ts")], {
    cwd: box.project,
    env: { ...box.env, ...env },
    extendEnv: false,
    reject: false,
    all: true,
  });
const reportOf = (box: Sandbox) => box.read("../home/.pi/gemini-acp/check-report.md");

test(
  "npm run test:live skips without a credential, and with one passes in each mode and on each route",
  SLOW,
  async () => {
    const box = await sandbox({ ...NOTHING_SET_UP, script: passesChecks });
    expect(await runLive(box)).toMatchObject({ exitCode: 0, all: expect.stringMatching(/^Skipped/) });
    expect(box.api.requests).toEqual([]);

    const { exitCode, all } = await runLive(box, { GEMINI_API_KEY: "live-key" });
    expect(exitCode, all).toBe(0);
    const passed = [...reportOf(box).matchAll(/^\| (.+?) \| (.+?) \|.*passed/gm)].map(
      ([, name, way]) => `${way}: ${name}`,
    );
    expect(passed).toEqual(
      expect.arrayContaining([
        ...["direct mode", "Gemini CLI in pi mode", "Gemini CLI in native mode"].map((way) => `${way}: chat`),
        ...["api", "acp", "cli"].flatMap((way) => [`${way}: answer`, `${way}: search`]),
        ...["api", "acp"].flatMap((way) => [`${way}: image`, `${way}: PDF`, `${way}: audio`, `${way}: planted bugs`]),
        ...["recent search", "JSON", "address", "YouTube", "upload"].map((name) => `api: ${name}`),
      ]),
    );
    expect(box.api.files.uploads).toHaveLength(1);
    expect(readdirSync(box.project)).toEqual([]);
  },
);

test("check asks first, fails on a wrong answer or a refusal, and its report holds nothing private", async () => {
  const box = await sandbox({
    settings: { providers: { accounts: { entries: [{ name: "ann@corp.example" }] } } },
    env: { PATH: "/usr/bin:/bin" },
  });
  box.api.script = ({ kind }) =>
    kind === "search" ? refuse(403, `Project secret-project at ${box.home} refuses scripted-key.`) : undefined;
  const pi = startPi(box);
  const titles = answer(pi, false);
  expect(await pi.command("/gemini-config check")).toBe("Nothing was sent.");
  expect(titles[0]).toMatch(/\d+ small checks on your API key: about \$0\.\d\d/);
  expect(box.api.requests).toEqual([]);

  const { exitCode, all } = await runLive(box);
  expect(exitCode).toBe(1);
  expect(all).toMatch(/✗\schat.*the answer was wrong.*✗\ssearch.*secret-project/s);
  expect(reportOf(box)).toMatch(/\| search \| api \|.*failed.*HTTP 403/);
  for (const secret of ["secret-project", "scripted-key", "ann@", box.root, "plum", "127.0.0.1"]) {
    expect(reportOf(box)).not.toContain(secret);
  }
});
