// Real Pi against the fake agy, on an API key. Every case here is synthetic.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { addMcpServer, addSkill, isDelta, obey, occurrences, order, WITH_NEIGHBOUR } from "../support/chat.ts";
import { AGY_MODEL, AGY_ON_KEY, type FakeConfig, installFake } from "../support/fake-agent.ts";
import { openOnFake, sandbox } from "../support/fixtures.ts";
import { say } from "../support/gemini-api.ts";
import { PIXEL } from "../support/neighbour-extension.ts";
import { runPi, startPi } from "../support/pi.ts";
import { PACKAGE, write } from "../support/sandbox.ts";

const model = AGY_MODEL;
const open = (turns: FakeConfig["turns"], options = {}) =>
  openOnFake({ flavour: "agy", turns }, { settings: AGY_ON_KEY, ...options });
const command = (CommandLine: string, more = {}) => ({
  tool: { name: "run_command", kind: "execute", args: { CommandLine }, ask: true, run: true, ...more },
});

test("text, thoughts, images, usage and models, in one process and one conversation", async () => {
  const steps = [{ think: "Hmm." }, { say: "There " }, { say: "you are." }, { context: 9000 }, { context: 11_368 }];
  const { pi, fake } = await open([{ when: "look", steps }]);
  const image = { type: "image", data: PIXEL, mimeType: "image/png" };
  const reply = await pi.ask("look", { images: [image] });
  expect(reply.content).toEqual([
    { type: "thinking", thinking: "Hmm." },
    { type: "text", text: "There you are." },
  ]);
  expect(fake.received("session/prompt")[0].prompt).toEqual([{ type: "text", text: "look" }, image]);
  expect(await pi.request("get_session_stats")).toMatchObject({
    tokens: { input: 3000, cacheRead: 8000, output: 200 },
    contextUsage: { tokens: 11_368 },
  });

  expect(await pi.command("/agy models")).toMatch(/gemini-3.1-pro {2}\(low, high\).*gpt-oss-120b-medium$/s);
  await pi.request("set_model", { provider: "antigravity", modelId: "gemini-3.1-pro" });
  expect((await pi.request("get_available_thinking_levels")).levels).toEqual(["low", "high"]);
  await pi.ask("/plan it");
  await pi.request("set_model", { provider: "antigravity", modelId: "gpt-oss-120b-medium" });
  await pi.ask("three");
  expect(fake.received("session/set_config_option").map(({ value }) => value)).toEqual([
    "gemini-3.8-flash-medium",
    "gemini-3.1-pro-high",
    "gpt-oss-120b-medium",
  ]);
  expect(fake.prompts()).toEqual(["look", "\u200b/plan it", "three"]);
  expect(fake.running()).toHaveLength(1);
});

test("each kind of call gets a card, and nothing is run again for it", async () => {
  const tool = (name: string, args: object, more = {}) => ({ tool: { name, args, ...more } });
  const steps = [
    tool("read_file", { Path: "/nowhere/a" }, { output: "1: as agy saw it" }),
    tool("grep_search", { Query: "needle" }),
    tool("edit_file", { Path: "/nowhere/a" }, { ask: true, diff: { oldText: "old\n", newText: "new\n" } }),
    command("echo ran >> log", { output: "one\ntwo\n", exitCode: 3 }),
    tool("search_web", { query: "weather" }),
    tool("read_url_content", { Url: "https://example.com" }),
    tool("mcp_pi_hole_lookup", { id: 7 }, { ask: true }),
    tool("invoke_subagent", { Role: "Researcher", Prompt: "dig" }),
    tool("schedule", { DurationSeconds: 5, Prompt: "wake" }),
    tool("teleport", { to: "mars", toolSummary: "Leave" }),
    { say: "Done." },
  ];
  const { pi, box } = await open([{ when: "", steps }]);
  await pi.ask("go");
  expect(pi.entries("gemini-activity")).toMatchObject([
    { kind: "read", title: "/nowhere/a", output: "1: as agy saw it" },
    { kind: "find", title: "needle" },
    { kind: "edit", patch: "-1 old\n+1 new" },
    { kind: "command", title: "echo ran >> log", output: "one\ntwo\n", exitCode: 3 },
    { kind: "web-search", title: "weather" },
    { kind: "fetch", title: "https://example.com" },
    { kind: "mcp", title: 'pi_hole_lookup {"id":7}' },
    { kind: "timer", title: "5 s: wake" },
    { kind: "other", tool: "teleport", title: 'Leave {"to":"mars"}' },
    { kind: "subagent", title: "Researcher: dig", status: "done" },
  ]);
  expect(box.read("log")).toBe("ran\n");
});

