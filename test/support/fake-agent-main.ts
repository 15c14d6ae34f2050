// A scriptable ACP agent. As `agy` it stands in for a program that cannot be installed here, with the oddities that
// its users report. As `gemini` it shows faults that the real CLI cannot be made to. All that it does is synthetic.
import { spawn, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { FakeConfig, Step } from "./fake-agent.ts";

const [folder, ...argv] = process.argv.slice(2);
const config = (): FakeConfig => JSON.parse(readFileSync(join(folder, "config.json"), "utf8"));
const { flavour, version = flavour === "agy" ? "1.5.19" : "0.72.0", start = {} } = config();
const record = (entry: object) =>
  appendFileSync(join(folder, "log.jsonl"), `${JSON.stringify({ pid: process.pid, ...entry })}\n`);
const flag = (name: string) => (argv.includes(name) ? argv[argv.indexOf(name) + 1] : undefined);
const dataFolder = join(
  flag("--gemini-dir") ?? join(homedir(), ".gemini"),
  flag("--app-data-dir") ?? "antigravity-cli",
);

record({ argv, key: process.env.GEMINI_API_KEY });
if (start.stderr) console.error(start.stderr);
if (start.stdout) console.log(start.stdout);
if (start.exit !== undefined) process.exit(start.exit);
if (start.hang) await new Promise(() => setInterval(() => {}, 1000));
if (argv.includes("--version") || argv.includes("--login")) {
  if (argv.includes("--login"))
    writeFileSync(join(folder, "config.json"), JSON.stringify({ ...config(), login: "personal" }));
  console.log(version);
  process.exit(0);
}
if (start.grandchild) {
  const stubborn = "process.on('SIGTERM', () => {}); setInterval(() => {}, 1000) // stubborn";
  spawn(process.execPath, ["-e", stubborn], { stdio: "ignore", detached: true }).unref();
}
if (start.delayMs) await sleep(start.delayMs);

/** A JSON-RPC peer over two streams. Its request ids are strings, as agy's are. */
function peer(input, output, onMessage = (_message) => {}) {
  const waiting = new Map();
  let lastId = 0;
  const send = (message: object) => output.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  let unfinished = "";
  input.setEncoding("utf8").on("data", (text: string) => {
    const lines = (unfinished + text).split("\n");
    unfinished = lines.pop();
    for (const message of lines.map((line) => JSON.parse(line))) {
      if (message.method) onMessage(message);
      else waiting.get(message.id)?.(message.result ?? message);
    }
  });
  const request = (method: string, params: object): Promise<any> =>
    new Promise((resolve) => {
      waiting.set(String(++lastId), resolve);
      send({ id: String(lastId), method, params });
    });
  return { send, request };
}

const MCP_HELLO = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "fake", version } };

async function connectOverStdio({ command, args, env }) {
  const child = spawn(command, args, {
    env: { ...process.env, ...Object.fromEntries(env.map(({ name, value }) => [name, value])) },
  });
  const mcp = peer(child.stdout, child.stdin);
  await mcp.request("initialize", MCP_HELLO);
  mcp.send({ method: "notifications/initialized" });
  record({ tools: (await mcp.request("tools/list", {})).tools });
  return { ...mcp, close: () => child.kill() };
}

async function listOverHttp({ url, headers }) {
  const post = (method: string, params: object, more = {}) =>
    fetch(url, {
      method: "POST",
      headers: {
        ...headers,
        ...more,
        "content-type": "application/json",
        accept: "application/json, text/event-stream",
      },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
    });
  const hello = await post("initialize", MCP_HELLO);
  await (await post("tools/list", {}, { "mcp-session-id": hello.headers.get("mcp-session-id") })).text();
}

const MODELS = [
  ...["low", "medium", "high"].map((level) => `gemini-3.8-flash-${level}`),
  ...["low", "high"].map((level) => `gemini-3.1-pro-${level}`),
  ...["low", "medium", "high", "xhigh"].map((level) => `gemini-4-neon-${level}`),
  "gpt-oss-120b-medium",
];

const sessions = new Map();
let method: string | undefined;
let calls = 0;

const brain = (session, ...path: string[]): string => {
  const file = join(dataFolder, "brain", session.id, ...path);
  mkdirSync(dirname(file), { recursive: true });
  return file;
};
const transcribe = (session, step: object) =>
  appendFileSync(
    brain(session, ".system_generated/logs/transcript_full.jsonl"),
    `${JSON.stringify({ step_index: calls, ...step })}\n`,
  );
const update = (session, body: object) =>
  client.send({ method: "session/update", params: { sessionId: session.id, update: body } });
const chunk = (session, kind: string, text: string) =>
  update(session, { sessionUpdate: kind, content: { type: "text", text } });

