import { execFileSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { obey, order } from "../support/chat.ts";
import { installFake } from "../support/fake-agent.ts";
import { openPi, sandbox } from "../support/fixtures.ts";
import { runPi, startPi } from "../support/pi.ts";
import { write } from "../support/sandbox.ts";

const model = "google/gemini-3.8-flash";

test("every kind of setting can be changed by command, and a wrong one is explained", async () => {
  const { pi, box } = await openPi({ model, env: { PI_GEMINI_ACP_RECALL: "1" } });
  const expectations: [string, string | RegExp][] = [
    ["/gemini-model pro", "now use gemini-3.1-pro-preview"],
    ["/gemini-model gpt", "is not a Gemini model"],
    ['/gemini-config command "C:\\Program Files\\gemini.cmd" --acp', "C:\\Program Files\\gemini.cmd --acp (not found)"],
    ["/gemini-config command gemini --api-key x", "must not hold a key"],
    ["/gemini-config set args --api-key x", "must not hold a key"],
    ["/gemini-config set model gemini-3.8-flsh", "check the spelling"],
    ["/gemini-config set model flash", /model is flash\.$/],
    ["/gemini-config set allowRanges 198.18.0.0/15,localhost", 'cannot hold "localhost"'],
    ["/gemini-config set allowRanges 198.18.0.0/15,::1", "is 198.18.0.0/15, ::1."],
    ["/gemini-config set routes API,cli", "routes is api, cli."],
    ["/gemini-config set signIn oauth", "must be one of auto, api-key, cloud, business, google"],
    ['/gemini-config set accounts.entries [{"name":"work","env":{"GEMINI_API_KEY":"SECRET"}}]', "entries is work."],
    ["/gemini-config set enabled off", /Several settings end in "enabled"/],
    ["/gemini-config unset routes", "routes is automatic."],
    ["/gemini-config chat maxHistoryChars 5000", "is 5000."],
    ["/gemini-config chat", /tools: auto.*maxHistoryChars: 5000/s],
    ["/gemini-config permissions terminal on", "The tools have only filesystemRead"],
    ["/gemini-config permissions filesystemRead ask", /Chat: .*terminal on.*\nTools: filesystemRead ask\n/],
    ["/gemini-config config set spendLimits.daily 5", "spendLimits.daily is 5."],
    ["/gemini-config config get daily", /^5$/],
    ["/gemini-config permissions chat webFetch maybe", "on|off|ask"],
    ["/gemini-config search disable", "searchEnabled is off."],
    ["/gemini-config recall disable", "PI_GEMINI_ACP_RECALL, which overrides"],
    ["/gemini-config cache clear --tool gemini_search", /\d|[Nn]o/],
    ["/gemini-config login", "Gemini CLI was not found"],
    ["/gemini-config Command Status", "gemini.cmd --acp (not found)"],
    ["/gemini-config set deniedPaths a b", "commas between the items"],
    ['/gemini-config set deniedPaths "my keys", b,"c"', /is my keys, b, c\.$/],
    ["/gemini-config set deniedPaths b, c, !~/.ssh", /No longer denied: my keys, ~\/\.ssh\.$/],
    ["/gemini-config set apiKey = abc", "Nothing was saved"],
    ["/gemini-config set args --acp --debug", "is --acp --debug."],
    ["/gemini-config set routes []", "routes is automatic."],
    ["/gemini-config trust OFF", "no longer tells Gemini CLI to trust"],
    ["/gemini-config trust status", "Use /gemini-config trust"],
    ["/gemini-config permissions chat terminal off webFetch off", '"webFetch" is one word too many'],
    ["/gemini-config chat maxHistoryChars 100 000", '"000" is one word too many'],
    ["/gemini-config chat reset tools", '"tools" is one word too many'],
    ["/gemini-config chat STATUS", "maxHistoryChars: 5000"],
    ["/gemini-config cache CLEAR", "Cleared 0 cached results"],
    ["/gemini-worktree merge --dry-run", '"--dry-run" is one word too many'],
    ["/gemini-model gemini-acp/gemini-3.8-flash", "now use gemini-3.8-flash."],
    ["/gemini-config frobnicate", /has no "frobnicate".*status/s],
  ];
  for (const [line, said] of expectations) expect(await pi.command(line), line).toMatch(said);

  pi.onDialog = ({ options }) => ({ value: options.find((id) => id.includes("lite")) });
  expect(await pi.command("/gemini-model")).toContain("now use gemini-3.5-flash-lite");
  expect(JSON.parse(readFileSync(box.settingsFile, "utf8"))).toMatchObject({
    version: 1,
    providers: { "gemini-acp": { model: "gemini-3.5-flash-lite" } },
  });
  expect(box.api.requests).toEqual([]);
});

test("outside the TUI, a login is not left to a command that would sign in another account", async () => {
  const entries = [{ name: "main" }, { name: "work", env: { GEMINI_CLI_HOME: "~/work" } }];
  const { pi } = await openPi({ model, settings: { providers: { accounts: { entries } } } });
  expect(await pi.command("/gemini-config login GEMINI main")).toContain("Run this in one: gemini");
  expect(await pi.command("/gemini-config login gemini work")).toContain("Run this again in one");
});

test("with a broken file Pi starts, says where it is broken, and commands answer in print mode", async () => {
  const box = await sandbox();
  write(box.settingsFile, '{ "isolation": }');
  const chat = await runPi(box, "hello");
  expect(chat).toMatchObject({
    exitCode: 1,
    stdout: "",
    stderr: expect.stringContaining("settings.json, line 1, column 16"),
  });
  expect(box.api.requests).toEqual([]);
  expect(await runPi(box, "/gemini-model pro", { model })).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("Nothing was saved"),
  });
  expect((await runPi(box, "/gemini-config chat", { model })).stderr).toContain("tools: auto");
  expect(readFileSync(box.settingsFile, "utf8")).toBe('{ "isolation": }');
});