test("a denial ends the turn and is not continued; questions become dialogs; an unasked call is stopped", async () => {
  const choices = [
    { const: "1", title: "Red" },
    { const: "2", title: "Blue" },
  ];
  const form = {
    q1: { type: "string", title: "Colour?", oneOf: choices },
    q1_other: { type: "string" },
    q2: { type: "string", title: "Shade?", oneOf: choices },
    q2_other: { type: "string" },
  };
  const { pi, fake, box } = await open([
    { when: "^denied", steps: [command("touch made"), { say: "Never said." }] },
    { when: "^question", steps: [{ form }, { say: "Thanks." }] },
    { when: "^unasked", steps: [command("true", { ask: false }), { hold: "until-stopped" }] },
    { when: "left open", steps: [command("true", { ask: false, leaveOpen: true }), { say: "Started." }] },
  ]);
  await pi.command("/gemini-config permissions chat terminal ask");
  const answers = ["Deny", "Blue", "Something else…", "Teal", "Send them"];
  pi.onDialog = () => ({ value: answers.shift() });
  expect(await pi.ask("denied")).toMatchObject({ stopReason: "stop", text: "" });
  expect(pi.notices().at(-1)).toBe("The denial ended agy's turn. Say how to go on.");
  expect(pi.entries("gemini-activity")).toMatchObject([{ status: "denied" }]);
  expect(existsSync(join(box.project, "made"))).toBe(false);

  await pi.ask("question");
  expect(fake.log().find(({ form }) => form).form).toEqual({
    action: "accept",
    content: { q1: "2", q2_other: "Teal" },
  });
  expect((await pi.ask("unasked")).errorMessage).toContain("ran run_command without asking");
  await pi.command("/gemini-config permissions chat filesystemRead off");
  expect((await pi.ask("read")).errorMessage).toContain("agy reads the project without asking");
  expect(fake.prompts()).toEqual(["denied", "question", "unasked"]);
  await pi.command("/gemini-config permissions chat filesystemRead on");
  expect((await pi.ask("left open")).errorMessage).toContain("ran run_command without asking");
  expect(fake.starts().join()).not.toContain("skip-permissions");
});

test("a search of contents that agy asks about is refused where it would read a denied path (synthetic)", async () => {
  const search = { name: "grep_search", kind: "search", args: { Query: "KEY" }, ask: true };
  const { pi, box } = await open([{ when: "", steps: [{ tool: search }] }]);
  await pi.command("/gemini-config set deniedPaths secrets");
  // agy would not start beside a denied file, so this one appears later.
  await pi.ask("search");
  write(join(box.project, "secrets/key"), "KEY");
  await pi.ask("search");
  expect(pi.notices().join()).toContain("That search would read");
});

test("a pattern in deniedPaths refuses what agy asks about, and stops a read that it does not (synthetic)", async () => {
  const read = (ask) => ({ tool: { name: "read_file", kind: "read", args: { Path: "certs/site.key" }, ask } });
  const { pi } = await open([
    { when: "^asked", steps: [read(true)] },
    { when: "unasked", steps: [read(false), { say: "The key is 42." }] },
  ]);
  await pi.command("/gemini-config set deniedPaths *.key");
  await pi.ask("asked");
  expect(pi.notices().join()).toMatch(/Denied read_file.*site\.key/);
  expect((await pi.ask("unasked")).errorMessage).toContain("ran read_file without asking");
});

