// The same calls, through Pi, an MCP client and a shell.
import { expect, onTestFinished, test } from "vitest";
import { connectMcp, runShell } from "../support/executable.ts";
import { sandbox } from "../support/fixtures.ts";
import { dailyQuota, type Script, say } from "../support/gemini-api.ts";
import type { Sandbox } from "../support/sandbox.ts";
import { LOOPBACK_ALLOWED, serve } from "../toolbox/tools/support.ts";
import { isToolRequest, openTools } from "../tools/support.ts";

interface Case {
  tool: string;
  args: object;
  shell: string[];
  stdin?: string;
  /** Keeps three hosts that fail alike from passing. */
  says: RegExp;
}

const SCHEMA = { type: "object", properties: { year: { type: "number" } } };

const DIFF = "--- a/a.js\n+++ b/a.js\n@@ -0,0 +1 @@\n+eval(input);\n";
const FINDING = {
  severity: "blocker",
  file: "a.js",
  line: 1,
  quote: "eval(input);",
  problem: "Unsafe.",
  fix: "Parse.",
};

const casesFor = (site: string): Case[] => [
  {
    tool: "gemini_search",
    args: { query: "tides", recency: "week", maxResults: 2, domains: ["facts.example", "-ads.example"] },
    shell: "search tides --recency week --max-results 2 --domain facts.example --exclude ads.example".split(" "),
    says: /facts\.example\/scripted/,
  },
  {
    tool: "gemini_ask",
    args: { task: "prompt", prompt: "Why?", content: "A log." },
    shell: ["ask", "Why?"],
    stdin: "A log.",
    says: /Scripted answer/,
  },
  {
    tool: "gemini_ask",
    args: { task: "extract", content: "Born in 1815.", schema: SCHEMA },
    shell: ["ask", "--schema", JSON.stringify(SCHEMA)],
    stdin: "Born in 1815.",
    says: /"extracted":\{"year":1815\}/,
  },
  {
    tool: "gemini_review",
    args: { diff: DIFF, focus: ["security"], model: "pro" },
    shell: ["review", "--focus", "security", "--model", "pro"],
    stdin: DIFF,
    says: /"check":"found"/,
  },
  { tool: "gemini_read", args: { urls: [site] }, shell: ["read", site], says: /Tides turn/ },
  { tool: "gemini_status", args: {}, shell: ["status"], says: /"ready":true/ },
  {
    tool: "gemini_search",
    args: { query: "tides", domains: ["not a site"] },
    shell: ["search", "tides", "--domain", "not a site"],
    says: /GEMINI_SEARCH_INVALID_PARAMETER/,
  },
  { tool: "gemini_search", args: { query: "too much" }, shell: ["search", "too much"], says: /"kind":"quota"/ },
];

const script: Script = ({ prompt }) => {
  if (prompt.includes("too much")) return dailyQuota();
  if (prompt.includes("eval")) return say(JSON.stringify({ findings: [FINDING], validation: [] }));
  return prompt.includes("1815") ? say('{"year": 1815}') : undefined;
};

/** Times and ports differ from run to run, and each host words a fix for its own user. */
const steady = (value: unknown): string =>
  JSON.stringify(value)
    .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z|127\.0\.0\.1:\d+/g, "…")
    .replace(/`(pi-gemini .+?)` in a terminal/g, "$1")
    .replaceAll("/gemini-config", "pi-gemini");

const comparable = ({ status, route, warnings, data, error }: any) => steady({ status, route, warnings, data, error });

/** MCP has only the text, in which each home gives its own ids. */
const steadyText = ({ text }): string => steady(text.replace(/[\da-f-]{36}/g, "…"));

const sent = ({ api }: Sandbox) => api.requests.filter(isToolRequest).map(({ body, model }) => steady({ body, model }));

async function mcpOn(box: Sandbox) {
  const mcp = await connectMcp(box);
  onTestFinished(() => mcp.client.close());
  return mcp;
}

test("each host sends Google the same requests, and returns the same results", async () => {
  const site = await serve((_, response) => response.setHeader("content-type", "text/html").end("<p>Tides turn."));
  const options = { script, settings: { routes: ["api"], ...LOOPBACK_ALLOWED } };
  const [pi, mcpBox, shellBox] = await Promise.all([openTools(options), sandbox(options), sandbox(options)]);
  const mcp = await mcpOn(mcpBox);
  for (const { tool, args, shell, stdin, says } of casesFor(site.url)) {
    const [inPi, inMcp, inShell] = await Promise.all([
      pi.use(tool, args),
      mcp.use(tool, args),
      runShell(shellBox, [...shell, "--json"], { input: stdin }),
    ]);
    const expected = comparable(inPi.details);
    expect(expected).toMatch(says);
    expect([comparable(JSON.parse(inShell.stdout)), steadyText(inMcp)]).toEqual([expected, steadyText(inPi)]);
    expect([inMcp.isError ?? false, inShell.exitCode !== 0]).toEqual([inPi.isError, inPi.isError]);
  }
  expect([sent(mcpBox), sent(shellBox)]).toEqual([sent(pi.box), sent(pi.box)]);
});

test("hosts on one home share stored results, the cache and cooldowns", async () => {
  const { box, use, toolRequests } = await openTools({ script });
  const mcp = await mcpOn(box);
  const { responseId } = (await use("gemini_search", { query: "tides" })).details;
  expect((await mcp.use("gemini_results", { action: "get", responseId })).text).toContain("A scripted fact.");
  expect((await runShell(box, ["search", "tides"])).stderr).toContain("from cache");

  await runShell(box, ["search", "too much"]);
  const afterQuota = [
    await mcp.use("gemini_search", { query: "winds" }),
    await use("gemini_search", { query: "winds" }),
  ];
  expect([afterQuota.map(({ isError }) => isError), toolRequests().length]).toEqual([[true, true], 2]);
});
