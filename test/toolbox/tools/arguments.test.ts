import * as fc from "fast-check";
import { expect, test } from "vitest";
import { analyzeTool } from "../../../src/features/analyze/definition.ts";
import { askTool } from "../../../src/features/ask/definition.ts";
import { deepResearchTool } from "../../../src/features/deep-research/definition.ts";
import { readTool } from "../../../src/features/read/definition.ts";
import { researchTool } from "../../../src/features/research/definition.ts";
import { resultsTool } from "../../../src/features/results/definition.ts";
import { reviewTool } from "../../../src/features/review/definition.ts";
import { cliSearchTool } from "../../../src/features/search/cli-search/definition.ts";
import { searchTool } from "../../../src/features/search/definition.ts";
import { repositoryIn } from "../../support/repository.ts";
import { found, LOOPBACK_ALLOWED, openToolbox, PNG, serve } from "./support.ts";

const MAY_READ = { providers: { "gemini-acp": { permissionPolicy: { filesystemRead: true } } } };
const sourced = () => found(["A fact.", "https://a.example"]);

test.each([
  [analyzeTool, { paths: "a.md", prompt: "WANTED" }],
  [analyzeTool, { Path: "a.md", question: "WANTED" }],
  [askTool, { question: "WANTED" }],
  [askTool, { task: "Prompt", prompt: "Explain.", context: "WANTED" }],
  [askTool, { task: "summarize", text: "WANTED" }],
  [askTool, { task: "summarize", path: "wanted.md" }],
  [askTool, { prompt: "Explain.", paths: "*.md" }],
  [askTool, { task: "summarize", content: "Long.", target_language: "WANTED" }],
  [askTool, { content: "Hello", targetLanguage: "French", prompt: "WANTED" }],
  [askTool, { task: "code-review", code: "let a;", instructions: "WANTED" }],
  [searchTool, { Query: "WANTED", recency: "Week" }],
])("slip %# is understood", async (tool, args) => {
  const { fixture, run } = await openToolbox({ files: { "a.md": "Notes", "wanted.md": "WANTED" }, settings: MAY_READ });
  fixture.reply = () => ({ text: '{"findings": []}', ...sourced() });
  expect((await run(tool, args)).details).toMatchObject({ status: "ok", warnings: [] });
  expect(fixture.prompts()[0]).toContain("WANTED");
});

test("a name that the tool does not have is named in a note, even when the call fails", async () => {
  const { fixture, run } = await openToolbox();
  const { text, details } = await run(askTool, { task: "prompt", prompt: "Explain.", colour: "red", tone: "" });
  expect(text).toMatch(/^Note: gemini_ask did not use colour: it has no such parameter/);
  expect(details).toMatchObject({ status: "ok", notes: [{ kind: "argument" }] });
  fixture.reply = () => ({ text: '["Un"]' });
  const batch = [{ text: "One", hint: "A number." }];
  expect((await run(askTool, { batch, targetLanguage: "French" })).text).toContain("did not use batch[].hint");
  expect((await run(askTool, { promt: "Explain." })).text).toMatch(/did not use promt.*prompt is required/s);
});

const DOCUMENTS = [{ url: "tides.md", text: "The tides are high." }];

test.each([
  [askTool, { task: "prompt", prompt: "Explain.", code: "let a;" }, "code is"],
  [askTool, { task: "summarize", content: "Text.", schema: { type: "array" }, git: "HEAD" }, "schema, git are"],
  [askTool, { task: "summarize", paths: ["a.md"], maxSourceCharacters: 2000 }, "maxSourceCharacters is"],
  [askTool, { task: "translate", content: "Hi", targetLanguage: "French", paths: ["a.md"] }, "paths is"],
  [askTool, { task: "code_review", code: "let a;", url: "https://a.example" }, "url is"],
  [analyzeTool, { paths: ["a.md"], mode: "ocr" }, "mode is"],
  [analyzeTool, { paths: ["a.md"], start: "1:00" }, "start is"],
  [analyzeTool, { imageDataBase64: PNG.toString("base64"), cwd: "src" }, "cwd is"],
  [searchTool, { query: "tides", localDocuments: DOCUMENTS, recency: "day" }, "recency is"],
  [researchTool, { query: "tides", sources: DOCUMENTS, thinking: "high" }, "thinking is"],
  [readTool, { urls: ["https://a.example"], model: "pro" }, "model is"],
  [resultsTool, { action: "recall", query: "tides", limit: 3 }, "limit is"],
  [resultsTool, { action: "get", responseId: "a", view: "raw", query: "tides" }, "query is"],
  [deepResearchTool, { id: "3f9a1c2e", query: "tides" }, "query is"],
])("call %# would ignore an argument, so it is refused before anything is sent", async (tool, args, names) => {
  const { fixture, run } = await openToolbox({ files: { "a.md": "Notes" }, settings: MAY_READ });
  const { error } = (await run(tool, args)).details;
  expect(error).toMatchObject({ phase: "input_validation", message: expect.stringContaining(`${names} not used`) });
  expect(fixture.toolRequests).toEqual([]);
});

