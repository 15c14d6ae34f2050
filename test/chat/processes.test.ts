// Starting and ending the CLI. The real one where it can show the case; otherwise the fake, with synthetic faults.
import { existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { isDelta, NATIVE, obey, order, WITH_NEIGHBOUR } from "../support/chat.ts";
import { AGY_MODEL, AGY_ON_KEY, installFake } from "../support/fake-agent.ts";
import { openOnCli, openOnFake, SLOW, sandbox } from "../support/fixtures.ts";
import { unfinished } from "../support/gemini-api.ts";
import { MODEL, runPi, startPi } from "../support/pi.ts";
import { PACKAGE, QUIET_GEMINI, write } from "../support/sandbox.ts";

const gone = (box) => expect.poll(() => box.processes()).toEqual([]);

test("loading, listing models and using another model start nothing; selecting ours prewarms", async () => {
  const box = await sandbox();
  const fakes = [installFake(box, { flavour: "gemini" }), installFake(box, { flavour: "agy" })];
  const pi = startPi(box, { model: "google/gemini-3.8-flash" });
  const { models } = await pi.request("get_available_models");
  expect(models.map(({ provider, id }) => `${provider}/${id}`)).toEqual(
    expect.arrayContaining([MODEL, "antigravity/gemini-4-neon"]),
  );
  await pi.ask("hello");
  expect(fakes.flatMap((fake) => fake.log())).toEqual([]);
  expect(box.processes()).toEqual([]);

  await pi.request("set_model", { provider: "gemini-acp", modelId: "gemini-3.8-flash" });
  await expect
    .poll(() => fakes[0].received("initialize"))
    .toMatchObject([{ clientInfo: { name: manifest.name, version: manifest.version } }]);
});

test.each([
  ["SIGKILL", {}],
  ["SIGKILL", NATIVE],
  ["SIGHUP", {}],
  ["SIGINT", NATIVE],
])("nothing outlives a Pi ended by %s in mid-turn (%j)", SLOW, async (signal, settings) => {
  const script = (request) => (settings === NATIVE ? obey(request) : unfinished("hang", "Working"));
  const { pi, box } = await openOnCli({ settings, script, ownProcess: true });
  await pi.request("prompt", { message: order("run_shell_command", { command: "sleep 600" }) });
  if (settings === NATIVE) await expect.poll(() => box.processes(/^sleep 600/)).toHaveLength(1);
  else await pi.next(isDelta);
  process.kill(pi.pid, signal);
  await gone(box);
  expect(readdirSync(join(box.home, ".pi/gemini-acp/run"))).toEqual([]);
});

describe.each([
  ["gemini", {}],
  ["agy", AGY_ON_KEY],
] as const)("with a fake %s", (flavour, settings) => {
  test("a grandchild that ignores SIGTERM goes on reload, idle expiry, its parent's death and quit", async () => {
    const env = { PI_GEMINI_ACP_IDLE_TTL_MS: "2000", PI_GEMINI_ACP_NO_PREWARM: "1" };
    const { pi, box, fake } = await openOnFake(
      { flavour, start: { grandchild: true } },
      { settings, env, extensions: WITH_NEIGHBOUR },
    );
    await pi.request("get_state");
    expect(fake.log()).toEqual([]);
    for (const end of [
      () => pi.command("/again"),
      () => {},
      () => process.kill(fake.running()[0].pid, "SIGKILL"),
      () => pi.quit(),
    ]) {
      expect((await pi.ask("hello")).text).toBe("Fake answer.");
      expect(box.processes(/stubborn/)).toHaveLength(1);
      await end();
      await expect.poll(() => box.processes(/stubborn|fake-agent|guardian/)).toEqual([]);
    }
  });

  test("a slow start can be escaped, and is not wasted", async () => {
    const { pi, fake } = await openOnFake({ flavour, start: { delayMs: 2000 } }, { settings });
    pi.next(({ type }) => type === "turn_start").then(() => pi.request("abort"));
    expect((await pi.ask("one")).stopReason).toBe("aborted");
    expect(fake.received("initialize")).toEqual([]);
    expect((await pi.ask("two")).text).toBe("Fake answer.");
    await pi.ask("three");
    expect(fake.starts()).toHaveLength(1);
  });

  test("a handshake that never finishes is named, and leaves no process", async () => {
    const env = { PI_GEMINI_ACP_STARTUP_TIMEOUT_MS: "2000" };
    const { pi, fake } = await openOnFake(
      { flavour, start: { delayMs: 600_000, stderr: "waiting for the keychain" } },
      { settings, env },
    );
    for (let attempt = 0; attempt < 3; attempt++) {
      const { errorMessage } = await pi.ask("hello");
      expect(errorMessage).toContain(
        `(${fake.command}) did not answer initialize in 2 s; it last said "waiting for the keychain"`,
      );
    }
    await expect.poll(() => fake.running()).toEqual([]);
  });

  test("log lines, CRLF, Unicode line separators and a character split across chunks leave the answer intact", async () => {
    const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text: "naïve\u2028日本\u2029" } };
    const frame = JSON.stringify({ jsonrpc: "2.0", method: "session/update", params: { sessionId: "one", update } });
    const bytes = Buffer.from(`Loaded cached credentials.\r\n{"level":"info"}\n[1]\nHook done. ${frame}\r\n`);
    const cut = bytes.indexOf("日") + 1;
    const rawHex = [bytes.subarray(0, cut).toString("hex"), bytes.subarray(cut).toString("hex")];
    const { pi } = await openOnFake(
      { flavour, sessionId: "one", turns: [{ when: "", steps: [{ sleep: 300, rawHex }] }] },
      { settings },
    );
    expect(await pi.ask("hello")).toMatchObject({ stopReason: "stop", text: "naïve\u2028日本\u2029" });
    expect((await pi.quit()).stderr).toBe("");
  });

  test("a program that keeps dying fails the turn, keeps its text and makes pi -p exit 1", async () => {
    const { pi, box, fake } = await openOnFake(
      { flavour, turns: [{ when: "die$", steps: [{ say: "Partial" }, { die: true }] }] },
      { settings },
    );
    expect(await pi.ask("die")).toMatchObject({
      stopReason: "error",
      text: "Partial",
      errorMessage: expect.stringContaining("signal SIGKILL"),
    });
    expect(fake.starts()).toHaveLength(3);
    expect((await pi.ask("live")).text).toBe("Fake answer.");
    const { model } = await pi.request("get_state");
    await pi.quit();
    expect((await runPi(box, "die", { model: `${model.provider}/${model.id}` })).exitCode).toBe(1);
  });

  test("a stall makes pi -p exit 1", async () => {
    const box = await sandbox({ settings, env: { PI_GEMINI_ACP_PROMPT_IDLE_TIMEOUT_MS: "500" } });
    installFake(box, { flavour, turns: [{ when: "", steps: [{ hold: "until-stopped" }] }] });
    expect(await runPi(box, "hello", { model: flavour === "agy" ? AGY_MODEL : MODEL })).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining("made no progress"),
    });
  });

  test("a program that ignores Esc is killed", async () => {
    const { pi, fake } = await openOnFake(
      { flavour, turns: [{ when: "hang$", steps: [{ say: "Busy" }, { hold: "for-ever" }] }] },
      { settings },
    );
    pi.next(isDelta).then(() => pi.request("abort"));
    expect((await pi.ask("hang")).stopReason).toBe("aborted");
    expect((await pi.ask("next")).text).toBe("Fake answer.");
    expect(fake.received("session/cancel")).toHaveLength(1);
    expect(fake.running()).toHaveLength(1);
    expect(fake.starts()).toHaveLength(2);
  });
});

