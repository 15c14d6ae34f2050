// An agent's own tools are held to Pi's active ones, or the turn is refused.
import { join } from "node:path";
import { expect, test } from "vitest";
import { resolveAsPi } from "../../src/hosts/pi/session/pi-paths.ts";
import { limitsOf } from "../../src/workspace/policy/limits.ts";
import { chatSettings, NATIVE, obey, order } from "../support/chat.ts";
import { AGY_MODEL, AGY_ON_KEY, installFake } from "../support/fake-agent.ts";
import { openOnFake, openPi, runtimeOn, sandbox } from "../support/fixtures.ts";
import { startPi } from "../support/pi.ts";
import { PACKAGE, write } from "../support/sandbox.ts";

const PLAN_MODE = join(PACKAGE, "node_modules/@earendil-works/pi-coding-agent/examples/extensions/plan-mode");
const command = { tool: { name: "run_command", args: { CommandLine: "true" } } };

test.each([
  ["", "", []],
  ["ls find", "ls find", []],
  ["read grep", "read grep", ["filesystemRead"]],
  ["read bash", "read bash", ["filesystemRead", "terminal"]],
  ["read bash", "read bash edit write", ["filesystemRead"]],
  ["edit powershell", "read edit powershell", ["filesystemWrite", "terminal"]],
])("with [%s] active of [%s], an agent's own tools have %j", async (active, registered, granted) => {
  const box = await sandbox();
  const tools = { active: active.split(" "), registered: registered.split(" ") };
  const { nativePolicy } = limitsOf(runtimeOn(box), { folder: box.project, tools, trusted: false });
  expect(Object.keys(nativePolicy).filter((name) => nativePolicy[name])).toEqual([...granted, "webFetch"]);
});

test("in Pi's plan mode, Gemini CLI cannot write, and its commands go through Pi's check", async () => {
  const { pi, api, box } = await openPi({
    settings: NATIVE,
    script: obey,
    files: { "a.txt": "base" },
    env: { GEMINI_CLI_TRUST_WORKSPACE: "true" },
    extensions: [PACKAGE, PLAN_MODE],
    args: ["--plan"],
  });
  api.script = (request) => obey({ ...request, prompt: order("mcp_pi_bash", { command: "echo x > a.txt" }) });
  expect((await pi.ask("change it")).text).toContain("Plan mode");
  expect(api.chats[0].tools.filter((name) => /^(read_file|write_file|replace|run_shell_command)$/.test(name))).toEqual([
    "read_file",
  ]);
  expect(box.read("a.txt")).toBe("base");
});

test("agy is not started with --no-tools", async () => {
  const { pi, fake } = await openOnFake({ flavour: "agy" }, { settings: AGY_ON_KEY, args: ["--no-tools"] });
  expect((await pi.ask("hello")).errorMessage).toContain("none of Pi's active tools can read");
  expect(fake.starts()).toEqual([]);
});

test("agy is not started where its own settings allow what the chat may not do", async () => {
  const options = { args: ["--tools", "read"], env: { PI_GEMINI_ACP_NO_PREWARM: "1" } };
  const { pi, box, fake } = await openOnFake({ flavour: "agy" }, options);
  write(join(box.home, ".gemini/antigravity-cli/settings.json"), { permissions: { allow: ["command(*)"] } });
  expect((await pi.ask("hello")).errorMessage).toContain("agy's own settings allow command(*)");
  expect(fake.prompts()).toEqual([]);
});

test.each([
  { setting: { toolPermission: "always-proceed" }, named: "toolPermission always-proceed" },
  { setting: { permissions: { allow: ["command"] } }, named: "allow command," },
  { setting: { permissions: { allow: ["read_file(*)"] } }, named: "read_file(*)" },
])("on a key too, nothing is sent to an agy whose settings have $named", async ({ setting, named }) => {
  const { pi, box, fake } = await openOnFake(
    { flavour: "agy" },
    { settings: AGY_ON_KEY, args: ["--gemini-read-only"] },
  );
  await pi.ask("one");
  write(join(box.home, ".pi/gemini-acp/antigravity/api-key/settings.json"), setting);
  expect((await pi.ask("two")).errorMessage).toContain(named);
  expect(fake.prompts()).toHaveLength(1);
});

test("an agy that starts in a mode that acts unasked may chat freely, but gets no summary and no limited chat", async () => {
  const options = { settings: AGY_ON_KEY, piSettings: { compaction: { keepRecentTokens: 1 } } };
  const { pi, fake } = await openOnFake({ flavour: "agy", approvalMode: "auto" }, options);
  await pi.ask("one");
  await pi.ask("two");
  await expect(pi.request("compact")).rejects.toThrow("starts in its auto mode");
  await pi.command("/gemini-session permissions terminal ask");
  expect((await pi.ask("three")).errorMessage).toContain("starts in its auto mode");
  expect(fake.prompts()).toHaveLength(2);
});

test("a summary in which agy runs a command unasked is stopped (synthetic)", async () => {
  const options = { settings: AGY_ON_KEY, piSettings: { compaction: { keepRecentTokens: 1 } } };
  const { pi, fake } = await openOnFake({ flavour: "agy" }, options);
  await pi.ask("one");
  await pi.ask("two");
  fake.configure({ turns: [{ when: "", steps: [command, { say: "A summary." }] }] });
  await expect(pi.request("compact")).rejects.toThrow("ran run_command without asking");
});

test("a reply ends although its cards and its cost cannot be saved", async () => {
  const turns = [{ when: "", steps: [{ say: "Before." }, command, { say: "After." }] }];
  const box = await sandbox({ settings: AGY_ON_KEY });
  installFake(box, { flavour: "agy", turns });
  const fullDisk = `export default (pi) => pi.on("session_start", (_event, { sessionManager }) => {
    sessionManager.appendCustomEntry = sessionManager.appendUsage = () => { throw new Error("ENOSPC"); };
  });`;
  const extensions = [PACKAGE, write(join(box.root, "full-disk.ts"), fullDisk)];
  const pi = startPi(box, { model: AGY_MODEL, extensions });
  expect(await pi.ask("hello")).toMatchObject({ stopReason: "stop", text: "Before.\n\nAfter." });
  expect(pi.notices().join()).toContain("missing from Pi's session file: ENOSPC");
});

test("a denied path may start with @", async () => {
  const files = { "@private/a": "PRIVATE", "private/a": "PUBLIC" };
  const { pi } = await openPi({ settings: chatSettings({ deniedPaths: ["@private"] }), script: obey, files });
  expect((await pi.ask(order("read", { path: "@private/a" }))).text).toContain("denied paths");
  expect((await pi.ask(order("read", { path: "private/a" }))).text).toContain("PUBLIC");
});

test.each([
  ["1.10.0", "/project/types/a b"],
  ["1.11.0", "/project/@types/a\u3000b"],
])("a path is resolved as Pi %s does", (version, resolved) => {
  expect(resolveAsPi("@types/a\u3000b", "/project", "/home", version)).toBe(resolved);
});