function reportContext(session, used = 10_000) {
  session.context = used;
  update(session, { sessionUpdate: "usage_update", used, size: 1_048_576 });
}

/** Returns false if the call was denied, which ends agy's turn. */
async function useTool(session, tool: Step["tool"], perform = async () => {}): Promise<boolean> {
  const { name, args = {}, kind = "other", ask, output, exitCode = 0, diff, leaveOpen } = tool;
  const toolCallId = flavour === "agy" ? `call_${process.pid}${++calls}` : `${name}__${++calls}`;
  const locations = args.Path ? [{ path: args.Path }] : undefined;
  const call = { toolCallId, name, args, kind, title: args.CommandLine ?? `Run ${name}`, locations, rawInput: args };
  const content = diff && [{ type: "diff", path: args.Path, ...diff }];
  const report = (status: string, more = {}) =>
    update(session, { sessionUpdate: "tool_call_update", ...call, status, ...more });
  // agy reports the context size as each model call ends, so before the tool that it called.
  if (flavour === "agy") reportContext(session, session.context);
  update(session, { sessionUpdate: "tool_call", ...call, status: "in_progress" });
  if (ask) {
    report("pending");
    const options = [
      { optionId: "allow", name: "Allow", kind: "allow_once" },
      { optionId: "deny", name: "Deny", kind: "reject_once" },
    ];
    const { outcome } = await client.request("session/request_permission", {
      sessionId: session.id,
      toolCall: { sessionUpdate: "tool_call", ...call, status: "pending", content },
      options,
    });
    record({ permission: outcome.optionId, name });
    report("in_progress");
    if (outcome.optionId !== "allow") return !!report("failed") && false;
  }
  await perform();
  if (tool.run) spawnSync("sh", ["-c", args.CommandLine], { cwd: session.cwd });
  if (leaveOpen) return true;
  if (name === "run_command") {
    const header = `Created At: now\nCompleted At: now\nCommand exited with code ${exitCode}.\n\nCommand output:\n`;
    const text = header + (output ?? "").replaceAll("\n", "\r\n");
    const shown = [{ type: "content", content: { type: "text", text } }];
    report("completed", { rawOutput: { output: text, exit_code: exitCode }, content: shown });
  } else report("completed", { rawOutput: output ?? (diff && {}), content });
  return true;
}

async function callPi(session, name: string, args: object): Promise<string> {
  let text = "";
  await useTool(session, { name: `mcp_pi_${name}`, args, ask: true }, async () => {
    const { content, error } = await (await session.mcp).request("tools/call", { name, arguments: args });
    text = error?.message ?? content.map((part) => part.text).join("\n");
    record({ mcpResult: text });
  });
  return text;
}

function startBackground(session, command: string) {
  const id = `task-${++calls}`;
  writeFileSync(brain(session, `.system_generated/tasks/${id}.log`), `started ${command}\n`);
  transcribe(session, { tool_calls: [{ name: "run_command", args: { CommandLine: command } }] });
  transcribe(session, { content: `Tool is running as a background task with task id: ${session.id}/${id}` });
  session.tasks.push(spawn("sh", ["-c", command], { stdio: "ignore", detached: true }));
}

/** Returns the prompt's response where a step decides it. */
async function play(session, steps: Step[], stopped: AbortSignal): Promise<object | undefined> {
  for (const step of steps) {
    if (stopped.aborted) break;
    if (step.sleep) await sleep(step.sleep, undefined, { signal: stopped }).catch(() => {});
    if (step.think) chunk(session, "agent_thought_chunk", step.think);
    for (let count = 0; step.say && count < (step.times ?? 1); count++) chunk(session, "agent_message_chunk", step.say);
    if (step.context) reportContext(session, step.context);
    if (step.stderr) console.error(step.stderr);
    for (const bytes of step.rawHex ?? [])
      await new Promise((done) => process.stdout.write(Buffer.from(bytes, "hex"), () => setTimeout(done, 20)));
    if (step.tool && !(await useTool(session, step.tool))) break;
    if (step.mcp) chunk(session, "agent_message_chunk", await callPi(session, step.mcp.name, step.mcp.args ?? {}));
    if (step.form)
      record({
        form: await client.request("elicitation/create", {
          sessionId: session.id,
          mode: "form",
          message: "A question.",
          requestedSchema: { type: "object", properties: step.form },
        }),
      });
    if (step.background) startBackground(session, step.background);
    if (step.transcript) transcribe(session, { content: step.transcript });
    if (step.file) writeFileSync(brain(session, step.file.name), step.file.text);
    if (step.later) sleep(300).then(() => play(session, step.later, new AbortController().signal));
    if (step.hold)
      await new Promise((resolve) => step.hold === "until-stopped" && stopped.addEventListener("abort", resolve));
    if (step.die) await new Promise(() => process.stdout.write("", () => process.kill(process.pid, "SIGKILL")));
    if (step.response) return step.response;
  }
  return undefined;
}