test("a CLI that dies during a 1 MB write costs no turn", async () => {
  const { pi, fake } = await openOnFake({ flavour: "gemini" });
  await pi.ask("hello");
  const [{ pid }] = fake.running();
  process.kill(pid, "SIGSTOP");
  setTimeout(() => process.kill(pid, "SIGKILL"), 1000);
  expect((await pi.ask("x".repeat(1_000_000))).text).toBe("Fake answer.");
});

test("a lock that a CLI left on its list of projects is removed, at a start and after a crash (synthetic)", async () => {
  const { pi, box, fake } = await openOnFake({ flavour: "gemini" }, { env: { PI_GEMINI_ACP_NO_PREWARM: "1" } });
  const lock = join(box.home, ".gemini/projects.json.lock");
  for (const event of [() => pi.ask("hello"), () => process.kill(fake.running()[0].pid, "SIGKILL")]) {
    mkdirSync(lock);
    await event();
    await expect.poll(() => existsSync(lock)).toBe(false);
  }
});

test("a command in a folder with spaces and & gets every argument unchanged, and no prompt among them", async () => {
  const args = ["--acp", "a b", "$(touch x)", "%PATH%", '"&^'];
  const box = await sandbox({ settings: { providers: { "gemini-acp": { args } } } });
  const fake = installFake(box, { flavour: "gemini", models: ["gemini-9-future"] }, join(box.root, "R & D tools"));
  await runPi(box, "THE-PROMPT");
  await runPi(box, "THE-PROMPT", { env: { PI_GEMINI_ACP_ARGS: "--acp  --one two" } });
  expect(fake.starts()[0].slice(0, 4)).toEqual(args.slice(1));
  expect(fake.starts()[1].slice(0, 2)).toEqual(["--one", "two"]);
  expect(fake.starts().join()).not.toContain("THE-PROMPT");

  // The model that it advertised is cached, and selectable with its price marked unknown.
  const { models } = await startPi(box, { model: "google/gemini-3.8-flash" }).request("get_available_models");
  expect(models.find(({ id }) => id === "gemini-9-future")).toMatchObject({
    provider: "gemini-acp",
    label: "price unknown",
  });
  expect(fake.starts()).toHaveLength(2);
});

