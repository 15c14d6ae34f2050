// Direct mode in real Pi: what this provider adds to Pi's own Google client.
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { chatSettings, obey, occurrences, order } from "../support/chat.ts";
import { openPi, SLOW, sandbox } from "../support/fixtures.ts";
import { call, dailyQuota, finish, refuse, say, unfinished } from "../support/gemini-api.ts";
import { runPi, startPi } from "../support/pi.ts";
import { PACKAGE, write } from "../support/sandbox.ts";

const COMMAND = "echo ran >> log; echo EFFECT-$((6 * 7))";

test("on a key, auto needs no CLI for chat, summaries, the status line or the doctor", async () => {
  const piSettings = { compaction: { keepRecentTokens: 1 } };
  const { pi, api, box } = await openPi({ env: { PATH: "/nonexistent" }, piSettings });
  const reply = await pi.ask("hello");
  expect(reply).toMatchObject({ text: "Scripted answer.", provider: "gemini-acp", model: "gemini-3.8-flash" });
  expect(reply.usage.cost.total).toBeGreaterThan(0);
  await pi.ask("again");
  expect((await pi.request("compact")).summary).toContain("Scripted answer.");
  expect(await pi.command("/gemini-config status")).toMatch(/Gemini API: ready.*\(direct\), because a key/s);
  expect(await pi.command("/gemini-config spend")).toContain("gemini-3.8-flash");
  expect(pi.events.filter(({ statusText }) => statusText)).toEqual([]);

  api.script = () => finish("MAX_TOKENS", "Cut sh");
  expect(await pi.ask("long")).toMatchObject({ stopReason: "length", text: "Cut sh" });
  await pi.command("/gemini-config set spendLimits.daily 0");
  const before = api.requests.length;
  expect((await pi.ask("more")).errorMessage).toContain("has reached the limit");
  expect(api.requests).toHaveLength(before);
  expect(box.processes()).toEqual([]);
});

test("an account's whole credential is used, with nothing of Pi's or of another account's", async () => {
  const box = await sandbox({ env: { GOOGLE_API_KEY: "other", GOOGLE_GENAI_USE_VERTEXAI: "true" } });
  const google = { baseUrl: `${box.api.url}/pis/v1beta`, apiKey: "pis-key", headers: { "x-pi": "1" } };
  write(join(box.home, ".pi/agent/models.json"), { providers: { google } });
  const env = {
    GEMINI_API_KEY: "work-key",
    GOOGLE_GEMINI_BASE_URL: `${box.api.url}/relay`,
    GOOGLE_GENAI_API_VERSION: "v1alpha",
    GEMINI_CLI_CUSTOM_HEADERS: "x-team: work",
  };
  write(box.settingsFile, { providers: { accounts: { entries: [{ name: "work", env }] } } });
  const hook = `export default (pi) => pi.on("before_provider_request", ({ payload }) =>
    ({ ...payload, config: { ...payload.config, temperature: 0.25 } }));`;
  await runPi(box, "hello", { extensions: [PACKAGE, write(join(box.root, "hook.ts"), hook)] });
  expect(box.api.requests).toMatchObject([
    {
      path: "/relay/v1alpha/models/gemini-3.8-flash:streamGenerateContent?alt=sse",
      key: "work-key",
      headers: { "x-team": "work" },
      body: { generationConfig: { temperature: 0.25 } },
    },
  ]);
  expect(box.api.requests[0].headers).not.toHaveProperty("x-pi");
});

test("a Cloud project is called by its key, or by its project and location", async () => {
  const box = await sandbox({ signIn: "vertex", script: obey });
  expect((await runPi(box, order("bash", { command: COMMAND }))).stdout).toContain("EFFECT-42");
  expect(box.api.requests).toMatchObject(Array(2).fill({ endpoint: "vertex", key: "scripted-vertex-key" }));
  expect(box.api.requests[1].history).toContain("c2lnbmVk");

  const tokens = createServer((_request, response) => {
    response.setHeader("content-type", "application/json").end('{"access_token":"cloud-token","expires_in":3600}');
  });
  await once(tokens.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void tokens.close());
  const file = join(box.root, "cloud.json");
  const env = {
    GOOGLE_API_KEY: undefined,
    GOOGLE_CLOUD_PROJECT: "acme",
    GOOGLE_CLOUD_LOCATION: "europe-west4",
    GOOGLE_APPLICATION_CREDENTIALS: file,
  };
  expect((await runPi(box, "hello", { env })).stderr).toMatch(/credentials could not be used.*gcloud auth/);
  write(file, {
    type: "external_account",
    audience: "scripted",
    subject_token_type: "urn:ietf:params:oauth:token-type:jwt",
    token_url: `http://127.0.0.1:${(tokens.address() as AddressInfo).port}`,
    credential_source: { file: write(join(box.root, "subject"), "scripted") },
  });
  expect((await runPi(box, "hello", { env })).stdout).toBe("Scripted answer.");
  expect(box.api.requests.slice(2)).toMatchObject([
    { project: "acme", location: "europe-west4", token: "cloud-token", key: undefined },
  ]);
  expect(box.api.blockedHosts).toEqual([]);
});