function stepsFor(text: string): Step[] {
  for (const [index, { when, once, steps }] of (config().turns ?? []).entries()) {
    const used = join(folder, `used-${index}`);
    if (!new RegExp(when, "s").test(text) || existsSync(used)) continue;
    if (once) writeFileSync(used, "");
    return steps;
  }
  return [{ say: "Fake answer." }, { context: 11_000 }];
}

function stopWork(session) {
  session?.running?.abort("cancelled");
  for (const task of session?.tasks.splice(0) ?? []) process.kill(-task.pid, "SIGKILL");
}

async function open(id: string, { cwd, mcpServers }) {
  const { login = "personal", fallsBack, approvalMode, models = MODELS } = config();
  if (flavour === "agy" && !method && login === "none")
    return { error: { code: -32000, message: "Authentication required" } };
  const stdio = mcpServers.find((server) => server.command);
  sessions.set(id, { id, cwd, tasks: [], mcp: stdio && (await connectOverStdio(stdio)) });
  // The real CLI reads its system prompt as each session opens.
  if (process.env.GEMINI_SYSTEM_MD) record({ system: readFileSync(process.env.GEMINI_SYSTEM_MD, "utf8") });
  const settings = join(cwd, ".gemini/settings.json");
  const bridge = existsSync(settings) && JSON.parse(readFileSync(settings, "utf8")).mcpServers?.pi;
  if (flavour === "gemini" && !start.ignoresBridge && bridge) await listOverHttp(bridge);
  const tier = flavour === "agy" &&
    (!method || fallsBack) &&
    login === "personal" && { id: "g1-pro-tier", name: "Google AI Pro" };
  const availableModels = models.map((modelId) => ({ modelId, name: modelId }));
  return {
    result: {
      sessionId: id,
      models: { availableModels },
      modes: { currentModeId: approvalMode },
      ...(tier && { _meta: { antigravity: { tier } } }),
    },
  };
}

/** As the real programs report them. */
const agentCapabilities = {
  loadSession: true,
  promptCapabilities: { image: true },
  ...(flavour === "agy" ? { sessionCapabilities: { resume: {}, close: {} } } : { mcpCapabilities: { http: true } }),
};

async function answer({ method: name, params }): Promise<object | undefined> {
  const session = sessions.get(params?.sessionId);
  if (config().errors?.[name]) return { error: config().errors[name] };
  switch (name) {
    case "initialize":
      return { result: { protocolVersion: 1, agentInfo: { name: "Fake", version }, agentCapabilities } };
    case "authenticate":
      method = params.methodId;
      return { result: {} };
    case "session/new":
      return open(config().sessionId ?? randomUUID(), params);
    case "session/resume":
      if (!existsSync(join(dataFolder, "brain", params.sessionId)))
        return { error: { code: -32602, message: "session not found" } };
      return open(params.sessionId, params);
    case "session/set_config_option":
      // It comes after the reply, and names a model that is no longer current.
      setTimeout(
        () =>
          update(session, {
            sessionUpdate: "config_option_update",
            configOptions: [{ id: "model", currentValue: "stale" }],
          }),
        10,
      );
      return MODELS.includes(params.value)
        ? { result: { configOptions: [] } }
        : { error: { code: -32602, message: "unknown model" } };
    case "session/close":
      session?.mcp?.close();
      stopWork(session);
      return { result: {} };
    case "session/cancel":
      return void stopWork(session);
    case "session/prompt": {
      session.running?.abort("steered");
      const running = new AbortController();
      session.running = running;
      const text = params.prompt.map((part) => part.text ?? "").join("");
      if (flavour === "agy") transcribe(session, { type: "USER_INPUT", content: "a prompt" });
      update(session, { sessionUpdate: "available_commands_update", availableCommands: [] });
      const response = await play(session, stepsFor(text), running.signal);
      if (running.signal.reason === "steered") return { result: { stopReason: "end_turn" } };
      const usage = {
        inputTokens: 3000,
        outputTokens: 200,
        cachedReadTokens: flavour === "agy" ? 8000 : 0,
        thoughtTokens: 50,
      };
      return response ?? { result: { stopReason: running.signal.aborted ? "cancelled" : "end_turn", usage } };
    }
    default:
      return { result: {} };
  }
}

const client = peer(process.stdin, process.stdout, async (message) => {
  record({ method: message.method, params: message.params });
  const reply = await answer(message);
  if (message.id !== undefined) client.send({ id: message.id, ...reply });
});
// Like the real programs with work in hand, it outlives its input.
if (start.grandchild) setInterval(() => {}, 1000);
else process.stdin.on("end", () => process.exit(0));
