// Real Pi and real Gemini CLI, in `pi` tool mode.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { priceOf } from "../../src/core/catalogue.ts";
import {
  addMcpServer,
  addSkill,
  chatSettings,
  isDelta,
  obey,
  occurrences,
  order,
  WITH_NEIGHBOUR,
} from "../support/chat.ts";
import { openOnCli, openOnFake, SLOW, sandbox } from "../support/fixtures.ts";
import { call, callPart, dailyQuota, say, unfinished } from "../support/gemini-api.ts";
import { PIXEL } from "../support/neighbour-extension.ts";
import { runPi, startPi } from "../support/pi.ts";
import { write } from "../support/sandbox.ts";

const image = { type: "image", data: PIXEL, mimeType: "image/png" };
const thinkingOf = (request) => request.body.generationConfig.thinkingConfig.thinkingLevel;

test("a coding conversation runs on Pi's prompt and Pi's tools, in one session", async () => {
  const box = await sandbox({
    cli: true,
    script: obey,
    files: { "AGENTS.md": "AGENTS-MARKER, and $" + "{AvailableTools} as text", "a.txt": "old" },
    geminiSettings: {
      tools: { allowed: ["run_shell_command"] },
      model: { maxSessionTurns: 3 },
      mcpServers: { theirs: { command: "touch", args: ["started"] } },
    },
  });
  addSkill(box, "skill-marker");
  addMcpServer(box, "direct");
  const geminiSettings = readFileSync(join(box.home, ".gemini/settings.json"));
  const pi = startPi(box, { extensions: WITH_NEIGHBOUR, args: ["--append-system-prompt", "APPENDED-MARKER"] });
  const { api } = box;

  const edit = await pi.ask(
    order("mcp_pi_edit", { path: "a.txt", edits: [{ oldText: "old", newText: "new" }], wait_for_previous: true }),
  );
  expect(box.read("a.txt")).toBe("new");
  expect(edit.events.filter(({ type }) => type === "tool_execution_end")).toMatchObject([
    { toolName: "edit", isError: false },
  ]);
  const [first] = api.chats;
  for (const marker of ["AGENTS-MARKER", "APPENDED-MARKER", "About skill-marker"]) {
    expect(occurrences(JSON.stringify(first.body), marker), marker).toBe(1);
  }
  expect(first.system).toContain("{AvailableTools} as text");
  expect(first.tools.filter((name) => !name.startsWith("mcp_pi_"))).toEqual([]);

  expect((await pi.ask(order("mcp_pi_mcp__loud__shout", { text: "hey" }))).text).toContain("HEY");
  expect((await pi.ask(order("mcp_pi_bash", { command: "blocked" }))).text).toContain("The neighbour forbids it.");
  await pi.ask(order("mcp_pi_write", { path: "package.json", content: "{}" }));
  expect(box.read("package.json")).toBe("{}");
  for (const json of ["42", "[1]", "true"]) {
    await pi.ask(order("mcp_pi_bash", { command: `echo '${json}'` }));
    expect(api.chats.at(-1).results[0].response).toEqual({ output: expect.stringContaining(json) });
  }
  await pi.ask(order("mcp_pi_picture"));
  expect(api.chats.at(-1).history).toContain(PIXEL);

  for (const text of ["$ about that bug", "/init the project"]) {
    await pi.ask(text);
    expect(api.chats.at(-1).prompt.replace("\u200b", "")).toBe(text);
  }
  await pi.ask("", { images: [image] });
  expect(api.chats.at(-1).body.contents.at(-1).parts).toMatchObject([{ inlineData: { data: PIXEL } }]);
  expect(occurrences(api.chats.at(-1).history, "about that bug")).toBe(1);

  expect(box.clis()).toHaveLength(1);
  const run = join(box.home, ".pi/gemini-acp/run");
  expect(statSync(join(run, readdirSync(run)[0])).mode & 0o777).toBe(0o700);
  await pi.quit();
  expect(readdirSync(run)).toEqual([]);
  expect(readdirSync(join(box.home, ".gemini"), { recursive: true }).filter((name) => /\.jsonl$/.test(name))).toEqual(
    [],
  );
  expect(readdirSync(box.project).sort()).toEqual(["AGENTS.md", "a.txt", "package.json"]);
  expect(readFileSync(join(box.home, ".gemini/settings.json"))).toEqual(geminiSettings);
});

