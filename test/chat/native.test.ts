// Real Pi and real Gemini CLI, with the CLI's own tools.
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { addMcpServer, addSkill, chatSettings, NATIVE, obey, occurrences, order } from "../support/chat.ts";
import { openPi, SLOW, sandbox } from "../support/fixtures.ts";
import { call, callPart, refuse, say, unfinished } from "../support/gemini-api.ts";
import { PIXEL } from "../support/neighbour-extension.ts";
import { runPi, startPi } from "../support/pi.ts";
import { write } from "../support/sandbox.ts";

test("calls become cards, which reach a model only as a digest once the session is lost", async () => {
  const box = await sandbox({
    settings: NATIVE,
    script: obey,
    files: { "a.txt": "old\n", "AGENTS.md": "AGENTS-MARKER" },
  });
  const pi = startPi(box);
  await pi.ask(order("run_shell_command", { command: "seq 1000 1999" }));
  await pi.ask(order("replace", { file_path: "a.txt", old_string: "old", new_string: "new", instruction: "swap" }));
  expect(box.read("a.txt")).toBe("new\n");
  expect(pi.entries("gemini-activity")).toMatchObject([
    {
      version: 1,
      kind: "command",
      title: "seq 1000 1999",
      status: "done",
      output: expect.stringMatching(/1999$/),
      durationMs: expect.any(Number),
    },
    { kind: "edit", status: "done", patch: "-1 old\n+1 new" },
  ]);
  expect(occurrences(JSON.stringify(box.api.chats.at(-1).body), "AGENTS-MARKER")).toBe(1);
  await pi.quit();

  box.api.script = undefined;
  await runPi(box, "and?", { args: ["-c"], model: "google/gemini-3.8-flash" });
  expect(box.api.chats.at(-1).history).not.toContain("outcome=");
  rmSync(join(box.home, ".pi/gemini-acp/sessions"), { recursive: true });
  await runPi(box, "and?", { args: ["-c"] });
  const [, digest] = /<result tool="run_shell_command" outcome="exit code 0">(.*?)<\/result>/s.exec(
    box.api.chats.at(-1).prompt,
  );
  expect(digest).toMatch(/seq 1000 1999.*1999/s);
  expect(digest.length).toBeLessThan(600);
});

test("Pi's skills and MCP tools come over the bridge, once the folder is trusted", SLOW, async () => {
  const box = await sandbox({ settings: NATIVE, script: obey });
  addSkill(box, "tidy");
  addMcpServer(box, "direct");
  const pi = startPi(box);
  await pi.ask("one");
  await pi.ask("two");
  expect(pi.notices()).toEqual([
    expect.stringContaining(`does not trust the folder ${box.project}. Run /gemini-config trust.`),
  ]);

  expect(await pi.command("/gemini-config trust")).toBe("The folder was not trusted.");
  pi.onDialog = () => ({ confirmed: true });
  await pi.command("/gemini-config trust");
  expect((await pi.ask(order("mcp_pi_skill", { name: "tidy" }))).text).toContain("The steps of tidy.");
  write(join(box.home, ".pi/agent/skills/tidy/notes/more.md"), "MORE-STEPS");
  expect((await pi.ask(order("mcp_pi_skill", { name: "tidy", file: "notes/more.md" }))).text).toContain("MORE-STEPS");
  expect((await pi.ask(order("mcp_pi_skill", { name: "tidy", file: "../../models.json" }))).text).toContain(
    "not in the skill's folder",
  );
  expect((await pi.ask(order("mcp_pi_mcp__loud__shout", { text: "hey" }))).text).toContain("HEY");
  expect(box.api.chats.at(-1).tools).not.toContain("mcp_pi_bash");
  expect(existsSync(join(box.home, ".gemini/trustedFolders.json"))).toBe(false);

  const elsewhere = await runPi(box, "hello", { cwd: box.root });
  expect(elsewhere.stderr).toContain(`does not trust the folder ${box.root}`);
});

test("with nobody watching, a command that overruns is stopped; a long one is no stall", SLOW, async () => {
  const env = { PI_GEMINI_ACP_PROMPT_IDLE_TIMEOUT_MS: "2500", PI_GEMINI_ACP_TOOL_TIMEOUT_MS: "6000" };
  const { pi, box } = await openPi({ settings: NATIVE, script: obey, env });
  expect((await pi.ask(order("run_shell_command", { command: "sleep 3.5" }))).stopReason).toBe("stop");
  const overran = await pi.ask(order("run_shell_command", { command: "sleep 600" }));
  expect(overran.errorMessage).toMatch(/"sleep 600" has run for 6 s.*outcome unknown: sleep 600/s);
  await expect.poll(() => box.processes(/^sleep 600/)).toEqual([]);
});

