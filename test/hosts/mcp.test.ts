import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, onTestFinished, test } from "vitest";
import { connectMcp, type McpOptions, mcpOpening, runShell } from "../support/executable.ts";
import { sandbox } from "../support/fixtures.ts";
import { unfinished } from "../support/gemini-api.ts";
import { type SandboxOptions, write } from "../support/sandbox.ts";

async function open(options: SandboxOptions = {}, mcp: (box) => McpOptions = () => ({})) {
  const box = await sandbox({ settings: { routes: ["api"] }, ...options });
  const connection = await connectMcp(box, mcp(box));
  onTestFinished(() => connection.client.close());
  return { box, ...connection };
}

const ANALYZE = { kind: "file", paths: ["notes.txt"], instructions: "Read it.", bypassCache: true };
/** Gemini CLI is on a Google sign-in but cannot be run, and a stray key is at hand. */
const STRAY_KEY = {
  settings: { providers: { "gemini-acp": { args: ["--acp"], command: "false" } } },
  geminiSettings: { security: { auth: { selectedType: "oauth-personal" } } },
};

describe.for([
  ["2025", "legacy"],
  ["2026", { pin: "2026-07-28" }],
] as const)("a client of the %s protocol", ([, mode]) => {
  test("gets schemas, structured results and progress, and can cancel", async () => {
    const { box, tools, use } = await open({}, () => ({ versionNegotiation: { mode } }));
    expect(tools.map(({ name }) => name)).toEqual(expect.arrayContaining(["gemini_search", "gemini_ask"]));
    expect(tools.filter(({ outputSchema }) => !outputSchema)).toEqual([]);
    expect(tools.filter(({ annotations }) => !annotations.readOnlyHint)).toMatchObject([
      { name: "gemini_deep_research" },
    ]);

    const progress: string[] = [];
    const found = await use("gemini_search", { query: "tides" }, { onprogress: (p) => progress.push(p.message) });
    expect(found.structuredContent.data.results).toMatchObject([{ url: "https://facts.example/scripted" }]);
    expect(progress).not.toEqual([]);
    expect(await use("gemini_search")).toMatchObject({
      isError: true,
      text: expect.stringMatching(/INVALID_PARAMETER.*query/s),
    });
    await expect(use("gemini_nothing")).rejects.toThrow("There is no tool gemini_nothing.");

    box.api.script = () => unfinished("hang", "Half");
    const cancel = new AbortController();
    const cancelled = use("gemini_search", { query: "winds" }, { signal: cancel.signal }).catch(() => "cancelled");
    await expect.poll(() => box.api.requests).toHaveLength(2);
    cancel.abort();
    expect(await cancelled).toBe("cancelled");
    await expect.poll(() => box.api.requests[1].abandoned).toBe(true);
  });

  test("has files read from its first root, once a person agrees", async () => {
    const replies = [
      { action: "decline" },
      { action: "accept", content: {} },
      { action: "accept", content: { answer: "Yes, in this project" } },
    ];
    const { box, use } = await open({ files: { "notes.txt": "In the root." } }, (box) => ({
      cwd: box.home,
      versionNegotiation: { mode },
      capabilities: { roots: {}, elicitation: { form: {} } },
      handlers: {
        "roots/list": () => ({
          roots: ["file:///no/such/folder", pathToFileURL(box.project).href].map((uri) => ({ uri })),
        }),
        "elicitation/create": () => replies.shift(),
      },
    }));
    for (const _refusal of [1, 2]) expect((await use("gemini_analyze", ANALYZE)).isError).toBe(true);
    expect(box.api.requests).toEqual([]);
    for (const _call of [1, 2]) expect((await use("gemini_analyze", ANALYZE)).text).toContain("Scripted answer.");
    expect([replies, box.api.requests[0].history]).toEqual([[], expect.stringContaining("In the root.")]);
  });

  test("is asked before a stray key is billed, and no refusal is saved", async () => {
    const replies = [
      { action: "cancel" },
      { action: "decline" },
      { action: "accept", content: { answer: "No" } },
      { action: "accept", content: { answer: "Yes" } },
    ];
    const { box, use } = await open(STRAY_KEY, () => ({
      versionNegotiation: { mode },
      capabilities: { elicitation: { form: {} } },
      handlers: { "elicitation/create": () => replies.shift() },
    }));
    expect((await use("gemini_search", { query: "tides" })).text).toContain("GEMINI_ACP_ABORTED");
    for (const _refusal of [1, 2]) {
      expect((await use("gemini_search", { query: "tides" })).text).toContain(
        "`pi-gemini config set apiKeyFallback on` in a terminal",
      );
    }
    expect([box.api.requests, box.read(box.settingsFile)]).toEqual([[], expect.not.stringContaining("apiKeyFallback")]);
    expect((await use("gemini_search", { query: "tides" })).structuredContent.route).toBe("api");
    expect(box.read(box.settingsFile)).toContain('"apiKeyFallback": "on"');
  });
});

test("with no elicitation, a call that needs consent fails and names the setting", async () => {
  // This client also claims roots and does not list them, so the working folder is used.
  const { box, use } = await open({ ...STRAY_KEY, files: { "notes.txt": "Here." } }, () => ({
    capabilities: { roots: {} },
  }));
  const [search, analyze] = [await use("gemini_search", { query: "tides" }), await use("gemini_analyze", ANALYZE)];
  expect([search.text, analyze.text]).toEqual(
    [/apiKeyFallback/, /filesystemRead/].map((name) => expect.stringMatching(name)),
  );
  expect(box.api.requests).toEqual([]);
});

