// Runs one version of the package in real Pi, and lists what another program could rely on, one fact a line.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { chatSettings } from "../support/chat.ts";
import { connectMcp, runShell } from "../support/executable.ts";
import { AGY_ON_KEY, installFake } from "../support/fake-agent.ts";
import { callPart, grounded, refuse, type Script, say } from "../support/gemini-api.ts";
import { type Pi, startPi } from "../support/pi.ts";
import { createSandbox, type Sandbox, write } from "../support/sandbox.ts";

const COMMAND_LINES = {
  "gemini-config": [
    ...["", "help", "status", "spend", "clear-ban", "clear-rests", "trust", "trust off", "login", "login agy"],
    ...["set chat.tools native", "unset chat.tools", "command", "command status", "permissions"],
    ...["permissions chat terminal ask", "permissions tools filesystemRead on", "permissions chat terminal on"],
    ...["chat", "chat status", "chat tools pi", "chat appendSystemPrompt", "chat appendAgents", "chat appendTools"],
    ...["chat maxHistoryMessages 9", "chat maxHistoryChars 9000", "chat reset"],
    ...["setup", "accounts", "accounts add", "check", "clear-cooldowns"],
    ...["cache clear", "cache clear --tool gemini_search"],
    ...["cache", "recall", "search"].flatMap((it) => [`${it} status`, `${it} disable`, `${it} enable`]),
  ],
  "gemini-model": ["", "pro", "lite", "auto", "flash"],
  "gemini-continuation": ["", "off", "on", "3"],
  "gemini-worktree": ["", "diff", "merge", "discard"],
  "gemini-results": ["", "list", "list all", "find tides", "delete project", "delete all"],
  "gemini-review": ["cancel"],
  "gemini-deep-research": ["", "cancel"],
  gcs: ["", "status", "override true", "override false", "install-a2a", "server status", "server stop"].concat(
    "server start",
    "server restart",
  ),
  "gcs-install-a2a": [""],
  agy: ["", "models", "reset"],
  "agy-tasks": ["", "stop all"],
  "agy-artifacts": [""],
};

const AGY_CALLS = [
  { name: "run_command", args: { CommandLine: "echo hi" }, ask: true, output: "hi", exitCode: 0 },
  { name: "edit_file", args: { Path: "a.md" }, ask: true, diff: { oldText: "Notes", newText: "More" } },
];

const FINDING = { severity: "blocker", file: "a", line: 1, quote: "FAULT", problem: "Wrong.", fix: "Mend it." };
const VERDICT = { claim: 1, verdict: "supported", source: 1, quotation: "The tide is high." };
const SHELL_COMMANDS = ["search", "read", "ask", "review", "status"];

/** The fields whose values a program compares, so that the value is public as well as the type. */
const ENUMERATED = /\.(status|code|phase|retryable|route|state|signIn|kind|mode|provider|version|check|cache\.source)$/;

/** `{ a: [1] }` gives `path: object`, `path.a: array` and `path.a[]: number`. */
function shapeOf(value, path: string): string[] {
  if (value === undefined || value === null) return [];
  if (Array.isArray(value)) return [`${path}: array`, ...value.flatMap((item) => shapeOf(item, `${path}[]`))];
  if (typeof value === "object") {
    return [`${path}: object`, ...Object.entries(value).flatMap(([key, item]) => shapeOf(item, `${path}.${key}`))];
  }
  const isEnumerated = ENUMERATED.test(path) && !path.endsWith("routes[].version");
  return [`${path}: ${isEnumerated ? JSON.stringify(value) : typeof value}`];
}

/** A schema with no `enum` takes any value, and an object takes any input that has its `required` fields. */
function parametersOf(schema, path: string, required: Record<string, string[]>): string[] {
  if (schema.type === "object") required[path] = schema.required ?? [];
  return [
    `${path}: ${schema.type}`,
    ...(schema.enum ?? ["any value"]).map((value) => `${path} takes ${value}`),
    ...Object.entries(schema.properties ?? {}).flatMap(([key, it]) => parametersOf(it, `${path}.${key}`, required)),
    ...(schema.items ? parametersOf(schema.items, `${path}[]`, required) : []),
  ];
}

/** Pi lists what models are sent. A tool also takes its `undeclared` parameters, which Pi passes on as they are. */
function withUndeclared(tools, toolName: string, declared) {
  const { undeclared = [], parameters } = tools.find(({ name }) => name === toolName);
  const others = Object.fromEntries(undeclared.map((name) => [name, parameters.properties[name]]));
  return { ...declared, properties: { ...others, ...declared.properties } };
}

