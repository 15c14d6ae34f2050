// The agents in agents/, run by real pi-subagents for a parent on another provider.
import { expect, test } from "vitest";
import { addOtherProvider, SUBAGENTS } from "../support/chat.ts";
import { AGY_MODEL, installFake } from "../support/fake-agent.ts";
import { SLOW, sandbox } from "../support/fixtures.ts";
import { call, callPart, say } from "../support/gemini-api.ts";
import { startPi } from "../support/pi.ts";
import { PACKAGE } from "../support/sandbox.ts";

const PI_TOOLS = { read: "read", write: "write", path: "path" };
const BRIDGED = { read: "mcp_pi_read", write: "mcp_pi_write", path: "path" };
const NATIVE = { read: "read_file", write: "write_file", path: "file_path" };

/** The sub-agent reads a file, and then tries to overwrite it. */
async function delegate(task, { read, write, path }, options = {}, prepare = (_box) => {}) {
  const box = await sandbox({ ...options, piSettings: { packages: [PACKAGE, SUBAGENTS] }, files: { "a.txt": "BASE" } });
  box.env.TMPDIR = box.root;
  prepare(box);
  const last = Promise.withResolvers<any>();
  box.api.script = (request) => {
    const { tools, results, history } = request;
    if (tools.includes("subagent")) {
      return history.includes("functionResponse")
        ? say(JSON.stringify(results))
        : call("subagent", { task: "Go", ...task });
    }
    const calls = [callPart(read, { [path]: "a.txt" }), callPart(write, { [path]: "a.txt", content: "CHANGED" })];
    const next = calls[history.split('"functionResponse"').length - 1];
    if (next) return { chunks: [[next]] };
    last.resolve(request);
    return say("FINISHED");
  };
  // pi-subagents finds the Pi to run in the background from its own process.
  const pi = startPi(box, { model: addOtherProvider(box), ownProcess: task.async });
  return { box, reply: await pi.ask("Delegate it."), lastRequest: last.promise };
}

const AGENTS = [
  { agent: "gemini-explorer", leaves: "BASE", prompt: "You answer a question about this codebase" },
  { agent: "gemini-worker", leaves: "CHANGED", prompt: "You carry out one coding task" },
];
const WAYS = [
  { way: "on a key", signIn: "api-key", async: false, tools: PI_TOOLS },
  { way: "on a licence", signIn: "code-assist", async: false, tools: BRIDGED },
  { way: "on a licence, in the background and so in native mode", signIn: "code-assist", async: true, tools: NATIVE },
];

for (const { way, signIn, async, tools } of WAYS) {
  test.each(AGENTS)(`$agent works ${way}`, signIn === "api-key" ? {} : SLOW, async ({ agent, leaves, prompt }) => {
    const { box, reply, lastRequest } = await delegate({ agent, async }, tools, { signIn });
    if (!async) expect(reply.text).toContain("FINISHED");
    const request = await lastRequest;
    expect(request.model).toBe("gemini-3.8-flash");
    expect(request.history).toContain("BASE");
    expect(JSON.stringify(request.body)).toContain(prompt);
    expect(request.tools.includes(tools.write)).toBe(leaves === "CHANGED");
    expect(box.read("a.txt")).toBe(leaves);
  });
}

test.each(AGENTS)("$agent is refused on agy's personal sign-in", async ({ agent }) => {
  let fake;
  const { reply } = await delegate({ agent, async: false, model: AGY_MODEL }, PI_TOOLS, {}, (box) => {
    fake = installFake(box, { flavour: "agy" });
  });
  expect(reply.text).toContain("On a personal Google sign-in");
  expect(fake.prompts()).toEqual([]);
});

test("on Gemini CLI's personal sign-in, the task reaches no model", SLOW, async () => {
  const options = { signIn: "code-assist", account: "turned-away" };
  const { box, reply } = await delegate({ agent: "gemini-worker", async: false }, BRIDGED, options);
  expect(reply.text).toMatch(/no longer serves|does not serve|no longer supported/);
  expect(box.api.chats.filter(({ tools }) => !tools.includes("subagent"))).toEqual([]);
});
