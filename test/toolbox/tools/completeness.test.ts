import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { analyzeTool } from "../../../src/features/analyze/definition.ts";
import { askTool } from "../../../src/features/ask/definition.ts";
import { readTool } from "../../../src/features/read/definition.ts";
import { researchTool } from "../../../src/features/research/definition.ts";
import { cliSearchTool } from "../../../src/features/search/cli-search/definition.ts";
import { searchTool } from "../../../src/features/search/definition.ts";
import { repositoryIn } from "../../support/repository.ts";
import { found, LOOPBACK_ALLOWED, openToolbox, serve } from "./support.ts";

const settings = { ...LOOPBACK_ALLOWED, providers: { "gemini-acp": { permissionPolicy: { filesystemRead: true } } } };
const FINDING = { severity: "blocker", file: "a.ts", line: 1, quote: "let a;", problem: "Unset.", fix: "Set it." };
const REVIEW = { task: "code_review", code: "let a;" };

const kindsOf = ({ structuredContent: { status, gaps } }) => [status, ...gaps.map(({ kind }) => kind)];

test("in every tool, an answer that was cut off is partial and is not reused, and a whole one is", async () => {
  const { fixture, run } = await openToolbox({ files: { "a.md": "Notes" }, settings });
  const site = await serve((_, response) => response.end("A page."));
  const calls = [
    [searchTool, { query: "tides" }],
    [cliSearchTool, { query: "tides" }],
    [researchTool, { query: "tides", useCache: true }],
    [readTool, { urls: [site.url], question: "Why?" }],
    [analyzeTool, { paths: ["a.md"] }],
    [askTool, { prompt: "Why?", useCache: true }],
    [askTool, { content: "Text.", targetLanguage: "French" }],
    [askTool, { content: "Text.", schema: { type: "object" } }],
    [askTool, REVIEW],
  ];
  const answer = { text: '{"findings": []}', ...found(["A fact.", "https://a.example"]) };
  for (const [tool, args] of calls) {
    fixture.reply = () => ({ ...answer, isCutShort: true, notices: ["It was cut off."] });
    const partial = await run(tool, args);
    expect(kindsOf(partial), partial.text).toEqual(["needs_attention", "cut-off"]);
    expect(partial.text).toMatch(/^Note: It was cut off\./);
    fixture.reply = () => answer;
    const [live, reused] = [await run(tool, args), await run(tool, args)];
    expect([live.details.cache, reused.details.cache?.source]).toEqual([undefined, "cache"]);
    expect([live, reused].map(kindsOf)).toEqual([["ok"], ["ok"]]);
  }
});

test("wherever a review breaks off, it is partial, and keeps just the findings that were complete", async () => {
  const { fixture, run } = await openToolbox({ settings: { results: { storage: "memory" } } });
  const findings = [FINDING, { ...FINDING, quote: 'if (a) { "}" ]' }];
  const reply = `\`\`\`json\n${JSON.stringify({ findings, validation: ["Run it."] })}`;
  const ends = findings.map((finding) => reply.indexOf(JSON.stringify(finding)) + JSON.stringify(finding).length);
  for (const length of [...Array.from({ length: 30 }, (_, step) => 3 + step * 9), ...ends, ends[1] - 1, ends[1] - 3]) {
    fixture.reply = () => ({ text: reply.slice(0, length) });
    const result = await run(askTool, REVIEW);
    expect(kindsOf(result)).toEqual(["needs_attention", "malformed"]);
    expect(result.details.data.findings?.length ?? 0).toBe(ends.filter((end) => end <= length).length);
    expect(result.text).not.toContain("None.");
  }
});

test("a change that is empty, or whose every file was left out, gets no clean review", async () => {
  const { fixture, run } = await openToolbox({ settings });
  const { commit, save } = repositoryIn(fixture.box);
  commit({ "a.ts": "let a;" });
  const review = async (args = { git: "working" }) => kindsOf(await run(askTool, { task: "code_review", ...args }));
  expect(await review()).toEqual(["needs_attention", "unread"]);
  save({ ".env": "PASSWORD=hunter2" });
  expect(await review()).toEqual(["needs_attention", "unread"]);
  const diff = "--- a/.env\n+++ b/.env\n@@ -0,0 +1 @@\n+PASSWORD=hunter2\n";
  expect(await review({ diff })).toEqual(["needs_attention", "unread"]);
  expect(fixture.toolRequests).toEqual([]);
});

test("a page or a file that could not be read, and a search with no source, leave a gap", async () => {
  const { fixture, run } = await openToolbox({ files: { "src/a.md": "Notes", "src/b.md": "More" }, settings });
  // Git still lists the file, but a pipe has taken its place.
  repositoryIn(fixture.box).commit();
  execFileSync("sh", ["-c", "rm src/b.md; mkfifo src/b.md"], { cwd: fixture.box.project });
  const site = await serve(({ url }, response) => response.writeHead(url === "/" ? 200 : 404).end("A page."));
  const urls = [site.url, `${site.url}/gone`];
  const sources = urls.map((url) => ({ url }));
  for (const [tool, args] of [
    [readTool, { urls }],
    [readTool, { urls, question: "Why?" }],
    [researchTool, { query: "page", sources, hydrateSources: true }],
    [analyzeTool, { paths: ["src"] }],
  ]) {
    expect(kindsOf(await run(tool, args))).toEqual(["needs_attention", "unread"]);
  }
  expect(kindsOf(await run(searchTool, { query: "tides" }))).toEqual(["needs_attention", "unsourced"]);
});
