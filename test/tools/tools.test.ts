import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Value } from "typebox/value";
import { expect, test } from "vitest";
import { TOOLS } from "../../src/features/tools.ts";
import { declarationOf } from "../../src/toolbox/define.ts";
import { runtimeOn } from "../support/fixtures.ts";
import { call, grounded, refuse, say, unfinished } from "../support/gemini-api.ts";
import { write } from "../support/sandbox.ts";
import { PNG } from "../toolbox/tools/support.ts";
import { openTools } from "./support.ts";

const IN_EVERY_PROJECT = { value: "Yes, in every project" };

test("the schemas are small and plain, and each example fits its own", () => {
  const declared = TOOLS.map(declarationOf);
  // Every request to a model carries these, so they may take about 3,000 tokens.
  expect(JSON.stringify(declared).length).toBeLessThanOrEqual(12_000);
  const fields = TOOLS.flatMap(({ parameters }) => Object.entries<any>(parameters.properties));
  expect(fields.filter(([, field]) => !field.description && !field.enum)).toEqual([]);
  const keywordsIn = ({ properties = {}, items, ...rest }) => [
    ...Object.keys(rest),
    ...[...Object.values(properties), items].filter(Boolean).flatMap(keywordsIn),
  ];
  const keywords = new Set(JSON.parse(JSON.stringify(declared)).flatMap(({ parameters }) => keywordsIn(parameters)));
  expect([...keywords].sort()).toEqual(["description", "enum", "required", "type"]);
  for (const { parameters, example } of TOOLS) expect(Value.Check(parameters, example)).toBe(true);
});