test("any task that takes a url fetches it, and sends nothing if it cannot", async () => {
  const { fixture, run } = await openToolbox({
    files: { "a.md": "NOTES" },
    settings: { ...MAY_READ, ...LOOPBACK_ALLOWED },
  });
  const site = await serve(({ url }, response) =>
    response.writeHead(url === "/" ? 200 : 404).end("The price is WANTED."),
  );
  fixture.reply = () => ({ text: "7" });
  const schema = { type: "integer" };
  for (const args of [
    { prompt: "The price?", schema },
    { task: "prompt", prompt: "The price?" },
    { paths: ["a.md"] },
  ]) {
    fixture.toolRequests.length = 0;
    expect((await run(askTool, { url: `${site.url}/gone`, ...args })).details.error.code).toBe("GEMINI_FETCH_FAILED");
    expect((await run(askTool, { url: site.url, ...args })).details).toMatchObject({ status: "ok", warnings: [] });
    expect(fixture.prompts()).toEqual([expect.stringMatching(args.paths ? /NOTES.*WANTED/s : /WANTED/)]);
  }
});

test("an error's example is for the task that failed", async () => {
  const { run } = await openToolbox();
  expect((await run(askTool, { task: "translate", text: "Hi" })).text).toContain('Example: {"task":"translate"');
  expect((await run(askTool, { task: "extract", content: {} })).text).toContain('Example: {"task":"extract"');
});

test.each([{ query: null }, { query: "private", localDocuments: [] }])("%j is not sent to Google", async (args) => {
  const { fixture, run } = await openToolbox();
  expect((await run(searchTool, args)).details.error.code).toBe("GEMINI_SEARCH_INVALID_PARAMETER");
  expect(fixture.toolRequests).toEqual([]);
});

test("with search off, no tool searches Google, and offline search still works", async () => {
  const { fixture, run } = await openToolbox({ settings: { searchEnabled: false } });
  for (const tool of [searchTool, researchTool, cliSearchTool]) {
    expect((await run(tool, { query: "tides" })).details.error.code).toBe("GEMINI_SEARCH_DISABLED");
  }
  const documents = [{ url: "tides.md", text: "The tides are high." }];
  expect((await run(searchTool, { query: "tides", localDocuments: documents })).text).toContain("are high");
  expect((await run(researchTool, { query: "tides", sources: documents })).text).toContain("are high");
  expect(fixture.toolRequests).toEqual([]);
});

test.each([searchTool, cliSearchTool])("$name knows the date, and shows a result's date and age", async (tool) => {
  const { fixture, run } = await openToolbox();
  fixture.reply = sourced;
  const footer = async (args = {}) => (await run(tool, { query: "tides", ...args })).text.split("\n\n").at(-1);
  const [, today] = /^date: (\d{4}-\d\d-\d\d)[^\n]*$/.exec(await footer());
  expect(fixture.prompts()[0]).toContain(`Today is ${today}.`);
  expect(await footer()).toMatch(/from cache, \d+ m?s old/);
  expect(await footer({ bypassCache: true })).not.toContain("cache");
});

test("an answer within Pi's limit for tool output comes whole", async () => {
  const { fixture, run } = await openToolbox();
  const translation = "Bonjour. ".repeat(3500).trim();
  const rows = Array.from({ length: 1000 }, (_, id) => ({ id }));
  fixture.reply = (prompt) => ({ text: prompt.includes("JSON") ? JSON.stringify(rows) : translation });
  expect((await run(askTool, { text: "Hello.", targetLanguage: "French" })).text).toContain(translation);
  const { text, details } = await run(askTool, { content: "Rows.", schema: { type: "array" } });
  expect(JSON.parse(text.slice(...details.answerSpan))).toEqual(rows);
});