test("the policy, denied paths and the append flags hold", async () => {
  const chat = { permissionPolicy: { terminal: false }, deniedPaths: ["secret"], appendAgents: false };
  const files = { secret: "HIDDEN", "AGENTS.md": "HOUSE-RULES" };
  const { pi, api } = await openPi({ settings: chatSettings(chat), files, script: obey });
  expect((await pi.ask(order("read", { path: "secret" }))).text).toContain("deniedPaths");
  expect((await pi.ask(order("bash", { command: COMMAND }))).text).not.toContain("EFFECT-42");
  const { tools, system, history } = api.chats.at(-1);
  expect([tools.includes("read"), tools.includes("bash")]).toEqual([true, false]);
  expect(system).toContain("<cwd>");
  expect(system + history).not.toMatch(/HOUSE-RULES|HIDDEN/);
});

test("with worktree isolation, Pi's own tools work in the worktree", async () => {
  const box = await sandbox({ settings: { isolation: "worktree" }, files: { a: "old" }, script: obey });
  const git = execa({ cwd: box.project, env: box.env, extendEnv: false });
  await git`git init`;
  await git`git add .`;
  await git`git -c user.name=test -c user.email=test@example.com commit -m first`;
  const pi = startPi(box);
  await pi.ask(order("write", { path: "a", content: "NEW" }));
  expect((await pi.ask(order("bash", { command: "cat a; touch b" }))).text).toContain("NEW");
  expect((await pi.ask(order("write", { path: join(box.project, "a"), content: "x" }))).text).toContain("outside");
  expect([box.read("a"), existsSync(join(box.project, "b"))]).toEqual(["old", false]);
  const { system, history } = box.api.chats.at(-1);
  expect(system).toMatch(/<cwd>\n.*worktrees\/project-\w+\n<\/cwd>$/);
  expect(history).toContain('"command":"cat a; touch b"');
  expect(await pi.command("/gemini-worktree diff")).toContain("NEW");
});

test("a stall, an empty reply and each final failure end as they do through the CLI", async () => {
  const { pi, api } = await openPi({ env: { PI_GEMINI_ACP_PROMPT_IDLE_TIMEOUT_MS: "500" } });
  const cases = [
    [unfinished("hang", "Partial"), /made no progress/, 3],
    [say(""), /Gave up after asking it to go on 2 times/, 3],
    [finish("SAFETY"), /^Google blocked the answer \(safety\)/, 1],
    [dailyQuota(), /^The daily quota/, 1],
    [refuse(400, "API key not valid. Please pass a valid API key."), /did not accept/, 1],
    [
      refuse(403, "This service has been disabled in this account for violation of Terms of Service."),
      /Nothing more/,
      1,
    ],
    [say("Never sent."), /Nothing more will be sent/, 0],
  ] as const;
  for (const [reply, words, requests] of cases) {
    const before = api.chats.length;
    api.script = () => reply;
    expect((await pi.ask("hello")).errorMessage).toMatch(words);
    expect(api.chats.length - before).toBe(requests);
  }
  expect(pi.events.filter(({ type }) => type === "auto_retry_start")).toEqual([]);
});

test.each([
  ["api-key", "code-assist", "auto"],
  ["code-assist", "api-key", "auto"],
] as const)("in mid-turn, %s fails over to %s with the history, and repeats no tool", SLOW, async (from, to, tools) => {
  const box = await sandbox({ env: { GEMINI_API_KEY: undefined } });
  const entries = [box.accountEntry("first", from), box.accountEntry("second", to)];
  write(box.settingsFile, { providers: { ...chatSettings({ tools }).providers, accounts: { entries } } });
  box.api.script = ({ kind, history, tools, endpoint }) => {
    if (kind !== "chat") return undefined;
    const shell = tools.find((name) => /bash$|run_shell_command/.test(name));
    if (!history.includes("EFFECT-42")) return call(shell, { command: COMMAND });
    return (endpoint === "code-assist") === (to === "code-assist") ? say("Recovered.") : dailyQuota();
  };
  const pi = startPi(box);
  const reply = await pi.ask("THE-TASK");
  expect(reply).toMatchObject({ text: "Recovered.", stopReason: "stop" });
  expect(box.read("log")).toBe("ran\n");
  expect(occurrences(box.api.chats.at(-1).history, "THE-TASK")).toBe(1);
  expect(occurrences(pi.notices().join("\n"), "Switched to account second")).toBe(1);
});

test("a chat changes mode in mid-turn and back, and keeps its history", async () => {
  const { pi, api, box } = await openPi({ settings: chatSettings({ tools: "pi" }) });
  api.script = ({ history }) => {
    if (history.includes("EFFECT-42")) return say(`Answer ${api.chats.length}.`);
    write(box.settingsFile, chatSettings({ tools: "direct" }));
    return call("mcp_pi_bash", { command: COMMAND });
  };
  expect(await pi.ask("FIRST-WORDS")).toMatchObject({ text: "Answer 2.", api: "google-generative-ai" });
  await pi.command("/gemini-config chat tools pi");
  expect(await pi.ask("second")).toMatchObject({ text: "Answer 3.", api: "gemini-acp" });
  expect(api.chats.at(-1).history).toMatch(/FIRST-WORDS.*Answer 2\./);
  expect(box.read("log")).toBe("ran\n");
});