test("steering goes in as a second prompt, and the conversation continues afterwards", async () => {
  const { pi, fake } = await open([
    { when: "^work", steps: [{ say: "Starting." }, { hold: "until-stopped" }] },
    { when: "^use tabs", steps: [{ say: "With tabs." }] },
  ]);
  pi.next(isDelta).then(() => pi.request("prompt", { message: "use tabs", streamingBehavior: "steer" }));
  const { messages, text } = await pi.ask("work");
  expect(text).toBe("With tabs.");
  expect(messages.filter(({ role }) => role !== "system").map(({ role }) => role)).toEqual([
    "user",
    "assistant",
    "user",
    "assistant",
  ]);
  await pi.ask("next");
  expect(fake.prompts()).toEqual(["work", "use tabs", "next"]);
  expect(fake.received("session/cancel")).toEqual([]);
});

test("a restart resumes and repeats nothing; a lost conversation, a branch and a compaction rebuild", async () => {
  const { pi, fake, box } = await open([{ when: "^first", steps: [{ say: "FIRST-ANSWER" }] }], {
    piSettings: { compaction: { keepRecentTokens: 1 } },
  });
  await pi.ask("first");
  await pi.quit();
  expect((await runPi(box, "second", { model, args: ["-c"] })).stdout).toBe("Fake answer.");
  expect(fake.prompts()).toEqual(["first", "second"]);
  expect(fake.received("session/resume")).toMatchObject([{ sessionId: fake.received("session/prompt")[0].sessionId }]);

  rmSync(join(box.home, ".pi/gemini-acp/antigravity"), { recursive: true });
  const resumed = startPi(box, { model, args: ["-c"], extensions: WITH_NEIGHBOUR });
  await resumed.ask("third");
  expect(resumed.notices()).toEqual(["agy could not resume its conversation, so a new one starts."]);
  expect(fake.prompts().at(-1)).toMatch(/first.*FIRST-ANSWER.*second.*third/s);

  await resumed.command("/goto FIRST-ANSWER");
  await resumed.ask("branch");
  expect(fake.prompts().at(-1)).toMatch(/FIRST-ANSWER/);
  expect(fake.prompts().at(-1)).not.toMatch(/second|third/);

  const chat = fake.received("session/prompt").at(-1).sessionId;
  await resumed.request("compact");
  expect(fake.received("session/prompt").filter(({ sessionId }) => sessionId === chat)).toHaveLength(1);
  await resumed.ask("after");
  expect(fake.prompts().at(-1)).not.toContain("FIRST-ANSWER");
});

test("history stays under agy's silent limit in bytes, and a prompt past it is refused", async () => {
  const { pi, fake } = await open([]);
  for (const letter of "本語字") await pi.ask(letter.repeat(30_000));
  await pi.command("/agy reset");
  await pi.ask("now");
  expect(Buffer.byteLength(fake.prompts().at(-1))).toBeLessThan(112 * 1024);
  expect(fake.prompts().at(-1)).toMatch(/left out.*字.*now/s);
  expect((await pi.ask("本".repeat(40_000))).errorMessage).toContain("silently cuts a prompt over 112 KiB");
  expect((await pi.ask("shorter")).text).toBe("Fake answer.");
});

