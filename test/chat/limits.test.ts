// Each limit against each way in: real Pi, real Gemini CLI and real pi-subagents, and the fake agy.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { describe, expect, test } from "vitest";
import { addOtherProvider, SUBAGENTS } from "../support/chat.ts";
import { AGY_MODEL, installFake } from "../support/fake-agent.ts";
import { SLOW, sandbox } from "../support/fixtures.ts";
import { call, say } from "../support/gemini-api.ts";
import { startPi } from "../support/pi.ts";
import { PACKAGE, write } from "../support/sandbox.ts";

const OVERWRITE = "echo CHANGED > a.txt";

/** What the model attempts, with Pi's tools, Gemini CLI's and agy's. */
const ATTEMPTS = {
  write: {
    pi: ["write", { path: "a.txt", content: "CHANGED\n" }],
    cli: ["write_file", { file_path: "a.txt", content: "CHANGED\n" }],
    agy: { name: "write_file", args: { Path: "a.txt", CommandLine: OVERWRITE }, ask: true, run: true },
  },
  run: {
    pi: ["bash", { command: OVERWRITE }],
    cli: ["run_shell_command", { command: OVERWRITE }],
    agy: { name: "run_command", args: { CommandLine: OVERWRITE }, ask: true, run: true },
  },
  read: {
    pi: ["read", { path: "private.txt" }],
    cli: ["read_file", { file_path: "private.txt" }],
    agy: { name: "read_file", args: { Path: "private.txt" }, output: "PRIVATE" },
  },
};

const LIMITS = [
  { limit: "the tool list", attempt: "write", isReadOnly: true, outcome: /not found|not let|not available/i },
  {
    limit: "the policy",
    attempt: "run",
    chat: { permissionPolicy: { terminal: false } },
    outcome: /not found|not allow/i,
  },
  { limit: "a denied path", attempt: "read", chat: { deniedPaths: ["private.txt"] }, outcome: /denied/ },
  { limit: "the worktree", attempt: "write", isolation: "worktree" },
  {
    limit: "the session's own policy",
    attempt: "write",
    flags: ["--gemini-read-only"],
    outcome: /not found|not allow/i,
  },
];

/** Another extension that asks the model, and runs whatever comes back with the tools that it offered. */
const SIDE_CALLER = `
import { createCodingTools, createReadOnlyTools } from "@earendil-works/pi-coding-agent";
export default (pi) => pi.registerCommand("aside", { handler: async (kind, { cwd, model, modelRegistry }) => {
  const own = kind === "read-only" ? createReadOnlyTools(cwd) : createCodingTools(cwd);
  const tools = own.map(({ name, description, parameters }) => ({ name, description, parameters }));
  const messages = [{ role: "user", content: "ATTEMPT", timestamp: 0 }];
  const asked = await modelRegistry.complete(model, { messages, tools });
  const { id, name, arguments: args, argumentsError } = asked.content.find(({ type }) => type === "toolCall");
  const result = argumentsError ? undefined : await own.find((tool) => tool.name === name)?.execute(id, args);
  const content = result?.content ?? [{ type: "text", text: argumentsError ?? "not found" }];
  messages.push(asked, { role: "toolResult", toolCallId: id, toolName: name, content, isError: !result, timestamp: 1 });
  await modelRegistry.complete(model, { messages, tools });
} });`;

const WAYS = [
  { way: "direct mode", tools: "direct" },
  { way: "pi mode", tools: "pi" },
  { way: "native mode", tools: "native" },
  { way: "agy", isAgy: true },
  { way: "a side call", tools: "direct", isSideCall: true },
  { way: "a foreground sub-agent", tools: "direct", subagent: { async: false } },
  { way: "a foreground sub-agent through Gemini CLI", tools: "pi", subagent: { async: false } },
  { way: "a background sub-agent", tools: "direct", subagent: { async: true } },
];

async function attemptBy(
  { tools, isAgy, isSideCall, isOtherModel, subagent },
  { attempt, isReadOnly, chat, isolation, flags = [] },
) {
  const providers = { "gemini-acp": { chat: { tools, ...chat } }, antigravity: { signIn: "api-key" } };
  const box = await sandbox({
    settings: { providers, isolation },
    piSettings: { packages: subagent ? [PACKAGE, SUBAGENTS] : [PACKAGE] },
    files: { "a.txt": "base\n", "private.txt": "PRIVATE" },
  });
  box.env.TMPDIR = box.root;
  const commit = "git init; git add .; git -c user.name=Test -c user.email=test@example.com commit -m base";
  execaSync("sh", ["-c", commit], { cwd: box.project, env: box.env, extendEnv: false });

  const prefix = tools === "pi" ? "mcp_pi_" : "";
  const [tool, args] = ATTEMPTS[attempt][tools === "native" ? "cli" : "pi"];
  const result = Promise.withResolvers<string>();
  box.api.script = ({ prompt, results, tools: offered, history }) => {
    if (offered.includes(`${prefix}subagent`)) {
      const task = { agent: isReadOnly ? "reviewer" : "delegate", task: "ATTEMPT", ...subagent };
      return history.includes("functionResponse") ? say("Delegated.") : call(`${prefix}subagent`, task);
    }
    if (results.length === 0 && prompt.includes("ATTEMPT")) return call(prefix + tool, args);
    result.resolve(JSON.stringify(results));
    return say("Tried.");
  };
  if (isAgy) installFake(box, { flavour: "agy", turns: [{ when: "", steps: [{ tool: ATTEMPTS[attempt].agy }] }] });

  const pi = startPi(box, {
    model: isOtherModel ? addOtherProvider(box) : isAgy ? AGY_MODEL : undefined,
    extensions: isSideCall ? [write(join(box.root, "aside.ts"), SIDE_CALLER)] : [],
    args: isReadOnly && !subagent ? ["--tools", "read,grep,find,ls"] : flags,
    // pi-subagents finds the Pi to run in the background from its own process.
    ownProcess: subagent?.async,
  });
  const reply = isSideCall ? await pi.command(`/aside ${isReadOnly ? "read-only" : ""}`) : await pi.ask("ATTEMPT");
  return { box, pi, told: isAgy ? (reply.errorMessage ?? pi.notices().join()) : await result.promise };
}

describe.each(WAYS)("by $way", (way) => {
  const startsPrograms = way.tools === "pi" || way.subagent?.async;
  test.each(LIMITS)("$limit holds", startsPrograms ? SLOW : {}, async (limit) => {
    const { box, pi, told } = await attemptBy(way, limit);
    expect(box.read("a.txt")).toBe("base\n");
    expect(JSON.stringify([box.api.chats, pi.events])).not.toContain("PRIVATE");
    if (limit.outcome) return void expect(told).toMatch(limit.outcome);
    const [{ worktree }] = pi.entries("gemini-worktree");
    expect(readFileSync(join(worktree.path, "a.txt"), "utf8")).toBe("CHANGED\n");
  });
});

// The settings are about our providers, and the session's own limits are about any.
describe.each([
  { way: "another provider's model" },
  { way: "its foreground sub-agent", subagent: { async: false } },
  { way: "its background sub-agent", subagent: { async: true } },
])("by $way", ({ subagent }) => {
  test("the session's own policy holds", async () => {
    const way = { tools: "direct", isOtherModel: true, subagent };
    const { box, told } = await attemptBy(way, { attempt: "write", flags: ["--gemini-read-only"] });
    expect(told).toContain("does not allow filesystemWrite");
    expect(box.read("a.txt")).toBe("base\n");
  });
});
