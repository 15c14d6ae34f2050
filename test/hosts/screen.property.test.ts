// Plants secrets and withheld files, sends them by every kind of input through every tool and host, and looks for them.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { decompressed } from "../../src/core/long-text.ts";
import { connectMcp, runShell } from "../support/executable.ts";
import { sandbox } from "../support/fixtures.ts";
import { repositoryIn } from "../support/repository.ts";
import type { Sandbox } from "../support/sandbox.ts";
import { toolboxOn } from "../support/toolbox.ts";
import { patchOf, random, SECRETS } from "../toolbox/screen/planted.ts";
import { LOOPBACK_ALLOWED, serve } from "../toolbox/tools/support.ts";
import { openTools } from "../tools/support.ts";

const KEY = "thekeythatisinusehere";
const WITHHELD = [".env", "deploy/id_rsa", "clients/a b.md", "data/people.csv"];
const options = {
  env: { GEMINI_API_KEY: KEY },
  files: { ".geminiignore": "*.csv" },
  settings: {
    routes: ["api"],
    cacheEnabled: false,
    override: true,
    deepResearch: { monthlyBudget: 1000 },
    providers: { "gemini-acp": { permissionPolicy: { filesystemRead: true }, chat: { deniedPaths: ["clients"] } } },
    ...LOOPBACK_ALLOWED,
  },
};

const plantings = fc.record({
  seed: fc.nat(),
  kinds: fc.shuffledSubarray(Object.keys(SECRETS), { minLength: 4 }),
  withheld: fc.shuffledSubarray(WITHHELD, { minLength: 2 }),
  separator: fc.constantFrom("\n", "\r\n", " ", "\n\n\t"),
});

/** Each text starts with VISIBLE, which shows that a call sent or stored anything at all. */
async function plant(box: Sandbox, { seed, kinds, withheld, separator }) {
  const secrets = kinds.map((kind) => SECRETS[kind](kind + seed));
  const text = ["VISIBLE", ...secrets.map(([planted]) => planted), KEY].join(separator);
  const hidden = random(seed, 9);
  const { git, save } = repositoryIn(box);
  save({ "src/app.ts": text, ".mcp.json": JSON.stringify({ text }) });
  save(Object.fromEntries(withheld.map((name) => [name, hidden])));
  git("add", "--all");
  const diff = `${git("diff", "--cached")}\n${patchOf("pasted.ts", text)}`;
  const { url } = await serve((_, response) => response.setHeader("content-type", "text/plain").end(text));
  return { text, diff, url, values: [KEY, hidden, ...secrets.map(([, value]) => value)] };
}

const callsWith = ({ text, diff, url }): [string, object][] => [
  ["gemini_search", { query: text }],
  ["gemini_cli_search", { query: text }],
  ["gemini_research", { query: text }],
  ["gemini_research", { query: "a", claims: ["It is."], sources: [{ url: "a.md", text: diff }, { url }] }],
  ["gemini_deep_research", { query: text }],
  ["gemini_read", { urls: [url], question: text }],
  ["gemini_analyze", { paths: ["."], instructions: text }],
  ["gemini_analyze", { paths: ["**/*.*", ".mcp.json"] }],
  ["gemini_analyze", { git: "staged" }],
  ["gemini_ask", { task: "prompt", prompt: diff, context: text }],
  ["gemini_ask", { task: "summarize", url }],
  ["gemini_ask", { task: "extract", content: diff, schema: { type: "object", description: text } }],
  ["gemini_ask", { task: "translate", batch: [{ text }], targetLanguage: "French" }],
  ["gemini_ask", { task: "code_review", diff, code: text }],
  ["gemini_ask", { task: "code_review", git: "working" }],
  ["gemini_review", { prompt: text }],
];

/** Pi's own turns, which name our tools, are chat and are not screened. */
const wireOf = ({ api }: Sandbox): string =>
  JSON.stringify(api.requests.filter(({ tools }) => !tools.includes("gemini_ask")).map(({ body }) => body));

function expectNoneIn(box: Sandbox, values: string[]): void {
  const files = readdirSync(dirname(dirname(box.settingsFile)), { recursive: true, withFileTypes: true });
  const stored = files
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => {
      const text = readFileSync(join(parentPath, name), "utf8");
      return parentPath.endsWith("results")
        ? text + Object.values<any>(JSON.parse(text).pages ?? {}).map(decompressed)
        : text;
    });
  for (const place of [wireOf(box), stored.join()]) {
    expect(place.includes("VISIBLE")).toBe(true);
    expect(values.filter((value) => place.includes(value))).toEqual([]);
  }
}

async function sendEverything(box: Sandbox, use, planting): Promise<void> {
  const planted = await plant(box, planting);
  const count = () => wireOf(box).split("VISIBLE").length;
  for (const [tool, args] of callsWith(planted)) {
    const before = count();
    const { text } = await use(tool, args);
    expect(count(), `${tool}: ${text}`).toBeGreaterThan(before);
  }
  await use("gemini_search", { query: "VISIBLE", localDocuments: [{ url: "a.md", text: planted.diff }] });
  const { text } = await use("gemini_read", { urls: [planted.url] });
  const before = count();
  await use("gemini_ask", { prompt: "And?", followUp: /responseId: ([\w-]+)/.exec(text)[1] });
  expect(count()).toBeGreaterThan(before);
  expectNoneIn(box, planted.values);
}

const check = (run, seed: number, numRuns = 1) =>
  fc.assert(fc.asyncProperty(plantings, run), { seed, numRuns, endOnFailure: true });

test("through the toolbox, which GSD-2 calls as it is", () =>
  check(
    async (planting) => {
      const box = await sandbox(options);
      await sendEverything(box, toolboxOn(box).use, planting);
    },
    21,
    4,
  ));

test("through Pi", () =>
  check(async (planting) => {
    const { box, use } = await openTools(options);
    await sendEverything(box, use, planting);
  }, 22));

test("through an MCP client", () =>
  check(async (planting) => {
    const box = await sandbox(options);
    const mcp = await connectMcp(box);
    onTestFinished(() => mcp.client.close());
    await sendEverything(box, mcp.use, planting);
  }, 23));

test("through the shell and its pipe", () =>
  check(async (planting) => {
    const box = await sandbox(options);
    const { text, diff, url, values } = await plant(box, planting);
    await runShell(box, ["review"], { input: diff });
    await runShell(box, ["review", "--staged"]);
    await runShell(box, ["ask", text], { input: diff });
    await runShell(box, ["search"], { input: text });
    await runShell(box, ["read", url, "--question", "What?"]);
    expect(box.api.requests.filter(({ history }) => history.includes("VISIBLE"))).toHaveLength(5);
    expectNoneIn(box, values);
  }, 24));