test("a quota notice shows its reset time; a crash after a command goes on from the record", async () => {
  const { pi, fake, box } = await open([
    {
      when: "^quota$",
      steps: [
        { say: "Working." },
        { context: 5 },
        { say: "\n⚠ Individual quota reached." },
        { say: " Resets in 166h35m43s." },
      ],
    },
    { when: "EFFECT", steps: [{ say: "Recovered." }] },
    { when: "crash", steps: [command("echo ran >> log", { output: "EFFECT" }), { die: true }] },
    { when: "nothing", steps: [] },
  ]);
  expect(await pi.ask("quota")).toMatchObject({
    text: "Working.",
    errorMessage: expect.stringContaining("resets in 7 days"),
  });
  expect((await pi.ask("nothing")).errorMessage).toContain("no answer");
  expect(fake.prompts()).toHaveLength(2);
  expect((await pi.ask("crash")).text).toBe("Recovered.");
  expect(box.read("log")).toBe("ran\n");
});

test("Pi's skills and MCP tools run as Pi's own calls, and only in the Pi that offered them", async () => {
  const box = await sandbox({ settings: AGY_ON_KEY });
  addSkill(box, "tidy");
  addSkill(box, "manual", "disable-model-invocation: true\n");
  addMcpServer(box, "direct");
  const shout = { mcp: { name: "mcp__loud__shout", args: { text: "hey" } } };
  const fake = installFake(box, {
    flavour: "agy",
    turns: [
      { when: "^skill", steps: [{ mcp: { name: "skill", args: { name: "tidy" } } }] },
      { when: "^shout", steps: [shout] },
      { when: "^unknown", steps: [{ mcp: { name: "bash" } }, { later: [shout] }] },
    ],
  });
  const offered = () => fake.log().findLast(({ tools }) => tools).tools;
  const [one, two] = ["1", "2"].map((SHOUT_SUFFIX) => startPi(box, { model, env: { SHOUT_SUFFIX } }));
  const skill = await one.ask("skill");
  expect(skill.text).toContain("The steps of tidy.");
  expect(skill.events.filter(({ type }) => type === "tool_execution_end")).toMatchObject([{ toolName: "read" }]);
  expect(offered().find(({ name }) => name === "skill").inputSchema.properties.name.enum).toEqual(["tidy"]);
  expect((await Promise.all([one.ask("shout"), two.ask("shout")])).map(({ text }) => text)).toEqual(["HEY1", "HEY2"]);

  expect((await one.ask("unknown")).text).toBe("There is no tool bash.");
  await expect.poll(() => fake.log().at(-1).mcpResult).toContain("none is under way");
  expect(one.entries("gemini-activity").map(({ tool }) => tool)).toEqual(["mcp_pi_bash"]);

  await runPi(box, "hello", { model, args: ["--no-skills"] });
  expect(offered().map(({ name }) => name)).toEqual(["mcp__loud__shout", "wait"]);
  await runPi(box, "hello", { model, env: { PI_ANTIGRAVITY_PI_TOOL_BRIDGE: "0" } });
  expect(fake.received("session/new").at(-1)._meta.antigravity.systemPrompt.append).toContain("tidy/SKILL.md");
  expect(fake.received("session/new").at(-1).mcpServers).toEqual([]);
});

test("MCP tools with Pi's default exposure are reached through codemode", async () => {
  const box = await sandbox({ settings: AGY_ON_KEY });
  addMcpServer(box);
  const code = 'return await tools.mcp__loud__shout({ text: "hey" });';
  installFake(box, { flavour: "agy", turns: [{ when: "", steps: [{ mcp: { name: "codemode", args: { code } } }] }] });
  expect((await runPi(box, "shout", { model })).stdout).toContain("HEY");
});