/** Pi's model makes the call that its prompt spells out. The tools' model answers as the question's words ask. */
const script: Script = ({ tools, prompt, results, kind, history }) => {
  if (tools.length > 0) {
    return results.length > 0 ? say("Done.") : { chunks: [[callPart(...(JSON.parse(prompt) as [string, object]))]] };
  }
  if (history.includes("REFUSED")) return refuse(400, "Request contains an invalid argument.");
  if (history.includes("SILENT")) return say("");
  if (history.includes("QUOTA")) return refuse(429, "You exceeded your current quota. limit: 0");
  if (kind === "search") return grounded([["The tide is high.", "https://tides.example/high"]]);
  if (history.includes("FAULT")) return say(JSON.stringify({ findings: [FINDING], validation: ["Run it."] }));
  if (history.includes("CLAIM")) return say(JSON.stringify([VERDICT]));
  return say(history.includes("BATCH") ? '["un"]' : "7");
};

async function observeResults(pi: Pi, box: Sandbox, settings: object): Promise<string[]> {
  const facts: string[] = [];
  const use = async (label: string, name: string, args: object = {}) => {
    const { events } = await pi.ask(JSON.stringify([name, args]));
    const { result, isError } = events.find(({ type }) => type === "tool_execution_end");
    const at = `${name} (${label})`;
    facts.push(`${at} ${isError ? "fails" : "succeeds"}`, ...shapeOf(result.details, `${at} details`));
    facts.push(...shapeOf(result.structuredContent, `${at} structured`));
    if (existsSync(result.details?.fullOutputPath ?? "")) facts.push(`${at} names a real file`);
    return result.details;
  };
  const thrice = async (name: string, args: object, refused: object) => {
    await use("live", name, args);
    await use("refused", name, { ...args, ...refused });
    return use("cached", name, args);
  };
  const document = { url: "https://tides.example/", title: "Tides", text: "The tide is high." };
  const extract = { task: "extract", content: "seven", schema: { type: "integer" } };
  const batch = [{ id: "a", text: "BATCH" }];

  await use("ready", "gemini_status");
  const { responseId } = await thrice("gemini_search", { query: "tides" }, { query: "REFUSED" });
  await thrice("gemini_cli_search", { query: "moon" }, { query: "REFUSED" });
  await thrice("gemini_research", { query: "waves", useCache: true }, { query: "REFUSED" });
  await thrice("gemini_ask", { task: "prompt", prompt: "count", useCache: true }, { prompt: "REFUSED" });
  await use("denied", "gemini_analyze", { paths: ["a.md"] });
  await pi.command("/gemini-config permissions tools filesystemRead on");
  await thrice("gemini_analyze", { paths: ["a.md"] }, { instructions: "REFUSED" });
  await use("secret", "gemini_analyze", { paths: ["id_rsa"] });
  await use("local", "gemini_search", { query: "tide", localDocuments: [document] });
  await use("local", "gemini_research", { query: "tide", sources: [document] });
  await use("extract", "gemini_ask", extract);
  await use("misfit", "gemini_ask", { ...extract, schema: { type: "array" } });
  await use("summarize", "gemini_ask", { task: "summarize", content: "text" });
  await use("bad address", "gemini_ask", { task: "summarize", url: box.api.url });
  await use("code_review", "gemini_ask", { task: "code_review", code: "x" });
  await use("batch", "gemini_ask", { task: "translate", targetLanguage: "French", batch });
  await use("short batch", "gemini_ask", { task: "translate", targetLanguage: "French", batch: [...batch, ...batch] });
  for (const view of ["overview", "raw"]) await use(view, "gemini_results", { action: "get", responseId, view });
  for (const sourceId of ["s1", "s99"]) {
    await use(`source ${sourceId}`, "gemini_results", { action: "get", responseId, view: "source", sourceId });
  }
  await use("recall", "gemini_results", { action: "recall", query: "tides", tool: ["gemini_search"] });
  await use("unknown id", "gemini_results", { action: "get", responseId: "00000000-0000-4000-8000-000000000000" });
  await use("follow-up", "gemini_ask", { followUp: responseId, prompt: "And then?" });
  await use("diff", "gemini_ask", { task: "code_review", diff: "--- a/a\n+++ b/a\n@@ -0,0 +1 @@\n+FAULT\n" });
  await use("claims", "gemini_research", { query: "tide", sources: [document], claims: ["CLAIM"] });
  await use("bad address", "gemini_read", { urls: [box.api.url] });
  await use("declined", "gemini_deep_research", { query: "tides" });
  await use("list", "gemini_deep_research");
  for (const name of ["search", "cli_search", "research", "ask", "analyze", "results", "read"]) {
    await use("invalid", `gemini_${name}`);
  }
  await use("empty", "gemini_ask", { task: "prompt", prompt: "SILENT" });
  await use("quota", "gemini_ask", { task: "prompt", prompt: "QUOTA" });
  await use("out of quota", "gemini_status");

  write(box.settingsFile, { ...settings, routes: ["acp"], recallEnabled: false });
  await use("installed", "gemini_status");
  await use("recall off", "gemini_results", { action: "recall", query: "tides" });
  write(box.settingsFile, { routes: ["acp"], providers: { "gemini-acp": { command: "no-such-gemini" } } });
  await use("missing", "gemini_status");
  await use("missing", "gemini_search", { query: "rain" });
  return facts;
}