/** Sends lines to a server of its own, and resolves to its replies by id. */
async function repliesTo(box, input: string, count: number) {
  const server = runShell(box, ["mcp"], { stdin: "pipe" });
  server.stdin.write(input);
  const replies = {};
  for await (const line of server) {
    const { id, ...reply } = JSON.parse(line);
    replies[id] = reply;
    if (Object.keys(replies).length === count) server.stdin.end();
  }
  return replies as any;
}

test("a request as large as the docs allow is answered, a larger one gets an error, and the server goes on", async () => {
  const box = await sandbox({ settings: { routes: ["api"] } });
  const image = (mebibytes: number) => {
    const bytes = Buffer.alloc(mebibytes * 2 ** 20);
    Buffer.from("89504e470d0a1a0a", "hex").copy(bytes);
    const args = { kind: "image", imageDataBase64: bytes.toString("base64"), mimeType: "image/png" };
    return { name: "gemini_analyze", arguments: args };
  };
  const idLast = JSON.stringify({ method: "tools/call", params: image(25), jsonrpc: "2.0", id: "last" });
  const input = `${mcpOpening(["tools/call", image(25)], ["tools/call", image(19)])}${idLast}\n`;
  const replies = await repliesTo(box, input, 4);
  for (const id of [1, "last"]) expect(replies[id].error.message).toContain("over 32 MiB");
  expect(replies[2].result.content[0].text).toContain("Scripted answer.");
});

test("a requestState that the server did not issue is refused, and an answer to no question is ignored", async () => {
  const box = await sandbox({ settings: { routes: ["api"] }, files: { "notes.txt": "Private." } });
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientInfo": { name: "test", version: "1" },
    "io.modelcontextprotocol/clientCapabilities": { elicitation: { form: {} } },
  };
  const call = (id: number, more = {}) =>
    `${JSON.stringify({ jsonrpc: "2.0", id, method: "tools/call", params: { name: "gemini_analyze", arguments: ANALYZE, _meta, ...more } })}\n`;
  const { inputRequests, requestState } = (await repliesTo(box, call(1), 1))[1].result;
  const yes = { [Object.keys(inputRequests)[0]]: { action: "accept", content: { answer: "Yes, in every project" } } };
  const rounds = [
    { requestState: JSON.stringify(yes) },
    { requestState, inputResponses: yes },
    { inputResponses: yes },
  ];
  const replies = await repliesTo(box, rounds.map((more, id) => call(id, more)).join(""), 3);
  for (const id of [0, 1]) expect(replies[id].error.message).toContain("requestState");
  expect([replies[2].result.resultType, box.api.requests]).toEqual(["input_required", []]);
});

test("gemini_cli_search is listed only while the override is on", async () => {
  const { box, client, tools } = await open();
  const isListed = (listed) => listed.some(({ name }) => name === "gemini_cli_search");
  write(box.settingsFile, { override: true });
  expect([isListed(tools), isListed((await client.listTools()).tools)]).toEqual([false, true]);
});

test("only protocol goes to stdout, a worker loads no MCP server, and closing stdin ends every child", async () => {
  const box = await sandbox({ settings: { routes: ["acp"], cacheEnabled: "maybe" }, env: { GEMINI_CLI: "1" } });
  const marker = join(box.root, "loaded");
  const geminiSettings = join(box.home, ".gemini/settings.json");
  // "pi" is the name under which a chat's CLI is allowed our bridge.
  const mcpServers = Object.fromEntries(
    ["pi", "pi-gemini"].map((name) => [name, { command: "touch", args: [marker] }]),
  );
  write(geminiSettings, { ...JSON.parse(readFileSync(geminiSettings, "utf8")), mcpServers });
  box.api.script = () => unfinished("hang", "Half");

  const server = runShell(box, ["mcp"], { stdin: "pipe" });
  server.stdin.write(mcpOpening(["tools/call", { name: "gemini_search", arguments: { query: "tides" } }]));
  await expect.poll(() => box.api.requests).not.toEqual([]);
  expect(box.clis()).not.toEqual([]);
  server.stdin.end();
  const { stdout, stderr, exitCode } = await server;
  expect(stdout.split("\n").map((line) => JSON.parse(line).jsonrpc)).toEqual(["2.0"]);
  expect([exitCode, stderr, existsSync(marker)]).toEqual([0, expect.stringContaining("cacheEnabled"), false]);
  await expect.poll(() => box.processes()).toEqual([]);
});

test("SIGTERM while a Deep Research job starts does not lose its id", async () => {
  const { box, client, use } = await open({ settings: { routes: ["api"], deepResearch: { monthlyBudget: 20 } } });
  const { interactions } = box.api;
  const answer = interactions.answer.bind(interactions);
  interactions.answer = (request) => {
    process.kill((client.transport as any).pid, "SIGTERM");
    return { ...answer(request), delayMs: 200 };
  };
  await expect(use("gemini_deep_research", { query: "tides" })).rejects.toThrow();
  const folder = join(box.home, ".pi/gemini-acp/deep-research");
  expect(JSON.parse(readFileSync(join(folder, readdirSync(folder)[0]), "utf8"))).toMatchObject({
    interactionId: "v1_task1",
  });
});