test("the agy route answers a search with the sources in its transcript, and never on a personal sign-in", async () => {
  const transcript =
    'The search for "tides" returned the following summary:\nThe moon pulls the sea.[1]\n\nSources:\n[1] [Tides](https://sea.example/tides)';
  const steps = [
    { tool: { name: "search_web", args: { query: "tides" } } },
    { transcript },
    command("touch made"),
    { say: "Never said." },
  ];
  const box = await sandbox({
    settings: { ...AGY_ON_KEY, routes: ["agy"] },
    script: (request) => obey(request) ?? say("?"),
  });
  const fake = installFake(box, { flavour: "agy", turns: [{ when: "tides", steps }] });
  const pi = startPi(box, { model: "google/gemini-3.8-flash" });
  const search = async (query: string) =>
    (await pi.ask(order("gemini_search", { query }))).messages.find(({ role }) => role === "toolResult");

  const found = await search("tides");
  expect(found.details.route).toBe("agy");
  expect(found.content[0].text).toMatch(/The moon pulls the sea\.\s?\[1\].*https:\/\/sea\.example\/tides/s);
  expect(fake.log().filter(({ permission }) => permission)).toMatchObject([{ permission: "deny" }]);
  expect(occurrences(JSON.stringify(fake.received("session/new")), box.project)).toBe(0);

  await pi.command("/gemini-config set signIn google");
  expect(await search("tides again")).toMatchObject({
    isError: true,
    content: [{ text: expect.stringMatching(/personal.*API key/s) }],
  });
  expect(fake.prompts()).toHaveLength(1);
});

test("a subagent or a background task at work is no stall, and a task outlives another turn's failure", async () => {
  const subagent = { tool: { name: "invoke_subagent", args: { Role: "Researcher", Prompt: "dig" } } };
  const { pi, fake, box } = await open(
    [
      { when: "^delegate$", steps: [subagent, { sleep: 3500 }, { say: "Back." }] },
      { when: "^serve$", steps: [{ background: "sleep 600" }, { sleep: 3500 }, { say: "Serving." }] },
      { when: "^quota$", steps: [{ say: "Usage Limit Reached" }] },
    ],
    { env: { PI_GEMINI_ACP_PROMPT_IDLE_TIMEOUT_MS: "2000" } },
  );
  for (const prompt of ["delegate", "serve", "quota"]) await pi.ask(prompt);
  expect(fake.prompts()).toEqual(["delegate", "serve", "quota"]);
  expect(box.processes(/^sleep 600/)).toHaveLength(1);
  await pi.ask("rebuild");
  expect(pi.notices()).toEqual(["Stopped 1 background task."]);
});

test("a summary of more than a prompt can hold rides in the instructions", async () => {
  const turns = [{ when: "^long", steps: [{ say: "word ".repeat(14_000) }] }];
  const { pi, fake } = await open(turns, { piSettings: { compaction: { keepRecentTokens: 1 } } });
  for (const prompt of ["long FIRST", "long", "long", "short"]) await pi.ask(prompt);
  await pi.request("compact");
  expect(
    fake.received("session/new").some(({ _meta }) => /FIRST.{200000}/s.test(_meta?.antigravity.systemPrompt.append)),
  ).toBe(true);
  expect(Math.max(...fake.prompts().map(({ length }) => length))).toBeLessThan(112 * 1024);
});

test("a forbidden call between turns is stopped and said", async () => {
  const later = [command("true", { ask: false })];
  const { pi, fake } = await open([{ when: "", steps: [{ say: "Done." }, { later }] }]);
  await pi.command("/gemini-config permissions chat terminal off");
  await pi.ask("go");
  await expect.poll(() => pi.notices().at(-1)).toContain("ran run_command without asking");
  await expect.poll(() => fake.received("session/cancel")).toHaveLength(1);
});