test("the doctor tells missing, too old, hung, silent and signed out apart, and calls no model (synthetic)", async () => {
  const box = await sandbox({ env: { PI_GEMINI_ACP_STARTUP_TIMEOUT_MS: "4000", GEMINI_API_KEY: undefined } });
  installFake(box, { flavour: "gemini" });
  const agy = installFake(box, { flavour: "agy" });
  const pi = startPi(box, { model });
  const statusWith = async (config) => {
    agy.configure({ version: "1.5.19", start: {}, ...config });
    return /Antigravity \(agy\): .*?(?=\n\n)/s.exec(await pi.command("/gemini-config status"))[0];
  };
  expect(await statusWith({ version: "1.5.9" })).toMatch(/too old.*1\.5\.13 or later.*agy update/s);
  expect(await statusWith({ start: { hang: true } })).toMatch(/installed, but slow or hung.*Found: /s);
  expect(await statusWith({ start: { exit: 0 } })).toMatch(/ends without answering.*exit code 0/s);
  expect(await statusWith({ login: "none" })).toMatch(/signed out.*\/gemini-config login agy/s);
  expect(await statusWith({ login: "personal" })).toMatch(
    /ready.*version 1\.5\.19.*personal Google sign-in.*thin chat only/s,
  );
  rmSync(agy.command);
  expect(await statusWith({})).toMatch(/not installed.*AGY_BINARY/s);
  expect([...agy.received("session/prompt"), ...agy.received("authenticate")]).toEqual([]);
  await expect.poll(() => agy.running()).toEqual([]);
});

test("a Google login that Gemini CLI no longer serves is named everywhere, and tried once (synthetic)", async () => {
  const box = await sandbox({
    geminiSettings: { security: { auth: { selectedType: "oauth-personal" } } },
    env: { PI_GEMINI_ACP_NO_PREWARM: "1" },
    script: obey,
  });
  // Opening this would block for ever.
  execFileSync("mkfifo", [join(box.home, ".gemini/oauth_creds.json")]);
  const errors = { "session/new": { code: -32000, message: "IneligibleTierError: UNSUPPORTED_CLIENT" } };
  const fake = installFake(box, { flavour: "gemini", errors });
  const pi = startPi(box);
  const mark = () => pi.events.findLast(({ statusKey }) => statusKey === "pi-gemini")?.statusText;

  expect((await pi.ask("hello")).errorMessage).toContain("no longer serves");
  const status = await pi.command("/gemini-config status");
  expect(status).toMatch(/^Gemini CLI: signed in, but Google turns the account away.*Which route suits you/s);
  expect(status.split("\n\n")[0]).not.toMatch(/licence\n|\/gemini-config login/);
  expect(mark()).toContain("does not serve this account");

  expect((await runPi(box, order("gemini_search", { query: "tides" }), { model })).stdout).toContain(
    "no longer serves",
  );
  expect(fake.starts().map((args) => args.includes("--acp"))).toEqual([true, true, true]);

  fake.configure({ errors: {} });
  expect(await pi.command("/gemini-config status")).toMatch(/^Gemini CLI: ready.*Code Assist licence/s);
  expect(mark()).toBeUndefined();
  expect([...fake.received("session/prompt"), ...fake.received("authenticate")]).toEqual([]);

  const starts = fake.starts().length;
  fake.configure({ errors: { "session/new": { code: 403, message: "Disabled for violation of Terms of Service." } } });
  for (const _ of [1, 2]) expect(await pi.command("/gemini-config status")).toMatch(/^Gemini CLI: disabled by Google/);
  expect(fake.starts()).toHaveLength(starts + 1);
  // Only the chat's own process is left.
  await expect.poll(() => fake.running()).toHaveLength(1);
});