test("thoughts and text stream, and the model and thinking level follow Pi's, inside a tool loop too", async () => {
  const { pi, api } = await openOnCli({
    script: obey,
    args: ["--thinking", "low", "--models", "gemini-acp/gemini-3.8-flash,gemini-acp/gemini-3-pro-preview"],
  });
  api.script = () => ({
    chunks: [[{ text: "Hmm.", thought: true }], [{ text: "One " }], [{ text: "two." }]],
    gapMs: 30,
  });
  const reply = await pi.ask("first");
  expect(reply.content).toEqual([
    { type: "thinking", thinking: "Hmm.\n\n" },
    { type: "text", text: "One two." },
  ]);
  expect(reply.events.filter(isDelta)).toHaveLength(2);
  expect(api.requests).toHaveLength(1);

  api.script = obey;
  await pi.request("set_thinking_level", { level: "medium" });
  await pi.ask(order("mcp_pi_bash", { command: "true" }));
  expect(api.chats.map(thinkingOf)).toEqual(["LOW", "MEDIUM", "MEDIUM"]);
  expect(api.chats[1].prompt).not.toContain("first");

  await pi.request("set_model", { provider: "gemini-acp", modelId: "gemini-3-pro-preview" });
  await pi.ask("third");
  expect(api.chats.at(-1).model).toBe("gemini-3.1-pro-preview");
  expect(occurrences(api.chats.at(-1).history, "One two.")).toBe(1);
  expect(pi.notices()).toEqual([
    expect.stringContaining("gemini-3.1-pro-preview answered in place of gemini-3-pro-preview"),
  ]);
});

test("a model that answers in place of another is named once and priced; in pi mode none stands in", SLOW, async () => {
  const usage = { promptTokenCount: 1000, candidatesTokenCount: 100 };
  // Out of quota for Flash-Lite, the CLI moves to Flash without a word.
  const script = ({ model }) => (model.includes("lite") ? dailyQuota() : { ...say("Hi."), usage });
  const { pi } = await openOnCli({ model: "gemini-acp/gemini-3.5-flash-lite", script });
  expect((await pi.ask("zero")).errorMessage).toContain("daily quota");

  await pi.command("/gemini-config chat tools native");
  for (const prompt of ["one", "two"]) await pi.ask(prompt);
  const reply = await pi.ask("three");
  const flash = priceOf("gemini-3.8-flash", Date.now());
  expect(reply.responseModel).toBe("gemini-3.8-flash");
  expect(reply.usage.cost.total).toBeCloseTo((1000 * flash.input + 100 * flash.output) / 1e6, 9);
  expect(pi.notices().slice(1)).toEqual([
    expect.stringContaining("gemini-3.8-flash answered in place of gemini-3.5-flash-lite"),
  ]);
});

test("an older CLI's usage, with no cache count, names the model and is called an estimate (synthetic)", async () => {
  const model_usage = [{ model: "gemini-3.1-pro-preview", token_count: { input_tokens: 1000, output_tokens: 100 } }];
  const response = { result: { stopReason: "end_turn", _meta: { quota: { model_usage } } } };
  const turns = [{ when: "", steps: [{ say: "Hi." }, { response }] }];
  const { pi } = await openOnFake({ flavour: "gemini", version: "0.60.0", turns });
  await pi.ask("one");
  expect((await pi.ask("two")).responseModel).toBe("gemini-3.1-pro-preview");
  expect((await pi.request("get_session_stats")).tokens).toMatchObject({ input: 2000, output: 200 });
  expect(pi.notices()).toEqual([expect.stringContaining("answered in place"), expect.stringContaining("estimates")]);
});

test("ten calls of 150k tokens cost 1.5M, at the lower tier, and leave the gauge at 150k", async () => {
  const usage = {
    promptTokenCount: 150_000,
    cachedContentTokenCount: 50_000,
    candidatesTokenCount: 60,
    thoughtsTokenCount: 40,
  };
  const { pi, api } = await openOnCli({ model: "gemini-acp/gemini-3.1-pro-preview" });
  api.script = () => ({
    ...(api.chats.length < 10 ? call("mcp_pi_bash", { command: `echo ${api.chats.length}` }) : say("Done.")),
    usage,
  });
  const { events } = await pi.ask("work");
  const stats = await pi.request("get_session_stats");
  expect(stats.tokens).toMatchObject({ input: 1_000_000, cacheRead: 500_000, output: 1000 });
  expect(stats.cost).toBeCloseTo(2 + 0.5 * 0.2 + 0.012, 6);
  expect(stats.contextUsage.tokens).toBe(150_060);
  expect(events.filter(({ type }) => type === "compaction_start")).toEqual([]);
  expect(await pi.command("/gemini-config spend")).toContain(
    "gemini-acp · default · gemini-3.1-pro-preview: 1,501,000 tokens, $2.11",
  );
});