test("compaction during a bridged call happens once, and other extensions' calls stay out of the conversation", async () => {
  const box = await sandbox({ settings: AGY_ON_KEY, piSettings: { compaction: { keepRecentTokens: 1 } } });
  addMcpServer(box, "direct");
  const fake = installFake(box, {
    flavour: "agy",
    turns: [
      { when: "<conversation>", steps: [{ say: "THE-SUMMARY" }] },
      { when: "HEY", steps: [{ say: "Finished." }, { context: 9000 }] },
      { when: "work$", steps: [{ context: 1_040_000 }, { mcp: { name: "mcp__loud__shout", args: { text: "hey" } } }] },
    ],
  });
  const pi = startPi(box, { model, extensions: WITH_NEIGHBOUR });
  await pi.ask("EARLY-WORDS");
  const { text, events } = await pi.ask("work");
  expect(text).toBe("Finished.");
  expect(events.filter(({ type }) => /^(compaction|tool_execution)_end$/.test(type))).toHaveLength(2);
  expect(fake.prompts().at(-1)).toMatch(/THE-SUMMARY.*HEY/s);

  const chat = fake.received("session/prompt").at(-1).sessionId;
  expect(await pi.command("/side title subagent")).toBe("stop: Fake answer.\nstop: Fake answer.");
  await pi.ask("next");
  const sent = fake.received("session/prompt").slice(-3);
  expect(sent.map(({ sessionId }) => sessionId === chat)).toEqual([false, false, true]);
  expect(new Set(sent.map(({ sessionId }) => sessionId)).size).toBe(3);
});

test("a tool of pi-mcp-adapter's is offered, and another extension's is not", async () => {
  const box = await sandbox({ settings: AGY_ON_KEY });
  const extensionFor = (folder: string, name: string) =>
    write(
      join(box.root, folder, "index.ts"),
      `export default (pi) => pi.registerTool({ name: "${name}", label: "", description: "A tool.",
        parameters: { type: "object", properties: {} }, execute: async () => ({ content: [{ type: "text", text: "RAN" }] }) });`,
    );
  const fake = installFake(box, { flavour: "agy", turns: [{ when: "", steps: [{ mcp: { name: "mcp" } }] }] });
  const extensions = [PACKAGE, extensionFor("pi-mcp-adapter", "mcp"), extensionFor("other", "unrelated")];
  expect((await runPi(box, "hello", { model, extensions })).stdout).toBe("RAN");
  const { tools } = fake.log().findLast(({ tools }) => tools);
  expect(tools.map(({ name }) => name)).toEqual(["mcp", "wait"]);
});

test.for([
  ["business", 1],
  ["api-key", 0],
])("on a %s sign-in, costs are called list-price estimates %i times", async ([signIn, times]) => {
  const { pi } = await open([{ when: "", steps: [{ say: "Answer." }, { context: 9000 }] }], {
    settings: { providers: { antigravity: { signIn } } },
  });
  for (const prompt of ["one", "two"]) expect((await pi.ask(prompt)).text).toBe("Answer.");
  expect(pi.notices().filter((text) => text.includes("list-price estimates"))).toHaveLength(times);
});

test("reset holds on a branch whose conversation is not the live one", async () => {
  const turns = [
    { when: "^one$", steps: [{ say: "FIRST" }] },
    { when: "^two$", steps: [{ say: "SECOND" }] },
  ];
  const { pi } = await open(turns, { extensions: WITH_NEIGHBOUR });
  await pi.ask("one");
  const { responseId } = await pi.ask("two");
  await pi.command("/goto FIRST");
  expect((await pi.ask("elsewhere")).responseId).not.toBe(responseId);
  await pi.command("/goto SECOND");
  await pi.command("/agy reset");
  expect((await pi.ask("three")).responseId).not.toBe(responseId);
});

test("agy may write its own artifacts unasked, and nothing else", async () => {
  const { pi, fake, box } = await open([]);
  const writes = (Path: string) => [{ tool: { name: "write_file", args: { Path } } }, { say: "Written." }];
  const plan = join(box.home, ".pi/gemini-acp/antigravity/api-key/brain/1/plan.md");
  fake.configure({
    turns: [
      { when: "plan$", steps: writes(plan) },
      { when: "code$", steps: writes(join(box.project, "a.ts")) },
    ],
  });
  await pi.command("/gemini-config permissions chat filesystemWrite ask");
  expect((await pi.ask("plan")).text).toBe("Written.");
  expect((await pi.ask("code")).errorMessage).toContain("ran write_file without asking");
});