test("the trace holds metadata and none of the planted secrets", SLOW, async () => {
  const box = await sandbox({
    settings: chatSettings({ tools: "native" }),
    files: { "SECRET-path.txt": "SECRET-content" },
    script: obey,
  });
  const file = join(box.root, "trace.jsonl");
  const pi = startPi(box, { env: { PI_GEMINI_ACP_TRACE_FILE: file, GEMINI_API_KEY: "SECRET-key" } });
  await pi.ask(`SECRET-prompt ${order("read_file", { file_path: "SECRET-path.txt" })}`);
  await pi.ask(order("run_shell_command", { command: "echo SECRET-command > SECRET-out" }));
  box.api.script = () => refuse(400, "SECRET-error");
  expect((await pi.ask("fail")).errorMessage).toContain("SECRET-error");

  const trace = readFileSync(file, "utf8");
  expect(trace).not.toMatch(/SECRET|pi-gemini-/);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  const records = trace
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(records).toContainEqual(expect.objectContaining({ event: "permission", kind: "command", allowed: true }));
  expect(records).toContainEqual(expect.objectContaining({ event: "tool.end", kind: "read", status: "done" }));
  expect(records).toContainEqual(expect.objectContaining({ event: "rpc", method: "session/prompt", code: 400 }));
  expect(records.filter(({ event }) => event === "prompt.end")).toMatchObject([
    { outcome: "done", toolCalls: 1, firstTextMs: expect.any(Number) },
    { outcome: "done" },
    { outcome: "invalid" },
  ]);
});

test("steering arrives at the next tool boundary, with the record of what ran", SLOW, async () => {
  const { pi, api, box } = await openPi({ settings: NATIVE });
  api.script = ({ history }) => {
    if (history.includes("Use tabs.")) return say("With tabs.");
    return api.chats.length > 1
      ? unfinished("hang")
      : call("run_shell_command", { command: "echo ran >> log; sleep 2" });
  };
  pi.next(({ entry }) => entry?.customType === "gemini-activity-start").then(() =>
    pi.request("prompt", { message: "Use tabs.", streamingBehavior: "steer" }),
  );
  expect((await pi.ask("work")).text).toBe("With tabs.");
  expect(api.chats.at(-1).prompt).toMatch(/work.*exit code 0.*echo ran.*Use tabs/s);
  expect(box.read("log")).toBe("ran\n");
});

test.each(["steer", "abort"])("a call still queued at a %s neither runs nor is recorded", SLOW, async (how) => {
  const calls = ["touch first; sleep 2", "touch second"].map((command) => callPart("run_shell_command", { command }));
  const { pi, api, box } = await openPi({
    settings: NATIVE,
    script: ({ prompt }) =>
      prompt.includes("NEXT")
        ? say("Done.")
        : { chunks: [[...calls, callPart("write_file", { file_path: "third", content: "x" })]] },
  });
  const reply = pi.ask("work");
  await expect.poll(() => existsSync(join(box.project, "first"))).toBe(true);
  await (how === "steer" ? pi.request("prompt", { message: "NEXT", streamingBehavior: "steer" }) : pi.request("abort"));
  await reply;
  if (how === "abort") await pi.ask("NEXT");
  expect(readdirSync(box.project)).toEqual(["first"]);
  expect(pi.entries("gemini-activity").map(({ title }) => title)).toEqual([expect.stringContaining("touch first")]);
  expect(api.chats.at(-1).prompt).toMatch(/no result below never started.*touch first/s);
  expect(api.chats.at(-1).prompt).not.toContain("touch second");
});

test(
  "a pasted image, which the CLI's tools cannot reach, is sent once to each session unless Pi blocks images",
  SLOW,
  async () => {
    const box = await sandbox({ settings: NATIVE });
    const pasted = write(join(box.root, `pi-clipboard-${crypto.randomUUID()}.png`), Buffer.from(PIXEL, "base64"));
    const pi = startPi(box, { env: { TMPDIR: box.root } });
    await pi.ask(`What is ${pasted}?`);
    await pi.ask("Thanks");
    await pi.quit();
    const resume = () => runPi(box, "Again", { env: { TMPDIR: box.root }, args: ["-c"] });
    await resume();
    write(join(box.home, ".pi/agent/settings.json"), { images: { blockImages: true } });
    await resume();
    expect(box.api.chats.map(({ history }) => history.split(PIXEL).length - 1)).toEqual([1, 1, 1, 0]);
  },
);