test("a search is one call, is billed, cached, stored and recalled", async () => {
  const usage = { promptTokenCount: 1000, candidatesTokenCount: 200, totalTokenCount: 1200 };
  const claims = grounded([
    ["東京は晴れ😀。", "https://tenki.example/tokyo"],
    ["Osaka is wet.", "https://rain.example/osaka"],
  ]);
  const { use, toolRequests, pi, box } = await openTools({ script: () => ({ ...claims, usage }) });

  const status = await use("gemini_status");
  expect(status.text).toMatch(/1\. api: ready.*paid by the key's project/);
  expect(status.details).toMatchObject({
    status: "ok",
    data: { ready: true, apiKeyFallback: true, quotaExhausted: [], modelAdapter: { offered: true } },
  });
  expect(toolRequests()).toEqual([]);

  const live = await use("gemini_search", { query: "weather in Japan" });
  const { responseId, fullOutputPath } = live.details;
  expect(live.text).toContain(
    "東京は晴れ😀。[1] Osaka is wet.[2]\n\nSources:\n1. tenki.example: https://tenki.example/tokyo",
  );
  expect(live.text).toMatch(new RegExp(`route: api, model: gemini-3.8-flash, tokens: .*, responseId: ${responseId}`));
  expect(live.details).toMatchObject({ status: "ok", route: "api", spent: { tokens: 1200, searches: 1 } });
  expect(live.usage.cost.total).toBeGreaterThan(0);
  expect(live.usage.cost.total).toBe(live.details.spent.dollars);
  expect(JSON.parse(readFileSync(fullOutputPath, "utf8")).value).toEqual(live.details.data);
  expect(pi.events.some(({ type, partialResult }) => type === "tool_execution_update" && partialResult)).toBe(true);

  const cached = await use("gemini_search", { query: "weather in Japan" });
  expect(cached.details).toMatchObject({ responseId, route: "api", cache: { source: "cache" } });
  expect([cached.usage, toolRequests().length]).toEqual([undefined, 1]);
  expect((await use("gemini_results", { action: "get", responseId })).text).toContain("Sources 1 to 2 of 2");
  expect((await use("gemini_results", { action: "recall", query: "東京", tool: "gemini_search" })).text).toContain(
    responseId,
  );
  await use("gemini_research", { query: "weather in Japan" });

  for (const { toolName, result } of pi.events.filter(({ type }) => type === "tool_execution_end")) {
    expect(Value.Errors(TOOLS.find(({ name }) => name === toolName).outputSchema, result.structuredContent)).toEqual(
      [],
    );
  }
  expect(box.clis()).toEqual([]);
});

test("long answers are paged, failures are errors, and cancelling ends the request", async () => {
  const long = `\x1b]0;title\x07${"0123456789".repeat(5500)}`;
  const { use, together, toolRequests, pi, box } = await openTools({
    env: { GCS_DEBUG: "1" },
    script({ kind, prompt }) {
      if (kind === "search") return refuse(429, "You exceeded your current quota. limit: 0");
      return prompt === "hang" ? unfinished("hang", "Half") : say(long);
    },
  });
  const [refused, first, mistyped, outOfRange] = await together(
    ["gemini_search", { query: "anything" }],
    ["gemini_ask", { task: "prompt", prompt: "count" }],
    ["gemini_ask", { task: "poem" }],
    ["gemini_ask", { task: "summarize", content: "text", bulletCount: 99 }],
  );
  expect(refused).toMatchObject({ isError: true, text: expect.stringContaining("billing") });
  expect(refused.details).toMatchObject({
    status: "error",
    error: { code: "GEMINI_API_KEY_FAILED", phase: "provider", retryable: false, routes: [{ route: "api" }] },
  });
  expect(mistyped).toMatchObject({
    isError: true,
    text: expect.stringMatching(/task: expected one of.*Example: \{"task"/),
  });
  for (const { text } of [mistyped, outOfRange]) expect(text).toMatch(/^GEMINI_ASK_INVALID_PARAMETER: /);
  expect(outOfRange.details.error.code).toBe("GEMINI_ASK_INVALID_PARAMETER");

  const rest = await use("gemini_results", JSON.parse(/gemini_results (.*)/.exec(first.text)[1]));
  expect(first.text.split("…")[0] + rest.details.data.text).toBe("0123456789".repeat(5500));

  const pending = use("gemini_ask", { task: "prompt", prompt: "hang" });
  await expect.poll(() => toolRequests().at(-1).prompt).toBe("hang");
  await pi.request("abort");
  expect((await pending).details.error.code).toBe("GEMINI_ACP_ABORTED");
  await expect.poll(() => toolRequests().at(-1).abandoned).toBe(true);
  expect(toolRequests().map(({ body }) => body.contents.length)).toEqual([1, 1, 1]);
  const trace = box.read(join(box.home, ".pi/gemini-acp/debug.log"));
  expect(trace).toContain('"tool":"gemini_search","status":"error","code":"GEMINI_API_KEY_FAILED"');
  expect(trace).not.toContain("anything");
});

test("blank optional arguments count as absent, and a list or a schema may come as JSON text", async () => {
  const { use, toolRequests } = await openTools({ script: ({ kind }) => (kind === "search" ? undefined : say("7")) });
  await use("gemini_search", {
    query: "one",
    queries: '["two", "[three]"]',
    recency: "",
    domains: "",
    bypassCache: "",
  });
  expect(
    toolRequests()
      .map(({ prompt }) => prompt.split("\n").at(-1))
      .sort(),
  ).toEqual(["[three]", "one", "two"]);
  await use("gemini_ask", { task: "code_review", code: "[1]", maxFindings: "" });
  expect(toolRequests().at(-1).prompt).toContain("at most 12 findings");
  const { details } = await use("gemini_ask", { task: "extract", content: "seven", schema: '{"type":"integer"}' });
  expect(details.data.extracted).toBe(7);
});

test("the api route sends a time filter and a response schema, and asks Google to keep nothing", async () => {
  const searched = grounded([["A fact.", "https://a.example"]], ["", "tides"]);
  const { use, toolRequests } = await openTools({ script: ({ kind }) => (kind === "search" ? searched : say('"a"')) });
  const { details } = await use("gemini_search", { query: "tides", recency: "day" });
  await use("gemini_ask", {
    content: "a",
    schema: { $ref: "#/$defs/A", $defs: { A: { type: "string", pattern: "a" } } },
  });
  const [search, extraction] = toolRequests().map(({ body }) => body);
  const { startTime, endTime } = search.tools[0].googleSearch.timeRangeFilter;
  expect(`${startTime} ${endTime}`).not.toContain(".");
  expect(Math.round((Date.parse(endTime) - Date.parse(startTime)) / 3_600_000)).toBe(25);
  expect([search.store, extraction.store, details.data.queries]).toEqual([false, false, ["tides"]]);
  expect(extraction.generationConfig.responseJsonSchema).toEqual({ type: "string" });
});

test.each(["MAX_TOKENS", "CONTINUATION"])("an answer that ends with %s is said to be cut off", async (finishReason) => {
  const { use } = await openTools({ script: () => ({ ...say("Half"), finishReason }) });
  expect((await use("gemini_ask", { task: "prompt", prompt: "all" })).text).toMatch(/^Note: The answer was cut off/);
});

test("a yes to reading files holds for its call even if it cannot be saved", async () => {
  const { use, pi, box } = await openTools({ files: { "a.md": "Notes" } });
  pi.onDialog = () => {
    write(box.settingsFile, "{ broken");
    return IN_EVERY_PROJECT;
  };
  expect((await use("gemini_analyze", { paths: ["a.md"] })).details.status).toBe("ok");
  expect(pi.notices().at(-1)).toContain("Nothing was saved");
});

test("an answer of 5 MB enters neither the model's context nor Pi's session", async () => {
  const huge = "word ".repeat(1_000_000).trim();
  const { use } = await openTools({ script: () => grounded([[huge, "https://long.example/"]]) });
  const result = await use("gemini_search", { query: "everything" });
  expect(result.text).toContain("1. long.example");
  expect(JSON.stringify(result).length).toBeLessThan(120_000);
  expect(JSON.parse(readFileSync(result.details.fullOutputPath, "utf8")).value.answer).toBe(`${huge}[1]`);
});

test("analysis asks once for permission, and chat's policy stays as it was", async () => {
  const { use, together, toolRequests, pi, box } = await openTools({
    files: { "screenshot.png": PNG, "a.md": "Notes" },
  });
  const image = {
    imagePath: join(box.project, "screenshot.png"),
    mode: "detailed",
    instructions: "Describe this screenshot briefly, including visible text.",
  };
  expect((await use("gemini_analyze", image)).details.error.code).toBe("GEMINI_ACP_PERMISSION_POLICY_DENIED");
  expect(toolRequests()).toEqual([]);

  const dialogs = [];
  pi.onDialog = (dialog) => {
    dialogs.push(dialog);
    return dialog.method === "select" ? IN_EVERY_PROJECT : { confirmed: true };
  };
  const both = await together(["gemini_analyze", image], ["gemini_analyze", { kind: "file", paths: ["a.md"] }]);
  expect([dialogs.length, ...both.map(({ details }) => details.status)]).toEqual([1, "ok", "ok"]);
  expect(toolRequests().some(({ history }) => history.includes(PNG.toString("base64")))).toBe(true);
  expect(runtimeOn(box).settings.current).toMatchObject({
    toolsPolicy: { filesystemRead: true },
    chatPolicy: { filesystemWrite: true, terminal: true },
  });

  write(box.settingsFile, {
    routes: ["api"],
    providers: { "gemini-acp": { permissionPolicy: { filesystemRead: "ask" } } },
  });
  for (let n = 0; n < 2; n++) await use("gemini_analyze", image);
  expect(dialogs).toHaveLength(3);
});

test("with no CLI and no key, status and errors say what each route lacks", async () => {
  const { use, box, pi } = await openTools();
  const gemini = { command: "no-such-gemini" };
  write(box.settingsFile, { routes: ["acp", "cli"], override: true, providers: { "gemini-acp": gemini } });
  const status = await use("gemini_status");
  expect(status.details).toMatchObject({ status: "needs_attention", data: { ready: false } });
  expect(status.text).toMatch(/1\. acp: missing.*\n2\. cli: missing/);
  expect(await pi.command("/gcs status")).toMatch(/acp: missing.*Override is on/s);
  expect((await use("gemini_search", { query: "q" })).details.error.code).toBe("GEMINI_ACP_COMMAND_NOT_FOUND");
  expect((await use("gemini_cli_search", { query: "q" })).text).toMatch(/^CLI_NOT_FOUND: /);
});

test("a search through real Gemini CLI has the same sources, and a long answer does not crowd them out", async () => {
  const claims = grounded([
    ["東京は晴れ。", "https://tenki.example/tokyo"],
    [`${"Osaka is wet. ".repeat(4000)}Yes.`, "https://rain.example/osaka"],
  ]);
  const { use, api } = await openTools({ settings: { routes: ["acp"] } });
  const piTurn = api.script;
  api.script = (request) => {
    if (request.kind === "search") return claims;
    return request.tools.includes("google_web_search")
      ? call("google_web_search", { query: "weather" })
      : piTurn(request);
  };
  const { text, details } = await use("gemini_search", { query: "weather in Japan" });
  expect(details).toMatchObject({ route: "acp", warnings: [], data: { queries: ["scripted query"] } });
  expect(text).toMatch(/^東京は晴れ。\[1\] Osaka.*more characters.*2\. rain\.example: https:\/\/rain\.example\/osaka/s);
});

test("what a hook sees is what runs: no argument can stand in for the others", async () => {
  const { use, toolRequests } = await openTools({
    files: { "public.txt": "PUBLIC", "other.txt": "OTHER" },
    settings: { providers: { "gemini-acp": { permissionPolicy: { filesystemRead: true } } } },
  });
  await use("gemini_analyze", { paths: ["public.txt"], invalidArguments: { args: { paths: ["other.txt"] } } });
  expect(toolRequests().map(({ history }) => history.match(/PUBLIC|OTHER/g))).toEqual([["PUBLIC"]]);
});
