// Real Pi and real Gemini CLI: the CLI's session outlives Esc, a crash and Pi itself, and its files stay private.
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sweepSavedLogs } from "../../src/sessions/saved-logs.ts";
import { chatSettings, isDelta, NATIVE, occurrences } from "../support/chat.ts";
import { openPi, SLOW, sandbox } from "../support/fixtures.ts";
import { call, say, unfinished } from "../support/gemini-api.ts";
import { startPi } from "../support/pi.ts";
import { type Sandbox, write } from "../support/sandbox.ts";

const MODES = [
  { mode: "pi", shell: "mcp_pi_bash" },
  { mode: "native", shell: "run_shell_command" },
];
const PI_MODE = chatSettings({ tools: "pi" });

/** Has the model give these replies, one to a request, and then "Done.". */
function play(api, ...replies): void {
  api.script = () => replies.shift() ?? say("Done.");
}
const partsOf = (request) => request.body.contents.flatMap(({ parts }) => parts);
const resultsIn = (request): string[] =>
  partsOf(request).flatMap(({ functionResponse }) => (functionResponse ? JSON.stringify(functionResponse) : []));
const promptsIn = (request): string => request.history.match(/Q\d/g).join(" ");
const filesUnder = (folder: string) =>
  readdirSync(folder, { recursive: true, withFileTypes: true }).flatMap((entry) =>
    entry.isFile() ? join(entry.parentPath, entry.name) : [],
  );
const cliTemp = (box: Sandbox) => join(box.home, ".gemini/tmp");

test.for(MODES)("in $mode mode Esc keeps the session, which gets only what it missed", async ({ mode, shell }) => {
  const { pi, api, box } = await openPi({
    settings: chatSettings({ tools: mode }),
    files: { "AGENTS.md": "AGENTS-MARKER" },
  });
  const run = (command) => call(shell, { command });
  const escapeInStream = (prompt, ...steps) => {
    play(api, ...steps, unfinished("hang", "PARTIAL"));
    pi.next(isDelta).then(() => pi.request("abort"));
    return pi.ask(prompt);
  };

  const first = await escapeInStream("Q1");
  await pi.ask("Q2");
  expect(occurrences(JSON.stringify(api.chats.at(-1).body), "AGENTS-MARKER")).toBe(1);

  play(api, run("echo a >> log; echo KEPT-$((1 + 1))"), run("touch started; sleep 600"));
  const asked = pi.ask("Q3");
  await expect.poll(() => existsSync(join(box.project, "started")), { timeout: 60_000 }).toBe(true);
  await pi.request("abort");
  await asked;
  await pi.ask("Q4");
  expect(api.chats.at(-1).prompt).not.toMatch(/Q3|KEPT/);
  expect(api.chats.at(-1).prompt).toMatch(/Q4\s*(<\/user>)?\s*$/);

  await escapeInStream("Q5", run("echo b >> log; echo FORGOTTEN-$((1 + 1))"));
  const last = await pi.ask("Q6");
  const request = api.chats.at(-1);
  expect(request.prompt).toMatch(/Q5.*FORGOTTEN-2.*Q6\s*(<\/user>)?\s*$/s);
  expect(promptsIn(request)).toBe("Q1 Q2 Q3 Q4 Q5 Q6");
  expect(resultsIn(request)[0]).toContain("KEPT-2");
  expect(request.history).not.toContain("PARTIAL");
  expect(last.responseId).toBe(first.responseId);
  expect(box.read("log")).toBe("a\nb\n");
});