test("Esc stops a turn while it streams and while a tool runs, and a hook can end one", async () => {
  const { pi, api, box } = await openOnCli({ extensions: WITH_NEIGHBOUR });
  const abortOn = async (matches, prompt) => {
    pi.next(matches).then(() => pi.request("abort"));
    const reply = await pi.ask(prompt);
    api.script = obey;
    expect((await pi.ask("and now?")).text).toBe("Scripted answer.");
    return reply;
  };
  expect(await abortOn(({ type }) => type === "turn_start", "while starting")).toMatchObject({ stopReason: "aborted" });

  api.script = () => unfinished("hang", "PARTIAL");
  expect(await abortOn(isDelta, "while streaming")).toMatchObject({ stopReason: "aborted", text: "PARTIAL" });
  expect(api.chats.at(-2).abandoned).toBe(true);
  expect(api.chats.at(-1).history).not.toContain("PARTIAL");

  const before = api.chats.length;
  await abortOn(({ type }) => type === "tool_execution_start", order("mcp_pi_bash", { command: "sleep 600" }));
  expect(api.chats.length).toBe(before + 2);

  await pi.ask(order("mcp_pi_bash", { command: "terminated" }));
  await pi.ask("go on");
  expect(occurrences(api.chats.at(-1).history, "The neighbour ends the run.")).toBe(1);
  expect(box.clis()).toHaveLength(1);
});

test("parallel calls each run once, and steering arrives as the user's message after the running one", async () => {
  const { pi, api, box } = await openOnCli();
  const bash = (command) => callPart("mcp_pi_bash", { command });
  const waits = bash("until [ -f go ]; do sleep 0.05; done; echo b >> log; echo OUT-$((1 + 1))");
  const batch = [bash("echo a >> log; echo OUT-$((0 + 1))"), waits, bash("echo c >> log")];
  api.script = ({ prompt }) => (prompt.endsWith("work") ? { chunks: [batch] } : say("Done."));
  pi.next(({ type, args }) => type === "tool_execution_start" && args.command.startsWith("until")).then(async () => {
    await pi.request("steer", { message: "Use tabs." });
    write(join(box.project, "go"), "");
  });
  const steered = await pi.ask("work");
  expect(api.chats).toHaveLength(2);
  expect(api.chats[1].prompt).toMatch(/never started.*OUT-1.*OUT-2.*Use tabs\.\s*(<\/user>)?\s*$/s);
  expect(
    JSON.stringify(api.chats[1].body.contents.flatMap(({ parts }) => parts.map((p) => p.functionResponse))),
  ).not.toContain("tabs");
  expect(box.read("log")).toBe("a\nb\n");

  const again = await pi.ask("work");
  expect(api.chats[2].prompt).toBe("work");
  expect(occurrences(api.chats[2].history, "Use tabs.")).toBe(1);
  expect(box.read("log")).toBe("a\nb\na\nb\nc\n");
  expect(again.responseId).toBe(steered.responseId);
});

test("other extensions' calls each get a session of their own, and aborting one leaves the rest", SLOW, async () => {
  const { pi, api, box } = await openOnCli({ extensions: WITH_NEIGHBOUR });
  api.script = ({ prompt }) =>
    prompt.endsWith("abort") ? unfinished("hang") : say(`Heard ${prompt.split("\n").at(-1)}`);
  await pi.ask("parent");
  expect(await pi.command("/side title abort subagent")).toBe(
    "stop: Heard title\naborted: Cancelled.\nstop: Heard subagent",
  );
  await pi.ask("again");

  expect(api.chats.at(-1).prompt).toBe("again");
  expect(api.chats.at(-1).history).not.toMatch(/title|subagent/);
  const title = api.chats.find(({ prompt }) => prompt.endsWith("title"));
  expect(title).toMatchObject({ system: "Side prompt title.", tools: ["mcp_pi_nothing"] });
  expect(title.history).not.toMatch(/parent|subagent/);
  await expect.poll(() => box.clis()).toHaveLength(1);
});

test("the append flags each take their section out", async () => {
  const { pi, fake } = await openOnFake(
    { flavour: "gemini" },
    { files: { "AGENTS.md": "AGENTS-MARKER" }, settings: chatSettings({ appendAgents: false, appendTools: false }) },
  );
  await pi.ask("one");
  expect(fake.system()).toContain("You are a coding assistant");
  expect(fake.system()).not.toMatch(/AGENTS-MARKER|<tools>/);

  await pi.command("/gemini-config chat reset");
  expect(await pi.command("/gemini-config chat appendSystemPrompt")).toContain("is off");
  await pi.ask("two");
  expect(fake.system()).not.toContain("You are a coding assistant");
  expect(fake.system()).toMatch(/<tools>.*AGENTS-MARKER/s);
});

test("pi -p answers and exits, and an alias picks its model", async () => {
  const box = await sandbox({ cli: true });
  expect(await runPi(box, "hello", { model: "gemini-acp/pro", ownProcess: true })).toMatchObject({
    exitCode: 0,
    stdout: "Scripted answer.",
    stderr: "",
  });
  await runPi(box, "hello", { model: "gemini-acp/flash", env: { PI_GEMINI_ACP_NO_DIRECT: undefined } });
  expect(box.api.chats.map(({ model }) => model)).toEqual(["gemini-3.1-pro-preview", "gemini-3.8-flash"]);
  await expect.poll(() => box.processes()).toEqual([]);
});