test.each([
  [
    "an account that Google turns away",
    { errors: { "session/new": { code: -32000, message: "IneligibleTierError: UNSUPPORTED_CLIENT" } } },
    /no longer serves free.*API key.*Antigravity/,
  ],
  [
    "an untrusted folder",
    {
      errors: {
        "session/set_model": {
          code: -32603,
          message: "Internal error",
          data: { details: "Cannot enable privileged approval modes in an untrusted folder." },
        },
      },
    },
    /does not trust the folder .*project/,
  ],
  ["an old CLI", { version: "0.9.0" }, /0\.9\.0 is too old.*npm install/],
])("%s gets its real reason, once (synthetic)", async (_name, config, words) => {
  const { pi, fake } = await openOnFake(
    { flavour: "gemini", ...config },
    { settings: NATIVE, env: { PI_GEMINI_ACP_NO_PREWARM: "1" } },
  );
  expect((await pi.ask("hello")).errorMessage).toMatch(words);
  expect(fake.starts()).toHaveLength(1);
});

test.each([
  ["*", "*"],
  ["corp.example", "corp.example,127.0.0.1"],
])("with NO_PROXY=%s, the bridge is reached directly and the rest is as it was", async (NO_PROXY, expected) => {
  const { pi, fake } = await openOnFake({ flavour: "gemini" }, { env: { NO_PROXY } });
  await pi.ask("hello");
  expect(readFileSync(`/proc/${fake.running()[0].pid}/environ`, "utf8").split("\0")).toContain(`no_proxy=${expected}`);
});

test("a CLI that never connects to the bridge is not prompted (synthetic)", async () => {
  const { pi, fake } = await openOnFake(
    { flavour: "gemini", start: { ignoresBridge: true } },
    { env: { PI_GEMINI_ACP_STARTUP_TIMEOUT_MS: "2000" } },
  );
  expect((await pi.ask("hello")).errorMessage).toContain("did not connect to Pi's tools");
  expect(fake.prompts()).toEqual([]);
});

test("signed out, the real CLI opens no browser, changes no login and leaves no process", SLOW, async () => {
  const box = await sandbox({ geminiSettings: { security: { auth: { selectedType: "oauth-personal" } } } });
  const opener = write(join(box.root, "bin/xdg-open"), `#!/bin/sh\ntouch '${box.project}/opened'\n`, 0o755);
  const before = box.read("../home/.gemini/settings.json");
  const pi = startPi(box, { env: { BROWSER: opener, DISPLAY: ":0", PATH: `${box.root}/bin:${box.env.PATH}` } });
  expect((await pi.ask("hello")).errorMessage).toBe(
    "Gemini CLI is not signed in. Set GEMINI_API_KEY, or run /gemini-config setup.",
  );
  expect(await pi.command("/gemini-config status")).toMatch(/Code Assist.*its own tools \(native\).*Fix: .*login/s);
  expect(readdirSync(box.project)).toEqual([]);
  expect(box.read("../home/.gemini/settings.json")).toBe(before);
  await pi.quit();
  await gone(box);
});

test("a missing or signed-out CLI is marked in the status line until it is fixed", SLOW, async () => {
  const box = await sandbox({
    cli: true,
    settings: { providers: { "gemini-acp": { command: "no-such-cli" } } },
    env: { GEMINI_API_KEY: undefined },
  });
  write(join(box.home, ".gemini/settings.json"), { ...QUIET_GEMINI, security: {} });
  const pi = startPi(box);
  const mark = () => pi.events.findLast(({ statusKey }) => statusKey === "pi-gemini")?.statusText;
  expect((await pi.ask("hello")).errorMessage).toMatch(/not found \(looked for "no-such-cli"\).*npm install -g/);
  expect(mark()).toBe("Gemini is not set up: /gemini-config setup");
  expect(await pi.command("/gemini-config status")).toMatch(/Which route suits you.*Code Assist.*google-ai-ultra/s);

  expect(await pi.command("/gemini-config set apiKey SECRET-KEY")).toBe("providers.gemini-acp.apiKey is set.");
  expect(mark()).toBe("Gemini CLI is not installed: /gemini-config status");
  await pi.command("/gemini-config command gemini --acp");
  expect(mark()).toBeUndefined();
  expect((await pi.ask("hello")).text).toBe("Scripted answer.");
  expect(await pi.command("/gemini-config status")).toMatch(
    /Gemini CLI: ready.*version 0\.72\.0.*Who pays: the key's project/s,
  );
  expect(JSON.stringify(pi.notices())).not.toContain("SECRET-KEY");
});

test("a nested Pi may start one CLI, and a Pi below that one none", SLOW, async () => {
  const box = await sandbox({ cli: true, script: obey });
  const nested = (prompt: string) =>
    order("mcp_pi_bash", { command: `pi -e '${PACKAGE}' --model ${MODEL} -p "$(cat ${prompt})" 2>&1 </dev/null` });
  write(join(box.project, "inner"), "hello");
  write(join(box.project, "outer"), nested("inner"));
  expect((await runPi(box, nested("outer"))).stdout).toContain("starts no Gemini CLI or agy");
  expect(box.api.chats).toHaveLength(4);
  expect((await runPi(box, "hello", { env: { GEMINI_CLI: "1" } })).stderr).toContain("started by another agent");
});
