import { existsSync } from "node:fs";
import { validateToolArguments } from "@earendil-works/pi-ai";
import * as fc from "fast-check";
import { Type } from "typebox";
import { Value } from "typebox/value";
import { expect, test } from "vitest";
import { analyzeTool } from "../../../src/features/analyze/definition.ts";
import { askTool } from "../../../src/features/ask/definition.ts";
import { searchTool } from "../../../src/features/search/definition.ts";
import { TOOLS } from "../../../src/features/tools.ts";
import { defineTool } from "../../../src/toolbox/define.ts";
import { validateArguments } from "../../../src/toolbox/validation.ts";
import { repositoryIn } from "../../support/repository.ts";
import { write } from "../../support/sandbox.ts";
import { openToolbox as openRealToolbox } from "../../support/toolbox.ts";
import { found, LOOPBACK_ALLOWED, openToolbox, serve } from "./support.ts";

test("every tool runs its own example without Pi, and the result fits its output schema", async () => {
  const { fixture, run } = await openToolbox({ files: { "README.md": "Install it." }, settings: LOOPBACK_ALLOWED });
  const { git, commit } = repositoryIn(fixture.box);
  commit();
  git("switch", "--create", "feature");
  commit({ "README.md": "Install it first." });
  const site = await serve((_, response) => response.end("A page."));
  fixture.reply = (prompt) => ({
    text: "Text.",
    ...(prompt.startsWith("Search") && found(["A fact.", "https://a.example"])),
  });
  for (const tool of TOOLS) {
    const example = JSON.parse(JSON.stringify(tool.example).replaceAll("https://example.com", site.url));
    const { text, isError, structuredContent } = await run(tool, example, { confirm: async () => true });
    expect(isError, text).toBeUndefined();
    expect(Value.Errors(tool.outputSchema, structuredContent)).toEqual([]);
  }
});

test("gemini_status creates no store", async () => {
  const { runtime, use } = await openRealToolbox();
  expect((await use("gemini_status", {})).data.ready).toBe(true);
  expect(existsSync(runtime.store.path)).toBe(false);
});

test("a tool's work is imported on its first valid call, and its errors are named after it", async () => {
  const { run } = await openToolbox();
  let loads = 0;
  const tool = defineTool({
    name: "gemini_double",
    description: "Doubles a number.",
    parameters: Type.Object({ value: Type.Number() }),
    outputSchema: Type.Object({}),
    example: { value: 1 },
    annotations: { readOnlyHint: true, openWorldHint: false },
    titleArguments: ["value"],
    async load() {
      loads++;
      return async (_call, { value }) => ({ text: String(value * 2), data: {}, gaps: [] });
    },
  });
  expect((await run(tool, {})).text).toBe(
    'GEMINI_DOUBLE_INVALID_PARAMETER: Argument value: missing. Example: {"value":1}',
  );
  expect(loads).toBe(0);
  expect([(await run(tool, { value: "2" })).text, (await run(tool, { value: 3 })).text, loads]).toEqual(["4", "6", 1]);
});

test("with nobody to ask, files are not read", async () => {
  const { run } = await openToolbox({ files: { "a.md": "Notes" } });
  expect((await run(analyzeTool, { paths: ["a.md"] })).details.error.code).toBe("GEMINI_ACP_PERMISSION_POLICY_DENIED");
});

test("each fault in the arguments is named by its place", () => {
  const { faults } = validateArguments(askTool, { task: "poem", batch: [{}], maxFindings: "many" });
  expect(faults.split("; ").sort()).toEqual([
    "batch.0.text: missing",
    "maxFindings: expected number, got string",
    'task: expected one of ["prompt","extract","summarize","translate","code_review"]',
  ]);
});

test("null stands for a property left out, at any depth, except inside a caller's own JSON Schema", () => {
  const schema = { default: null };
  const given = { task: "translate", url: null, batch: { text: "Hi", id: null }, schema };
  expect(validateArguments(askTool, given)).toEqual({
    args: { task: "translate", batch: [{ text: "Hi" }], schema },
  });
  expect(validateArguments(searchTool, { query: "q", maxResults: null })).toEqual({ args: { query: "q" } });
});

test.each(TOOLS)("$name converts and refuses arguments as Pi does, null apart", async (tool) => {
  const { name, parameters } = tool;
  const scalar = fc.constantFrom(true, false, 0, 1, 2.5, "0", "1", "7", " 3 ", "TRUE", "false", "null", "word");
  const loose = (schema, isItem = false) => {
    if (schema.properties) {
      const fields = Object.entries(schema.properties).map(([key, field]) => [key, loose(field)]);
      const some = fc.subarray(fields, { maxLength: Math.min(fields.length, 3) });
      const required = fields.filter(([key]) => schema.required?.includes(key));
      return some.chain((chosen) => fc.record(Object.fromEntries([...required, ...chosen]), { noNullPrototype: true }));
    }
    if (schema.items) return fc.oneof(fc.array(loose(schema.items, true), { maxLength: 2 }), scalar);
    if (schema.enum) return fc.oneof({ arbitrary: fc.constantFrom(...schema.enum), weight: 5 }, scalar);
    return isItem ? scalar : fc.oneof({ arbitrary: scalar, weight: 9 }, fc.constantFrom({}, []));
  };
  const byPi = (args) => {
    try {
      return validateToolArguments({ name, parameters }, { name, arguments: args });
    } catch {
      return undefined;
    }
  };
  await fc.assert(
    fc.property(loose(parameters), (args) => {
      expect(validateArguments(tool, args).args).toEqual(byPi(args));
    }),
    { seed: 1, numRuns: 400 },
  );
});

test("a reused result repeats the notice about the answer, but not the one about who paid", async () => {
  const { fixture, run } = await openToolbox();
  const notices = { payerNotices: ["Switched to another payer."], notices: ["It was cut off."] };
  fixture.reply = () => ({ ...found(["A fact.", "https://a.example"]), ...notices });
  const search = async (query: string) => (await run(searchTool, { query, useRecall: true })).details;
  expect((await search("paris weather")).warnings).toEqual(["Switched to another payer.", "It was cut off."]);
  expect(await search("paris weather")).toMatchObject({ cache: { source: "cache" }, warnings: ["It was cut off."] });
  expect((await search("the paris weather")).warnings).toEqual([expect.stringMatching(/^Recalled/), "It was cut off."]);
});

test("a call that fails after a paid answer still reports the payer and the cost", async () => {
  const { fixture, run } = await openToolbox();
  fixture.reply = () => ({ text: "Not JSON.", payerNotices: ["Switched to another payer."] });
  const { details } = await run(askTool, { task: "extract", content: "seven", schema: { type: "integer" } });
  expect(details).toMatchObject({ status: "error", warnings: ["Switched to another payer."], spent: { tokens: 30 } });
});

test("a call keeps the settings that it began with, and the next one reads them again", async () => {
  const { box, use } = await openRealToolbox();
  const edit = () =>
    write(box.settingsFile, { routes: ["api"], results: { storage: "memory" }, spendLimits: { daily: 0 } });
  const { details } = await use("gemini_search", { query: "tides" }, { onProgress: edit });
  expect(details).toMatchObject({ status: "ok", fullOutputPath: expect.any(String) });
  expect((await use("gemini_search", { query: "waves" })).text).toContain("spendLimits.daily");
});
