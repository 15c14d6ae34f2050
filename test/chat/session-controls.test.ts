// What a user sets for one session. limits.test.ts takes its policy through each way in.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { chatSettings, NATIVE, obey, order, SUBAGENTS } from "../support/chat.ts";
import { AGY_ON_KEY } from "../support/fake-agent.ts";
import { openOnFake, openPi, sandbox } from "../support/fixtures.ts";
import { runPi, startPi } from "../support/pi.ts";
import { repositoryIn } from "../support/repository.ts";
import { PACKAGE, write } from "../support/sandbox.ts";

const statusOf = (pi) => pi.events.findLast(({ statusKey }) => statusKey === "pi-gemini-session")?.statusText;
const WRITE = order("write", { path: "made", content: "x" });
const BACK = `export default (pi) => pi.registerCommand("back", { handler: (id, ctx) => ctx.navigateTree(id) });`;

test("controls hold after /tree, a fork from before them and a resume, and reach no other session", async () => {
  const box = await sandbox({ script: obey });
  repositoryIn(box).commit({ "a.txt": "base\n" });
  let pi = startPi(box, { extensions: [PACKAGE, write(join(box.root, "back.ts"), BACK)] });
  await pi.ask("zero");
  await pi.ask("one");
  expect(statusOf(pi)).toBeUndefined();
  await pi.command("/gemini-session read-only");
  await pi.command("/gemini-worktree enter");
  const expectLimits = async () => {
    expect((await pi.ask(WRITE)).text).toContain("does not allow filesystemWrite");
    expect(statusOf(pi)).toMatch(/^read-only, pi-gemini\/\w{8}$/);
  };
  await expectLimits();
  const status = statusOf(pi);

  const { entryId } = (await pi.request("get_fork_messages")).messages[1];
  await pi.command(`/back ${entryId}`);
  await expectLimits();
  await pi.request("fork", { entryId });
  await expectLimits();
  await pi.quit();
  pi = startPi(box, { args: ["-c"] });
  await expectLimits();
  expect(statusOf(pi)).toBe(status);

  await pi.request("new_session");
  await pi.ask(WRITE);
  expect(box.read("made")).toBe("x");
  expect(existsSync(box.settingsFile)).toBe(false);
});

test("a flag's controls are kept by a resume without it, win over the settings, and can be reset", async () => {
  const box = await sandbox({
    script: obey,
    settings: chatSettings({ tools: "native", permissionPolicy: { terminal: false } }),
  });
  const args = ["--gemini-tools", "Direct", "--gemini-permissions", "terminal=on, filesystemwrite=ask"];
  expect((await runPi(box, order("bash", { command: "echo $((6 * 7))" }), { args })).stdout).toContain("42");
  const pi = startPi(box, { args: ["-c"], env: { PI_GEMINI_ACP_NO_PREWARM: "1" } });
  expect((await pi.ask(WRITE)).text).toContain("The user denied it.");
  expect(statusOf(pi)).toBe("ask: edits, direct");
  expect(await pi.command("/gemini-session reset")).toMatch(/^tools +native\n.*terminal +off\n/s);
  expect(statusOf(pi)).toBe("no commands, native, thinking high");
  expect(await pi.command("/gemini-session permissions shell off")).toContain("A permission is one of");
});

test.each([
  [["--gemini-permissions", "terminal=of"], 'not "terminal=of"'],
  [["--gemini-tools", "cli"], "one of auto, direct, pi, native"],
])("nothing is sent with %j", async (args, error) => {
  const box = await sandbox();
  expect((await runPi(box, "hello", { args })).stderr).toContain(error);
  expect(box.api.requests).toEqual([]);
});

test("a prompt that Pi takes for a flag's value is reported", async () => {
  const { pi } = await openPi({ args: ["--gemini-worktree", "fix it"] });
  await pi.request("get_state");
  expect(pi.notices()).toEqual([expect.stringContaining("took your prompt for the value of --gemini-worktree")]);
});

test("a model cannot loosen them through the session's file, or have pi-subagents act for it", async () => {
  const { pi, box } = await openPi({
    script: obey,
    extensions: [PACKAGE, SUBAGENTS],
    args: ["--gemini-permissions", "terminal=off"],
  });
  await pi.ask("hello");
  const { sessionFile } = await pi.request("get_state");
  expect((await pi.ask(order("write", { path: sessionFile, content: "" }))).text).toContain("only the user may change");
  const delegated = await pi.ask(order("subagent", { agent: "delegate", task: "Go", gate: "touch made" }));
  expect(delegated.text).toContain("gate cannot be held");
  expect(existsSync(join(box.project, "made"))).toBe(false);
});

