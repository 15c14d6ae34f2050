import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { billedSince } from "../../src/accounts/ledger.ts";
import { checkQuote } from "../../src/citations/code-quotes.ts";
import { analyzeTool } from "../../src/features/analyze/definition.ts";
import { explore, LIMITS } from "../../src/toolbox/explore.ts";
import { globMatcher } from "../../src/workspace/read-only/glob.ts";
import { listingOf, runReadOnlyTool } from "../../src/workspace/read-only/tools.ts";
import { openTree } from "../../src/workspace/read-only/tree.ts";
import { SLOW } from "../support/fixtures.ts";
import { call, callPart, dailyQuota, finish, say } from "../support/gemini-api.ts";
import { repositoryIn } from "../support/repository.ts";
import { write } from "../support/sandbox.ts";
import { openToolbox } from "../support/toolbox.ts";

const TOKEN = `ghp_${"aB3dE6gH9".repeat(4)}`;
const FILES = {
  "src/cart.ts": "export function total(items) {\n  return items.length;\n}\n",
  "src/shop.ts": 'import { total } from "./cart.ts";\nconsole.log(total(null));\n',
};

async function open(settings = {}, files: Record<string, string> = FILES) {
  const permissions = {
    providers: { "gemini-acp": { permissionPolicy: { filesystemRead: true }, chat: { deniedPaths: ["private"] } } },
  };
  const opened = await openToolbox({ settings: { ...permissions, ...settings } });
  const repository = repositoryIn(opened.box);
  repository.commit(files);
  const progress: string[] = [];
  const caller = { cwd: opened.box.project, sessionId: "session", onProgress: (text) => progress.push(text) };
  const calls = [];
  await opened.toolbox.run(
    { ...analyzeTool, run: async (call) => calls.push(call) && { text: "", data: {}, gaps: [] } },
    {},
    caller,
  );
  const [toolCall] = calls;
  const locate = (path: string) => ({ path, absolute: join(caller.cwd, path), real: join(caller.cwd, path) });
  const treeAt = (revision = "working") => openTree(toolCall, { folder: caller.cwd, revision, locate });
  const toolsAt = async (revision?: string) => {
    const tree = await treeAt(revision);
    return async (name: string, args: object = {}) =>
      (await runReadOnlyTool(tree, { name, args: { ...args } }, () => {})).text;
  };
  const ask = async (options = {}, revision?: string) =>
    explore(toolCall, await treeAt(revision), { content: [{ type: "text", text: "Who calls total?" }], ...options });
  return { ...opened, ...repository, toolCall, progress, toolsAt, ask };
}