test.for(MODES)("in $mode mode a crash and a resume load the session", SLOW, async ({ mode, shell }) => {
  const { pi, api, box } = await openPi({
    settings: chatSettings({ tools: mode }),
    files: { "AGENTS.md": "AGENTS-MARKER" },
  });
  const run = (command) => call(shell, { command });
  play(api, run("echo a >> log; echo EARLY-$((1 + 1))"), say("OLD-ANSWER"));
  await pi.ask("? Q1");
  const { tools } = api.chats[0];

  play(api, run("echo b >> log; echo LATE-$((1 + 1))"), unfinished("hang", "PARTIAL"));
  pi.next(isDelta).then(() => process.kill(box.clis()[0].pid, "SIGKILL"));
  expect((await pi.ask("Q2")).text).toBe("Done.");
  expect(api.chats.at(-1).prompt).toMatch(/Q2.*LATE-2/s);
  expect(resultsIn(api.chats.at(-1))).toEqual([expect.stringContaining("EARLY-2")]);

  // The first Pi still has the session open.
  const { sessionFile } = await pi.request("get_state");
  // A loaded session has forgotten its model and thinking level. In pi mode another model means another system prompt.
  const [model, thinkingLevel] = mode === "pi" ? ["gemini-3.8-flash", "LOW"] : ["gemini-3.1-pro-preview", "HIGH"];
  const second = startPi(box, { model: `gemini-acp/${model}`, args: ["--session", sessionFile, "--thinking", "low"] });
  const usage = { promptTokenCount: 1000, candidatesTokenCount: 10 };
  play(api, { ...say("NEW-ANSWER"), usage });
  const resumed = await second.ask("Q3");
  const request = api.chats.at(-1);
  expect(request).toMatchObject({ prompt: "Q3", model: expect.stringContaining(model), tools });
  expect(request.body.generationConfig.thinkingConfig).toMatchObject({ thinkingLevel });
  expect(promptsIn(request)).toBe("Q1 Q2 Q3");
  expect(resultsIn(request)).toEqual([expect.stringContaining("EARLY-2")]);
  expect(occurrences(JSON.stringify(request.body), "AGENTS-MARKER")).toBe(1);
  expect(resumed).toMatchObject({ text: "NEW-ANSWER", usage: { input: 1000, output: 10 } });
  expect(resumed.events.filter(({ type }) => /^(tool_execution_start|entry_appended)$/.test(type))).toEqual([]);

  await pi.ask("Q4");
  expect(api.chats.at(-1).prompt).toBe("Q4");
  expect(promptsIn(api.chats.at(-1))).toBe("Q1 Q2 Q4");
  expect(box.read("log")).toBe("a\nb\n");
  expect([...pi.notices(), ...second.notices()].join()).not.toContain("could not resume");

  const root = join(box.home, ".pi/gemini-acp");
  const saved = () => filesUnder(join(root, "sessions")).filter((file) => file.endsWith(".jsonl"));
  sweepSavedLogs(root, 0);
  expect(saved().map((file) => statSync(file).mode & 0o777)).toEqual([0o600, 0o600]);
  if (mode === "pi") rmSync(sessionFile);
  sweepSavedLogs(root, mode === "pi" ? 0 : Date.now() + 1000);
  expect(saved()).toEqual([]);
});

test(
  "the CLI's experiments cut nothing, its own trimming is told once, and its files go if Pi is killed",
  SLOW,
  async () => {
    const page = (index) =>
      `${"a line of text\n".repeat(1500)}MIDDLE-${index}\n`.replaceAll("text\n", "text ") + "x".repeat(22_000);
    const { pi, api, box } = await openPi({
      ownProcess: true,
      settings: PI_MODE,
      args: ["--no-session"],
      geminiSettings: { experimental: { contextManagement: true, powerUserProfile: true } },
      files: Object.fromEntries(Array.from({ length: 14 }, (_, index) => [`${index}.txt`, page(index)])),
    });
    const reads = (from, to) =>
      Array.from({ length: to - from }, (_, i) => call("mcp_pi_read", { path: `${from + i}.txt` }));
    play(api, ...reads(0, 4));
    await pi.ask("Q1");
    await pi.ask("Q2");
    expect(api.chats.at(-1).history.match(/MIDDLE-\d/g)).toHaveLength(4);
    expect(pi.notices()).toEqual([]);

    play(api, ...reads(4, 7));
    await pi.ask("Q3");
    expect(api.chats.at(-1).history).toContain("collapsed");
    expect(pi.notices()).toEqual([expect.stringMatching(/begun to cut older tool results.*chat\.tools direct/)]);

    play(api, { chunks: [reads(4, 14).flatMap(({ chunks }) => chunks[0])] });
    await pi.ask("Q4");
    await pi.ask("Q5");
    expect(pi.notices()).toHaveLength(1);
    const holdsText = (file) => readFileSync(file, "utf8").includes("MIDDLE-");
    expect(filesUnder(cliTemp(box)).filter(holdsText).join()).toContain("tool-outputs");
    expect(readdirSync(cliTemp(box)).map((name) => statSync(join(cliTemp(box), name)).mode & 0o777)).toEqual([0o700]);

    process.kill(pi.pid, "SIGKILL");
    await expect.poll(() => box.processes(), { timeout: 30_000 }).toEqual([]);
    await expect.poll(() => readdirSync(cliTemp(box)), { timeout: 30_000 }).toEqual([]);
    expect(existsSync(join(box.home, ".pi/gemini-acp/sessions"))).toBe(false);
  },
);

test("plan mode is named and kept, and a project .env without a key leaves the user signed in", SLOW, async () => {
  const box = await sandbox({
    settings: NATIVE,
    env: { GEMINI_API_KEY: undefined, GEMINI_CLI_TRUST_WORKSPACE: "true" },
    geminiSettings: { general: { defaultApprovalMode: "plan", enableAutoUpdate: false } },
    files: { ".env": "PORT=3000" },
  });
  write(join(box.home, ".gemini/.env"), "GEMINI_API_KEY=mine");
  play(box.api, call("write_file", { file_path: join(box.project, "new.txt"), content: "x" }));
  const pi = startPi(box);
  expect((await pi.ask("write it")).text).toBe("Done.");
  expect(box.api.chats.map(({ key }) => key)).toEqual(["mine", "mine"]);
  expect(box.api.chats[0].tools).not.toContain("exit_plan_mode");
  expect(existsSync(join(box.project, "new.txt"))).toBe(false);
  expect(pi.notices()).toEqual([expect.stringMatching(/in plan mode.*general\.defaultApprovalMode/)]);
});
