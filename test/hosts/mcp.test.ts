import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, onTestFinished, test } from "vitest";
import { connectMcp, type McpOptions, mcpOpening, runShell } from "../support/executable.ts";
import { sandbox } from "../support/fixtures.ts";
import { unfinished } from "../support/gemini-api.ts";
import { repositoryIn } from "../support/repository.ts";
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
  test("gets guidance, text alone and progress, and can cancel", async () => {
    const { box, client, tools, use } = await open({}, () => ({ versionNegotiation: { mode } }));
    expect(tools.map(({ name }) => name)).toEqual(expect.arrayContaining(["gemini_search", "gemini_ask"]));
    expect(
      tools.filter((tool) => tool.outputSchema || !tool.title || tool.annotations.destructiveHint !== false),
    ).toEqual([]);
    expect(client.getInstructions()).toContain("Use gemini_search to");
    expect((await client.listPrompts()).prompts).toMatchObject([{ name: "review" }, { name: "research" }]);
    const { messages } = await client.getPrompt({ name: "review", arguments: { change: "main...HEAD" } });
    expect(messages[0].content.text).toMatch(/^Get Gemini's review.*`gemini_review`.*The change.*: main\.\.\.HEAD$/s);
    expect(tools.filter(({ annotations }) => !annotations.readOnlyHint)).toMatchObject([
      { name: "gemini_deep_research" },
    ]);

    const progress: string[] = [];
    const found = await use("gemini_search", { query: "tides" }, { onprogress: (p) => progress.push(p.message) });
    expect(found.text).toMatch(/https:\/\/facts\.example\/scripted.*responseId: /s);
    expect(found.structuredContent).toBeUndefined();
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

  test("counts every root as the project, with its denied paths, and asks again when one joins", async () => {
    const [roots, asked] = [[], []];
    const { box, client, use } = await open(
      { settings: { routes: ["api"], providers: { "gemini-acp": { chat: { deniedPaths: ["private"] } } } } },
      () => ({
        versionNegotiation: { mode },
        capabilities: { roots: { listChanged: true }, elicitation: { form: {} } },
        handlers: {
          "roots/list": () => ({ roots: roots.map((root) => ({ uri: pathToFileURL(root).href })) }),
          "elicitation/create": ({ params }) =>
            asked.push(params.message) && { action: "accept", content: { answer: "Yes, in this project" } },
        },
      }),
    );
    const other = join(box.root, "other");
    const analyze = async (path: string) =>
      (await use("gemini_analyze", { ...ANALYZE, paths: [write(path, "Words.")] })).text;
    roots.push(box.project);
    await analyze(join(box.project, "a.txt"));
    roots.push(other);
    if (mode === "legacy") await client.sendRootsListChanged();
    expect(await analyze(join(other, "b.txt"))).toContain("Scripted answer.");
    expect(await analyze(join(other, "private/c.txt"))).toContain("deniedPaths");
    repositoryIn({ ...box, project: other }).commit();
    write(join(other, "b.txt"), "Other words.");
    expect((await use("gemini_review", { cwd: other, dryRun: true })).text).toContain("b.txt");
    expect(asked).toEqual([expect.not.stringContaining(other), expect.stringContaining(`${box.project} and ${other}`)]);
  });

  test("learns what grants each consent that it cancels by itself", async () => {
    const { box, use } = await open({ files: { "notes.txt": "Here." } }, () => ({
      versionNegotiation: { mode },
      capabilities: { elicitation: { form: {} } },
      handlers: { "elicitation/create": () => ({ action: "cancel" }) },
    }));
    expect((await use("gemini_analyze", ANALYZE)).text).toContain("`pi-gemini permissions tools filesystemRead on`");
    expect((await use("gemini_deep_research", { query: "tides" })).text).toContain(
      "`pi-gemini config set deepResearch.monthlyBudget",
    );
    expect(box.api.requests).toEqual([]);
  });

  test("is told when the settings change the list of tools", async () => {
    let names: string[];
    const onChanged = (_error, tools) => {
      names = tools.map(({ name }) => name);
    };
    const { box, tools } = await open({}, () => ({
      versionNegotiation: { mode },
      listChanged: { tools: { onChanged } },
    }));
    expect(tools.map(({ name }) => name)).not.toContain("gemini_cli_search");
    write(box.settingsFile, { override: true });
    await expect.poll(() => names).toContain("gemini_cli_search");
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
    for (const _refusal of [1, 2, 3]) {
      expect((await use("gemini_search", { query: "tides" })).text).toContain(
        "`pi-gemini config set apiKeyFallback on` in a terminal",
      );
    }
    expect([box.api.requests, box.read(box.settingsFile)]).toEqual([[], expect.not.stringContaining("apiKeyFallback")]);
    expect((await use("gemini_search", { query: "tides" })).text).toContain("route: api");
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

test("a server that was given no key says how to give it one, and nothing of Pi", async () => {
  const { use } = await open({ settings: {}, env: { GEMINI_API_KEY: undefined, PI_GEMINI_ACP_COMMAND: "none-such" } });
  const { text } = await use("gemini_search", { query: "tides" });
  expect(text).toMatch(/`pi-gemini setup` in a terminal.*`env_vars` in Codex/);
  expect(text).not.toMatch(/\bPi\b|\/login|\/gemini-config/);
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
