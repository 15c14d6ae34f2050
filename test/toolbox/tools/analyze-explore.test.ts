import { utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call, say } from "../../support/gemini-api.ts";
import { repositoryIn } from "../../support/repository.ts";
import { openToolbox } from "../../support/toolbox.ts";

const CART = "export function total(items) {\n  return items.length;\n}\n";

async function openProject(files: Record<string, string>) {
  const settings = { providers: { "gemini-acp": { permissionPolicy: { filesystemRead: true } } } };
  const opened = await openToolbox({ files, settings });
  const analyze = (args: object) => opened.use("gemini_analyze", { instructions: "Explain.", ...args });
  const filesSent = () => [...opened.api.requests.at(-1).prompt.matchAll(/^File (\S+)/gm)].map(([, path]) => path);
  return { ...opened, analyze, filesSent };
}

test("a codebase past the window is refused with the way to ask about it, which works", async () => {
  const filler = "filler line\n".repeat(170_000);
  const files = {
    "src/cart.ts": CART,
    "data/a.txt": filler,
    "vendor/b.txt": filler,
    ".gitignore": "vendor",
    "src/.env": "A",
    "src/notes.md": "B",
  };
  const { api, analyze, box } = await openProject(files);
  repositoryIn(box).commit();
  const paths = ["src", "data", "vendor", "!**/*.md"];
  expect((await analyze({ paths })).text).toContain("explore: true");
  expect(api.requests).toEqual([]);

  api.script = ({ results }) => (results.length > 0 ? say("It counts.") : call("read_file", { path: "src/cart.ts" }));
  const { text, data, details, usage } = await analyze({ paths, explore: true });
  expect(api.requests[0].prompt).toContain("```\nsrc/cart.ts\ndata/a.txt\nvendor/b.txt\n```");
  expect(text).toMatch(/It counts\.\s+Opened: src\/cart\.ts/);
  expect([details.status, data.opened, details.warnings]).toEqual([
    "ok",
    ["src/cart.ts"],
    ["Left out (secrets): src/.env."],
  ]);
  const tokens = api.requests.reduce((sum, { bytes }) => sum + Math.ceil(bytes / 4), 0);
  expect(usage.input).toBe(tokens);
});

test("quotations are placed or marked, and other text is left alone", async () => {
  const { api, analyze } = await openProject({ "src/cart.ts": CART, "src/shop.ts": "total(null);\n" });
  const lines = [
    ["`src/cart.ts:9` `return items.length;` counts.", "`src/cart.ts:2` `return items.length;` counts."],
    ["See ./src/shop.ts:4:\n```ts\ntotal(null);\n```", "See src/shop.ts:1:\n```ts\ntotal(null);\n```"],
    ["`src/cart.ts:1-3`: `items.length`"],
    ["`src/cart.ts:2` `sum`", "`src/cart.ts:2` **(unverified: the quotation is not in this file)** `sum`"],
    ["`made/up.ts:2` `sum`", "`made/up.ts:2` **(unverified: the quotation is not in this file)** `sum`"],
    ["Both `src/cart.ts:1`, `src/shop.ts:1` run at 10:30, on `localhost:3000`, `example.com`."],
  ];
  api.script = () => say(lines.map(([written]) => written).join("\n\n"));
  const { data } = await analyze({ explore: true });
  expect(data.text).toBe(lines.map((pair) => pair.at(-1)).join("\n\n"));
  expect(data.quotations.map(({ check }) => check)).toEqual(["found", "found", "found", "not found", "not found"]);
});

test("what explore cannot use is refused before anything is sent", async () => {
  const { api, analyze } = await openProject({ "a.ts": CART, "b.pdf": "%PDF-" });
  for (const [args, message] of [
    [{ git: "HEAD" }, "git is not used with explore"],
    [{ paths: ["b.pdf"] }, "opens only text files"],
    [{ paths: ["missing"] }, "does not exist"],
    [{ paths: [".."] }, "outside the working folder"],
    [{ instructions: " " }, "instructions is required"],
  ] as const) {
    expect((await analyze({ explore: true, ...args })).text).toContain(message);
  }
  expect(api.requests).toEqual([]);
});

test("an explored answer is never reused, and its follow-up looks among the same files", async () => {
  const { api, analyze } = await openProject({ "src/a.ts": CART, "other/b.ts": CART });
  const args = { paths: ["src"], explore: true };
  await analyze(args);
  const { details } = await analyze(args);
  expect(api.requests).toHaveLength(2);
  api.script = ({ results }) => (results.length > 0 ? undefined : call("list_files"));
  await analyze({ followUp: details.responseId, instructions: "And then?" });
  expect(api.requests[2].prompt).toMatch(/Explain\..*Scripted answer\..*And then\?/s);
  expect(api.requests[3].results[0].response.output).toBe("src/a.ts");
});

test("a folder goes without its lock files, unless they are asked for", async () => {
  const { analyze, filesSent } = await openProject({ "a.ts": CART, "web/package-lock.json": "{}", "uv.lock": "x" });
  const { details } = await analyze({ paths: ["."] });
  expect([details.status, details.warnings]).toEqual([
    "ok",
    ["Left out (lock files): uv.lock, web/package-lock.json."],
  ]);
  expect(filesSent()).toEqual(["a.ts"]);
  await analyze({ paths: [".", "web/package-lock.json", "*.lock"] });
  expect(filesSent().sort()).toEqual(["a.ts", "uv.lock", "web/package-lock.json"]);
});

test("the least recently changed files go first, and a commit alone is no change", async () => {
  const { box, api, analyze, filesSent } = await openProject({ "CHANGELOG.md": "1", "a.ts": "a", "z.ts": "z" });
  const { commit, save } = repositoryIn(box);
  commit();
  commit({ "a.ts": "aa" });
  commit({ "CHANGELOG.md": "2" });
  // A checkout gives files new times.
  utimesSync(join(box.project, "z.ts"), new Date(), new Date(Date.now() + 60_000));
  await analyze({ paths: ["."] });
  expect(filesSent()).toEqual(["z.ts", "a.ts", "CHANGELOG.md"]);
  save({ "z.ts": "zz", "new.ts": "n" });
  utimesSync(join(box.project, "new.ts"), 1, 1);
  const { details } = await analyze({ paths: ["."] });
  expect(filesSent()).toEqual(["a.ts", "CHANGELOG.md", "new.ts", "z.ts"]);
  commit();
  await analyze({ paths: ["."] });
  expect(api.requests).toHaveLength(2);
  expect((await analyze({ followUp: details.responseId })).details.warnings).toEqual([]);
  await analyze({ paths: ["z.ts", "a.ts"] });
  expect(filesSent()).toEqual(["z.ts", "a.ts"]);
});

test("a follow-up keeps its model, and sends no file twice however it is named", async () => {
  const { api, analyze, use, filesSent } = await openProject({ "src/a.ts": "a", "src/b.ts": "b", "c.ts": "c" });
  const first = await analyze({ paths: ["src/a.ts"], model: "pro" });
  const second = await analyze({ followUp: first.details.responseId, paths: ["./src/a.ts", "src"] });
  expect(filesSent()).toEqual(["src/a.ts", "src/b.ts"]);
  const followUp = second.details.responseId;
  await use("gemini_ask", { followUp, paths: ["."], prompt: "More?" });
  expect(filesSent()).toEqual(["src/a.ts", "src/b.ts", "c.ts"]);
  await use("gemini_ask", { followUp, prompt: "Briefly?", model: "flash" });
  expect(api.requests.map(({ model }) => /pro|flash/.exec(model)[0])).toEqual(["pro", "pro", "pro", "flash"]);
});
