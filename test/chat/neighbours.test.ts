// What other extensions, and programs built on Pi's SDK, can do to a chat. Real Pi, and real Gemini CLI
// where its own behaviour matters.
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { chatSettings, obey, occurrences, order } from "../support/chat.ts";
import { installFake } from "../support/fake-agent.ts";
import { openOnCli, SLOW, sandbox } from "../support/fixtures.ts";
import { call } from "../support/gemini-api.ts";
import { runPi, startPi } from "../support/pi.ts";
import { PACKAGE, type Sandbox, write } from "../support/sandbox.ts";

const beside = (box: Sandbox, body: string) => ({
  extensions: [PACKAGE, write(join(box.root, "neighbour.ts"), `export default (pi) => { ${body} };`)],
});

test(
  "sessions that share Pi's models each keep their own chat and policy, and end when disposed of",
  SLOW,
  async () => {
    const settings = chatSettings({ permissionPolicy: { terminal: "ask" } });
    const box = await sandbox({ cli: true, settings, script: obey });
    const program = join(PACKAGE, "test/support/sdk-sessions.ts");
    const command = order("mcp_pi_bash", { command: "echo RAN" });
    const { stdout } = await execa(process.execPath, [program, command], {
      cwd: box.project,
      env: box.env,
      extendEnv: false,
    });

    const { parent, children } = JSON.parse(stdout);
    expect(parent.map(({ stopReason, responseId }) => [stopReason, responseId])).toEqual(
      Array(5).fill(["stop", parent[0].responseId]),
    );
    expect(children.map(({ content }) => content[0].text)).toEqual(
      Array(2).fill(expect.stringContaining("nobody to ask")),
    );
    expect(box.api.chats.at(-1).history).not.toContain("echo RAN");
    await expect.poll(() => box.processes()).toEqual([]);
  },
);

test("a tool with an odd name, a boolean schema and half a character in its result works", async () => {
  const box = await sandbox({ cli: true, script: obey });
  const tool = `{ name: "my tool", label: "", description: "Odd.",
    parameters: { type: "object", properties: { value: true, never: false } },
    execute: async (_id, { value }) => ({ content: [{ type: "text", text: value + "😀".slice(0, 1) }] }) }`;
  const pi = startPi(box, beside(box, `pi.registerTool(${tool});`));
  expect((await pi.ask(order("mcp_pi_my_tool", { value: "GIVEN" }))).text).toContain("GIVEN\ufffd");
  expect(box.api.chats[0].tools).toContain("mcp_pi_bash");
});

test(
  "a model that goes on calling an unknown tool, or with unfit arguments, is stopped; after eleven calls it is not",
  SLOW,
  async () => {
    const { pi, api } = await openOnCli();
    api.script = () => (api.chats.length <= 11 ? call("bash") : undefined);
    expect(await pi.ask("work")).toMatchObject({ stopReason: "stop", text: "Done." });

    for (const reply of [call("bash", { command: "true" }), call("mcp_pi_read", { path: "a", limit: "five" })]) {
      api.requests.length = 0;
      api.script = () => ({ ...reply, delayMs: 100 });
      expect((await pi.ask("work")).errorMessage).toContain("kept calling a tool");
      expect(api.chats.length).toBeLessThan(20);
    }
  },
);

test.each([
  [{}, /You are a coding assistant.*<tools>.*AGENTS-MARKER.*<cwd>.*ARRR/s, /ARRR.*ARRR/s],
  [{ appendSystemPrompt: false }, /AGENTS-MARKER.*<cwd>/s, /ARRR|coding assistant/],
  [{ tools: "native", appendAgents: false }, /ARRR/, /AGENTS-MARKER|<cwd>|<docs>/],
])("a system prompt that an extension replaces still follows %j", async (chat, sent, withheld) => {
  const box = await sandbox({ settings: chatSettings(chat), files: { "AGENTS.md": "AGENTS-MARKER\n\nMore." } });
  const fake = installFake(box, { flavour: "gemini" });
  const hook = `pi.on("before_agent_start", ({ systemPrompt }) => ({ systemPrompt: systemPrompt + "\\n\\n<rules>\\nARRR\\n</rules>" }));`;
  await runPi(box, "hello", beside(box, hook));
  const told = fake.system() + fake.prompts()[0];
  expect(told).toMatch(sent);
  expect(told).not.toMatch(withheld);
});

test("an extension that rewrites the folder's section loses none of the prompt", async () => {
  const box = await sandbox({ settings: chatSettings({ tools: "native" }), files: { "AGENTS.md": "AGENTS-MARKER" } });
  const fake = installFake(box, { flavour: "gemini" });
  const hook = `pi.on("before_agent_start", ({ systemPrompt }) => ({ systemPrompt: systemPrompt.replace(/<cwd>.*/s, "REMOTE") }));`;
  await runPi(box, "hello", beside(box, hook));
  expect(fake.prompts()[0]).toMatch(/AGENTS-MARKER.*REMOTE/s);
});

test("a call from another extension's shutdown is answered", async () => {
  const box = await sandbox();
  installFake(box, { flavour: "gemini" });
  const hook = `pi.on("session_shutdown", async (_event, { model, modelRegistry }) => {
    const reply = await modelRegistry.complete(model, { messages: [{ role: "user", content: "Sum up", timestamp: 0 }] });
    console.error("SUMMARY", reply.content[0]?.text);
  });`;
  expect((await runPi(box, "hello", { ...beside(box, hook), ownProcess: true })).stderr).toBe("SUMMARY Fake answer.");
  await expect.poll(() => box.processes()).toEqual([]);
});

test("a side call's tool call can be answered, and one that never is frees its process", SLOW, async () => {
  const box = await sandbox({ cli: true, script: obey, env: { PI_GEMINI_ACP_NO_PREWARM: "1" } });
  const handler = `async (prompt, { model, modelRegistry, ui }) => {
    const tools = [{ name: "report", description: "Reports.", parameters: { type: "object", properties: {} } }];
    const messages = [{ role: "user", content: prompt, timestamp: 0 }];
    await modelRegistry.complete(model, { messages, tools });
    const asked = await modelRegistry.complete(model, { messages, tools });
    const result = { role: "toolResult", toolCallId: asked.content[0].id, toolName: "report", content: [{ type: "text", text: "NOTED" }], isError: false, timestamp: 1 };
    ui.notify((await modelRegistry.complete(model, { messages: [...messages, asked, result], tools })).content[0].text);
  }`;
  const pi = startPi(box, beside(box, `pi.registerCommand("structured", { handler: ${handler} });`));
  expect(await pi.command(`/structured ${order("mcp_pi_report")}`)).toContain("NOTED");
  expect(occurrences(box.api.chats.at(-1).history, "functionResponse")).toBe(1);
  await expect.poll(() => box.clis(), { timeout: 60_000 }).toEqual([]);
});