/** A line is understood if it is no error, or if it fails otherwise than one whose last word means nothing. */
async function observeCommands(pi: Pi): Promise<string[]> {
  const { commands } = await pi.request("get_commands");
  const errorOf = async (line: string): Promise<string | undefined> => {
    const start = pi.events.length;
    await pi.command(line);
    return pi.events.slice(start).find(({ notifyType }) => notifyType === "error")?.message;
  };
  const facts: string[] = [];
  for (const [name, lines] of Object.entries(COMMAND_LINES)) {
    if (!commands.some((command) => command.name === name)) continue;
    for (const words of lines) {
      const line = `/${name} ${words}`.trim();
      const error = await errorOf(line);
      const last = words.split(" ").at(-1);
      const nonsense = error && last && (await errorOf(line.replace(/\S+$/, "zzz")));
      if (!error) facts.push(`${line} runs`);
      if (!nonsense || nonsense.replaceAll("zzz", last) !== error) facts.push(`${line} is understood`);
    }
  }
  return facts;
}

/** The options of each shell command, and the tools that an MCP client is offered. */
async function observeExecutable(box: Sandbox, executable: string): Promise<string[]> {
  const facts: string[] = [];
  for (const command of SHELL_COMMANDS) {
    const { stdout } = await runShell(box, [command, "--help"], { executable });
    for (const [, option] of stdout.matchAll(/^ +(?:-\w, )?(--[\w-]+)/gm)) facts.push(`pi-gemini ${command} ${option}`);
  }
  const { client, tools } = await connectMcp(box, { executable });
  await client.close();
  return [...facts, ...tools.map(({ name }) => `pi-gemini mcp offers ${name}`)];
}

export async function observe(extension: string, tools: readonly object[]) {
  const settings = { routes: ["api"], override: true, providers: { ...AGY_ON_KEY.providers } };
  Object.assign(settings.providers, chatSettings({ tools: "native" }).providers);
  const box = await createSandbox({ settings, script, files: { "a.md": "Notes", id_rsa: "secret" } });
  try {
    installFake(box, { flavour: "agy", turns: [{ when: "work", steps: AGY_CALLS.map((tool) => ({ tool })) }] });
    const lister = write(
      join(box.root, "lister.ts"),
      `export default (pi) =>
        pi.registerCommand("tools", { handler: (_, ctx) => ctx.ui.notify(JSON.stringify(pi.getAllTools())) });`,
    );
    const pi = startPi(box, { model: "google/gemini-3.8-flash", extensions: [extension, lister] });

    const required: Record<string, string[]> = {};
    const parameters = JSON.parse(await pi.command("/tools"))
      .filter(({ name }) => name.startsWith("gemini_"))
      .flatMap(({ name, parameters }) => parametersOf(withUndeclared(tools, name, parameters), name, required));
    const { models } = await pi.request("get_available_models");
    const results = await observeResults(pi, box, settings);

    write(box.settingsFile, settings);
    await pi.request("set_model", { provider: "antigravity", modelId: "gemini-3.8-flash" });
    await pi.ask("work");
    const cards = ["gemini-activity-start", "gemini-activity"].flatMap((type) => shapeOf(pi.entries(type), type));

    const providers = models.map(({ provider }) => provider).filter((provider) => !provider.startsWith("google"));
    const executable = await observeExecutable(box, join(extension, "bin/pi-gemini.cjs"));
    const facts = { providers, parameters, results, cards, executable, commands: await observeCommands(pi) };
    const sorted = Object.entries(facts).map(([topic, lines]) => [topic, [...new Set<string>(lines)].sort()]);
    return { facts: Object.fromEntries(sorted) as Record<string, string[]>, required };
  } finally {
    await box.dispose();
  }
}