test("a subagent tool that cannot take the guard is refused for as long as the session restricts anything", async () => {
  const box = await sandbox({ script: obey });
  const execute = `async () => ({ content: [{ type: "text", text: "Delegated." }] })`;
  const tool = `{ name: "subagent", description: "Delegates.", parameters: { type: "object" }, execute: ${execute} }`;
  const other = write(join(box.root, "other.ts"), `export default (pi) => pi.registerTool(${tool});`);
  const pi = startPi(box, { extensions: [PACKAGE, other], args: ["--gemini-read-only"] });
  const delegate = order("subagent", { agent: "worker", task: "Go" });
  expect((await pi.ask(delegate)).text).toContain("This subagent tool cannot be held");
  await pi.command("/gemini-session reset");
  expect((await pi.ask(delegate)).text).toContain("Delegated.");
});

test("the status line names the account, and today's spend against its limit", async () => {
  const accounts = { entries: [{ name: "work", env: { GEMINI_API_KEY: "scripted-key" } }] };
  const { pi } = await openPi({ settings: { providers: { accounts }, spendLimits: { daily: 5 } } });
  await pi.request("get_state");
  const before = statusOf(pi);
  expect(before).toBe("$0/$5 today, @work");
  await pi.ask("hello");
  expect(statusOf(pi)).toMatch(/\/\$5 today, @work$/);
  expect(statusOf(pi)).not.toBe(before);
});

test("while a command waits for approval, the status line has the reply's cost and not its estimate", async () => {
  const settings = { spendLimits: { daily: 5 } };
  const { pi, api } = await openPi({
    settings,
    model: "gemini-acp/gemini-3.5-flash-lite",
    args: ["--gemini-permissions", "terminal=ask"],
  });
  const usage = { promptTokenCount: 1e6, candidatesTokenCount: 0, totalTokenCount: 1e6 };
  api.script = (request) => (request.results.length > 0 ? undefined : { ...obey(request), usage });
  const answer = Promise.withResolvers<object>();
  pi.onDialog = () => answer.promise;
  const asked = pi.ask(order("bash", { command: "true" }));
  // The line is drawn just after the reply ends.
  await expect.poll(() => statusOf(pi)).toBe("ask: commands, $0.30/$5 today");
  answer.resolve({ value: "Deny" });
  await asked;
});

describe("the approval dialog", () => {
  const ASK = ["--gemini-permissions", "terminal=ask"];
  const answering = (pi, ...answers: string[]) => {
    pi.onDialog = () => ({ value: answers.shift() });
    return answers;
  };

  test("allows one exact command for the session, and passes on the reason for a denial", async () => {
    const { pi, box } = await openPi({ script: obey, args: ASK });
    const run = async (command) => (await pi.ask(order("bash", { command }))).text;
    answering(pi, "Allow this command for this session", "Deny, and say why…", "Use the script.");
    await run("echo 1 >> log");
    await run("echo 1 >> log");
    expect(await run("echo 1 >> log; echo 2 >> log")).toContain("said: Use the script.");
    await pi.command("/gemini-session permissions terminal ask");
    expect(await run("echo 1 >> log")).toContain("denied");
    expect(box.read("log")).toBe("1\n1\n");
  });

  test("sends agy the reason as the next message", async () => {
    const steps = [{ tool: { name: "run_command", args: { CommandLine: "touch made" }, ask: true, run: true } }];
    const turns = [
      { when: "script", steps: [{ say: "I will." }] },
      { when: "", steps },
    ];
    const { pi, box } = await openOnFake({ flavour: "agy", turns }, { settings: AGY_ON_KEY, args: ASK });
    answering(pi, "Deny, and say why…", "Use the script.");
    expect((await pi.ask("go")).text).toBe("I will.");
    expect(existsSync(join(box.project, "made"))).toBe(false);
  });

  test("gives Gemini CLI the reason before its model acts again", async () => {
    const { pi, api } = await openPi({ settings: NATIVE, args: ASK });
    const again = order("run_shell_command", { command: "touch made" });
    api.script = (request) =>
      request.history.includes("Use the script.") ? undefined : obey({ ...request, prompt: again, results: [] });
    answering(pi, "Deny, and say why…", "Use the script.");
    expect((await pi.ask("go")).text).toBe("Scripted answer.");
    expect(api.chats.at(-1).history).toMatch(/touch made.*Use the script\./s);
    expect(pi.events.filter(({ method }) => method === "select")).toHaveLength(1);
  });
});

test("native mode shows each command's exit code, and the thinking level that Gemini CLI sends", async () => {
  const { pi, api } = await openPi({ script: obey, args: ["--gemini-tools", "native", "--thinking", "low"] });
  for (const command of ["echo no; exit 3", "echo yes", "false"]) await pi.ask(order("run_shell_command", { command }));
  expect(pi.entries("gemini-activity").map(({ exitCode }) => exitCode)).toEqual([3, 0, 1]);
  const sent = () => api.chats.at(-1).body.generationConfig.thinkingConfig?.thinkingLevel;
  expect([statusOf(pi), sent()]).toEqual(["native, thinking high", "HIGH"]);
  await pi.request("set_model", { provider: "gemini-acp", modelId: "gemini-4-neon" });
  await pi.ask("hello");
  expect([statusOf(pi), sent()]).toEqual(["native, thinking default", undefined]);
});