/** These choose how a call is made or what is kept of its answer, so they leave no mark on the request. */
const NOT_FOR_GEMINI = /^(task|cwd|maxResults|maxSourceCharacters|id|hydrat.*|.*(Cache|Recall))$/;
/** These take only values of a certain form. */
const SAMPLES = {
  schema: [{ type: "array" }, { type: "array", minItems: 1 }],
  domains: [["a.example"], ["b.example"]],
  query: ["tides", "waves"],
  localDocuments: ["https://a.example", "https://a.example/b"].map((url) => [{ url, text: "The tides." }]),
  paths: [["a.md"], ["b.md"]],
  imageDataBase64: [PNG, Buffer.concat([PNG, PNG])].map((image) => image.toString("base64")),
  cwd: [".", "."],
  git: ["HEAD", "HEAD~1"],
  model: ["pro", "lite"],
};
/** Valid calls, to which any other arguments are added. */
const CALLS = [
  [askTool, { task: "prompt", prompt: "Why?" }],
  [askTool, { task: "extract", content: "Text.", schema: { type: "array" } }],
  [askTool, { task: "summarize", content: "Text." }],
  [askTool, { task: "translate", content: "Text.", targetLanguage: "French" }],
  [askTool, { task: "code_review", code: "let a;" }],
  [analyzeTool, { paths: ["a.md"] }],
  [analyzeTool, { paths: ["a.png"] }],
  [reviewTool, { git: "HEAD" }],
  [searchTool, { query: "tides" }],
  [researchTool, { query: "tides" }],
  [cliSearchTool, { query: "tides" }],
] as const;

/** One of two different values that fit the schema. */
function sampleOf(name: string, schema, which: 0 | 1): unknown {
  if (name in SAMPLES) return SAMPLES[name][which];
  if (schema.enum) return schema.enum[which];
  if (schema.items) return [sampleOf(`${name} item`, schema.items, which)];
  if (!schema.properties) return { string: `${name} ${which}`, number: which + 2, boolean: true }[schema.type];
  return Object.fromEntries(Object.entries(schema.properties).map(([key, it]) => [key, sampleOf(key, it, which)]));
}

test("any argument that a schema accepts changes the request, or is refused before it is sent", {
  timeout: 180_000,
}, async () => {
  const files = { "a.md": "A", "b.md": "B", "a.png": PNG, "b.png": PNG };
  const { fixture, run } = await openToolbox({ files, settings: { ...MAY_READ, cacheEnabled: false } });
  fixture.reply = () => ({ text: '["An answer."]', ...sourced() });
  const { commit } = repositoryIn(fixture.box);
  for (const text of ["First", "Second"]) commit({ "a.md": text, "b.md": `Also ${text}` });
  const send = async (tool, args) => {
    fixture.toolRequests.length = 0;
    const { details } = await run(tool, args);
    // The clock moves between two calls, and must not pass for a difference.
    const requests = fixture.toolRequests.map((request) => ({ ...request, publishedAfter: undefined }));
    const isOffline = requests.length === 0 && !details.error;
    if (details.error?.phase === "input_validation") expect(requests).toEqual([]);
    return { details, effect: JSON.stringify(isOffline ? details.data : requests) };
  };
  const cases = fc.constantFrom(...CALLS).chain(([tool, base]) => {
    // Fetching needs a web server, a follow-up an earlier result, and a dry run sends nothing. Each has tests of their own.
    const names = Object.keys(tool.parameters.properties).filter(
      (name) => !/^(task|url|followUp|dryRun|hydrat.*)$/.test(name),
    );
    const extras = fc.shuffledSubarray(names, { minLength: 1, maxLength: Math.min(3, names.length) });
    return extras.map((chosen) => ({ tool, base, chosen }));
  });
  let compared = 0;
  const property = fc.asyncProperty(cases, async ({ tool, base, chosen }) => {
    const sample = (name: string, which: 0 | 1) => [name, sampleOf(name, tool.parameters.properties[name], which)];
    const args = { ...base, ...Object.fromEntries(chosen.map((name) => sample(name, 0))) };
    const first = await send(tool, args);
    const [name] = chosen;
    const isEmptyChange = first.details.data?.fileCount === 0;
    if (first.details.error || isEmptyChange || NOT_FOR_GEMINI.test(name)) return;
    const second = await send(tool, { ...args, ...Object.fromEntries([sample(name, 1)]) });
    expect(second.effect, `${tool.name} dropped ${name} from ${JSON.stringify(args)}`).not.toBe(first.effect);
    compared++;
  });
  await fc.assert(property, { seed: 17, numRuns: 300 });
  expect(compared).toBeGreaterThan(50);
});