describe("the read-only tools", () => {
  test("read the commit, the index or the disk, whichever was asked for", async () => {
    const { git, save, toolsAt, box } = await open({}, { "é.txt": "committed\n", "gone.txt": "here\n" });
    save({ "é.txt": "staged\n" });
    git("add", "é.txt");
    save({ "é.txt": "working\n", "new.txt": "new\n" });
    rmSync(join(box.project, "gone.txt"));
    for (const [revision, text, listing] of [
      [git("rev-parse", "HEAD"), "committed", "gone.txt\né.txt"],
      ["staged", "staged", "gone.txt\né.txt"],
      ["working", "working", "new.txt\né.txt"],
    ]) {
      const use = await toolsAt(revision);
      expect(await use("read_file", { path: "./é.txt" })).toBe(`é.txt, lines 1 to 1 of 1:\n1|${text}`);
      expect(await use("search_files", { pattern: text.toUpperCase() })).toBe(`é.txt:1|${text}`);
      expect(await use("list_files")).toBe(listing);
    }
  });

  test.for(["working", "HEAD"])("show nothing outside the project, withheld or masked (%s)", async (revision) => {
    const { box, git, commit, save, toolsAt } = await open();
    write(join(box.home, "outside/notes.txt"), "HIDDEN outside\n");
    symlinkSync(join(box.home, "outside/notes.txt"), join(box.project, "link.txt"));
    symlinkSync(join(box.home, "outside"), join(box.project, "linked"));
    const hidden = [".env", "private/plan.txt", "skipped.txt", "ignored.txt", "auth.json"];
    save(Object.fromEntries(hidden.map((name) => [name, '{"password": "HIDDEN-9x8y7z"}\n'])));
    commit({ ".gitignore": "ignored.txt\n", ".geminiignore": "skipped.txt\n", "app.js": `\nuse("${TOKEN}");\n` });
    const use = await toolsAt(revision === "HEAD" ? git("rev-parse", "HEAD") : revision);

    const outside = [join(box.home, "outside/notes.txt"), "../outside/notes.txt", "src/../../outside/notes.txt"];
    for (const path of [...hidden, ...outside, "link.txt", "linked/notes.txt", ".git/config", "HEAD:.env"]) {
      expect(await use("read_file", { path })).toMatch(/is (withheld|a symbolic link|not among the files)/);
    }
    expect(await use("list_files")).not.toMatch(/\.env|private|skipped|ignored\.txt/);
    expect(await use("read_file", { path: "app.js", startLine: 2 })).toMatch(/\n2\|use\("MASKED_\w+"\);$/);
    // A right guess must look like a wrong one.
    const noMatch = await use("search_files", { pattern: "nowhere at all" });
    for (const pattern of ["HIDDEN", TOKEN.slice(0, 12)]) expect(await use("search_files", { pattern })).toBe(noMatch);
    expect(await use("search_files", { pattern: 'use("' })).toMatch(/^app\.js:2\|use\("MASKED_/);
  });

  test("follow no folder that has become a link, and enter no submodule of a commit", async () => {
    const { box, git, toolsAt } = await open();
    git("update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},vendor`);
    expect(await (await toolsAt("staged"))("read_file", { path: "vendor" })).toContain("is a submodule");
    write(join(box.home, "outside/cart.ts"), "HIDDEN\n");
    rmSync(join(box.project, "src"), { recursive: true });
    symlinkSync(join(box.home, "outside"), join(box.project, "src"));
    const use = await toolsAt();
    expect(await use("read_file", { path: "src/cart.ts" })).toContain("is a symbolic link");
    expect(await use("search_files", { pattern: "HIDDEN" })).toMatch(/^No line holds/);
  });

  test("take a pattern as text, and bound what they return", async () => {
    const long = "needle in a haystack\n".repeat(10_000);
    const files = { "a.txt": `${"a".repeat(50_000)}(a+)+$\n--help\n`, "long.txt": long, "big.txt": long.repeat(20) };
    const use = await (await open({}, { ...files, "yarn.lock": "needle\n" })).toolsAt();
    expect(await use("search_files", { pattern: "(a+)+$" })).toMatch(/^a\.txt:1\|…a{100}\(a\+\)\+\$\n/);
    expect(await use("search_files", { pattern: "--help" })).toContain("a.txt:2|--help");
    const found = await use("search_files", { pattern: "needle" });
    expect(found).toMatch(/long\.txt has more matches, from line 21\.\nToo large to search: big\.txt$/);
    expect(await use("search_files", { pattern: "needle", glob: "*.lock" })).toBe("yarn.lock:1|needle");
    const read = await use("read_file", { path: "long.txt" });
    expect(read.length).toBeLessThan(40_000);
    const [, last, next] = /(\d+)\|.*\nFor more, give startLine (\d+)\.$/.exec(read);
    expect(Number(next)).toBe(Number(last) + 1);
    expect(await use("read_file", { path: "long.txt", startLine: "9", endLine: 9 })).toMatch(/:\n9\|needle[^\n]*$/);
    expect(await use("read_file", { path: "long.txt", startLine: 1e9 })).toContain("has 10000 lines");
    expect(await use("read_file", { path: "big.txt" })).toBe("big.txt is over 4 MB.");
    expect(await use("write_file", { path: "a.txt" })).toBe("There is no tool write_file.");
  });

  test.for([
    ["*.ts", "src/deep/a.ts", true],
    ["src/*.ts", "src/deep/a.ts", false],
    ["./src/**/*.{ts,tsx}", "src/a.tsx", true],
    ["src/", "src/deep/a.ts", true],
    ["src/", "lib/src/a.ts", false],
    [".", "a.ts", true],
    ["app/[id]/?age.tsx", "app/[id]/page.tsx", true],
    [`${"*?".repeat(100)}x`, "a".repeat(250), false],
    [`${"**/".repeat(90)}x`, "a/".repeat(100), false],
    ["{a,b}".repeat(40), "a", undefined],
  ] as const)("the glob %s", ([glob, path, expected]) => {
    expect(globMatcher(glob)?.(path)).toBe(expected);
  });

  test("a long listing counts the files in each folder", () => {
    const inFolder = (folder: string) => Array.from({ length: 400 }, (_, index) => `${folder}/${index}.ts`);
    const listing = listingOf(["README.md", ...inFolder("src/a"), ...inFolder("src/b")]);
    expect(listing).toBe("README.md\nsrc/a/ (400 files)\nsrc/b/ (400 files)");
    expect(listingOf(inFolder("src"))).toMatch(/^src\/0\.ts\n[^(]*\n100 more\. Narrow the glob\.$/);
  });

  test("need the permission to send files", async () => {
    const { toolCall, box } = await open({ providers: {} });
    const request = { folder: box.project, revision: "working", locate: () => undefined };
    await expect(openTree(toolCall, request)).rejects.toThrow("filesystemRead");
  });
});

describe("exploring on api", () => {
  test("sends signatures back, and only ever appends", async () => {
    const { api, ask, progress } = await open();
    const first = [{ text: "Let me look." }, callPart("search_files", { pattern: "total(" })];
    const parallel = { functionCall: { id: "b", name: "read_file", args: { path: "nope" } } };
    const replies = [{ chunks: [first, [parallel], [{ text: "" }]] }, call("read_file", { path: "src/shop.ts" })];
    api.script = () => replies.shift() ?? say("The shop does.");
    const found = await ask({ responseSchema: { type: "object" } });

    expect(found).toMatchObject({ answer: { text: "The shop does." }, hadTools: true, opened: ["src/shop.ts"] });
    expect(found.limit).toBeUndefined();
    expect(progress).toEqual(expect.arrayContaining(["Searching for total(", "Reading src/shop.ts"]));
    const [one, two, three] = api.requests;
    expect(one.tools).toEqual(["read_file", "search_files", "list_files"]);
    expect(two.body.contents[1]).toEqual({ role: "model", parts: [...first, parallel] });
    expect(two.results).toEqual([
      {
        name: "search_files",
        response: { output: expect.stringContaining("src/shop.ts:2|console.log(total(null));") },
      },
      { id: "b", name: "read_file", response: { error: expect.stringContaining("not among the files") } },
    ]);
    expect({ ...three.body, contents: three.body.contents.slice(0, 3) }).toEqual(two.body);
    expect({ ...two.body, contents: two.body.contents.slice(0, 1) }).toEqual(one.body);
    const claim = { file: "src/cart.ts", line: 9, quote: "return items.length;" };
    expect(checkQuote(claim, found.passages)).toMatchObject({ line: 2, check: "found" });
  });

  test.for([
    ["steps", undefined, {}, LIMITS.maxSteps + 1],
    ["dollars", { promptTokenCount: 400_000 }, { maxDollars: 0.01 }, 2],
    ["window", { promptTokenCount: 900_000 }, { maxDollars: 1000 }, 2],
  ] as const)("asks for the answer at the limit on %s", async ([limit, usage, options, requests]) => {
    const { api, ask } = await open();
    api.script = ({ body }) => (body.toolConfig ? say("So far.") : { ...call("list_files"), usage });
    expect(await ask(options)).toMatchObject({ answer: { text: "So far." }, limit });
    expect(api.requests).toHaveLength(requests);
    const last = api.requests.at(-1);
    expect(last.body.toolConfig.functionCallingConfig.mode).toBe("NONE");
    expect(last.results[0].response.output).toMatch(/src\/cart\.ts[\s\S]*give your answer now/);
  });

  test("stops a model that calls on regardless", async () => {
    const { api, ask } = await open();
    api.script = () => call("list_files");
    await expect(ask({ maxSteps: 1 })).rejects.toThrow("kept opening files");
    expect(api.requests).toHaveLength(2);
  });

  test("asks for the answer after a malformed call, and loses no step", async () => {
    const { api, ask } = await open();
    const replies = [call("read_file", { path: "src/cart.ts" }), finish("MALFORMED_FUNCTION_CALL"), say("So far.")];
    api.script = () => replies.shift();
    expect(await ask()).toMatchObject({ answer: { text: "So far." }, limit: "faulty replies" });
    expect(api.requests[2].history).toContain("items.length");
  });

  test("takes what it has seen to the next account when a quota ends, or else names the files", async () => {
    const entries = ["one", "two", "three"].map((name) => ({ name, env: { GEMINI_API_KEY: `key-${name}` } }));
    const providers = { "gemini-acp": { permissionPolicy: { filesystemRead: true } }, accounts: { entries } };
    const { api, ask } = await open({ providers });
    const read = call("read_file", { path: "src/cart.ts" });
    api.script = ({ key, results }) => {
      if (key === "key-three") return say("So far.");
      return key === "key-one" || results.length > 0 ? dailyQuota() : read;
    };
    const found = await ask();
    expect(found).toMatchObject({
      answer: { text: "So far." },
      opened: ["src/cart.ts"],
      hadTools: true,
      limit: "retries",
    });
    expect(api.requests.map(({ key }) => key)).toEqual(["key-one", "key-two", "key-two", "key-three"]);
    expect(api.requests[3].prompt).toContain("return items.length");
    expect(JSON.stringify(api.requests[3].body)).not.toContain("thoughtSignature");

    api.script = () => (api.requests.length === 5 ? read : dailyQuota());
    await expect(ask()).rejects.toThrow(/quota.*Gemini opened: src\/cart\.ts/s);
  });
});

for (const [route, tool, options] of [
  ["api", "list_files", {}],
  ["acp", "mcp_pi_list_files", SLOW],
] as const) {
  test(`on ${route}, the answer is asked for while the limit on spending has room for it`, options, async () => {
    const { api, ask, runtime } = await open({ routes: [route], spendLimits: { daily: 0.2 } });
    const usage = { promptTokenCount: 40_000, totalTokenCount: 40_000 };
    api.script = ({ history }) => ({
      ...(history.includes("give your answer now") ? say("So far.") : call(tool)),
      usage,
    });
    expect(await ask({ maxDollars: 100 })).toMatchObject({ answer: { text: "So far." }, limit: "spending" });
    expect(api.chats.length).toBeGreaterThan(1);
    expect(billedSince(runtime.store, 0)).toBeLessThanOrEqual(0.2);
  });
}

describe("exploring through Gemini CLI", () => {
  test("gives each of two questions its own revision, and stops one that will not answer", SLOW, async () => {
    const { api, ask, git, save, progress } = await open({ routes: ["acp"] });
    save({ "src/cart.ts": "EDITED\n" });
    const look = { chunks: [[{ text: "Let me look." }, callPart("mcp_pi_read_file", { path: "src/cart.ts" })]] };
    api.script = ({ results: [result] }) => (result ? say(/1\|\w+/.exec(result.response.output)[0]) : look);
    const [working, committed] = await Promise.all([ask(), ask({}, git("rev-parse", "HEAD"))]);
    expect(working).toMatchObject({ answer: { text: "1|EDITED", route: "acp" }, hadTools: true });
    expect(committed).toMatchObject({ answer: { text: "1|export" }, opened: ["src/cart.ts"], limit: undefined });
    expect(api.chats[0].tools.sort()).toEqual(["mcp_pi_list_files", "mcp_pi_read_file", "mcp_pi_search_files"]);
    expect(progress).toContain("Reading src/cart.ts");

    api.script = ({ history }) => (history.includes("give your answer now") ? say("So far.") : look);
    expect(await ask({ maxSteps: 2 })).toMatchObject({ answer: { text: "So far." }, limit: "steps" });

    api.requests.length = 0;
    api.script = () => look;
    await expect(ask({ maxSteps: 2 })).rejects.toThrow("kept opening files");
    expect(api.chats.length).toBeLessThanOrEqual(6);
  });

  test("a CLI that is set to skip the bridge answers without the tools, and says so", SLOW, async () => {
    const { ask, box } = await open({ routes: ["acp"] });
    write(join(box.home, ".gemini/mcp-server-enablement.json"), { pi: { enabled: false } });
    expect(await ask()).toMatchObject({ answer: { text: "Scripted answer.", route: "acp" }, hadTools: false });
  });

  test("a one-shot run says that it had no tools, or is passed over where they are needed", SLOW, async () => {
    const { api, ask } = await open({ routes: ["cli"] });
    await expect(ask({ needsTools: true })).rejects.toThrow("cannot let Gemini open files");
    expect(api.requests).toEqual([]);
    expect(await ask()).toMatchObject({ answer: { text: "Scripted answer." }, hadTools: false, opened: [] });
  });
});
