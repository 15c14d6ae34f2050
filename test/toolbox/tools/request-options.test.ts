import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { say } from "../../support/gemini-api.ts";
import { write } from "../../support/sandbox.ts";
import { openToolbox } from "../../support/toolbox.ts";

const settingsWith = (deniedPaths: string[] = []) => ({
  routes: ["api"],
  providers: { "gemini-acp": { permissionPolicy: { filesystemRead: true }, chat: { deniedPaths } } },
});

test.each([
  ["gemini_ask", { task: "summarize", content: "Text." }],
  ["gemini_analyze", { paths: ["a.md"] }],
  ["gemini_search", { query: "tides" }],
  ["gemini_research", { query: "tides", useCache: true }],
])("%s takes a model and a thinking level, and reuses no other's answer", async (name, args) => {
  const { api, use } = await openToolbox({ files: { "a.md": "Notes" }, settings: settingsWith() });
  const pro = { model: "Pro", thinking: "high" };
  for (const options of [{}, { model: "pro" }, pro, pro]) {
    expect((await use(name, { ...args, ...options })).details.warnings).toEqual([]);
  }
  expect(api.requests.map(({ model, body }) => [model, body.generationConfig?.thinkingConfig?.thinkingLevel])).toEqual([
    ["gemini-3.8-flash", undefined],
    ["gemini-3.1-pro-preview", undefined],
    ["gemini-3.1-pro-preview", "HIGH"],
  ]);
});

test("a model's name is only ever a name, and one that no request would use is refused", async () => {
  const { api, use } = await openToolbox();
  for (const model of ["--yolo", "../files", "a b"]) {
    expect((await use("gemini_ask", { prompt: "Hi", model })).text).toContain("model must be pro, flash, lite");
  }
  const offline = { query: "a", localDocuments: [{ url: "a" }], model: "pro" };
  expect((await use("gemini_search", offline)).text).toContain("model is not used with localDocuments");
  expect(api.requests).toEqual([]);
});

test("a follow-up starts with the earlier request, unchanged, and reads its files under today's rules", async () => {
  const { box, api, use } = await openToolbox({ files: { "src/a.ts": "MATERIAL" }, settings: settingsWith() });
  api.script = () => say(`ANSWER${api.requests.length}`);
  const partsOf = (index: number) => api.requests[index].body.contents[0].parts;
  const words = () =>
    api.requests
      .at(-1)
      .prompt.match(/[A-Z]{5,}\d?/g)
      .join(" ");

  const first = await use("gemini_analyze", { paths: ["src"], instructions: "FIRST" });
  expect(readFileSync(first.details.fullOutputPath, "utf8")).not.toContain("MATERIAL");
  const second = await use("gemini_analyze", { followUp: first.details.responseId, paths: ["src"], prompt: "SECOND" });
  const third = { responseId: second.details.responseId, prompt: "THIRD" };
  expect((await use("gemini_ask", { task: "code_review", ...third })).details.warnings).toEqual([]);
  expect(words()).toBe("MATERIAL FIRST ANSWER1 SECOND ANSWER2 THIRD");
  for (const index of [1, 2]) expect(partsOf(index).slice(0, partsOf(index - 1).length)).toEqual(partsOf(index - 1));

  write(join(box.project, "src/a.ts"), "EDITED");
  expect((await use("gemini_analyze", third)).details.warnings).toEqual([expect.stringContaining("have changed")]);
  expect(words()).toMatch(/^EDITED FIRST/);
  write(box.settingsFile, settingsWith(["src"]));
  expect((await use("gemini_ask", third)).text).toContain("deniedPaths");
  rmSync(first.details.fullOutputPath);
  expect((await use("gemini_ask", third)).details.error.code).toBe("RESULT_NOT_FOUND");
});

test("a search can be followed up, from its own project only", async () => {
  const { box, api, use } = await openToolbox();
  const { responseId: followUp } = (await use("gemini_search", { query: "tides" })).details;
  await use("gemini_search", { query: "and tomorrow?", followUp });
  expect(api.requests[1].prompt).toMatch(/tides.*A scripted fact.*facts\.example.*and tomorrow\?/s);
  const elsewhere = await use("gemini_ask", { prompt: "Repeat it.", followUp }, { cwd: box.home });
  expect(elsewhere.details.error.code).toBe("RESULT_NOT_FOUND");
});

test("a summary reads a source of any length that fits the window", async () => {
  const { api, use } = await openToolbox();
  const { details } = await use("gemini_ask", { task: "summarize", content: `${"word ".repeat(400_000)}END` });
  expect([details.warnings, api.requests[0].prompt.includes("END")]).toEqual([[], true]);
});

test("a follow-up from another folder of the project reads the first call's files, not their namesakes", async () => {
  const files = { ".git/HEAD": "", "a.md": "TOP", "one/a.md": "SAME", "two/a.md": "SAME" };
  const { box, api, use } = await openToolbox({ files, settings: settingsWith() });
  const from = (folder: string) => ({ cwd: join(box.project, folder) });
  const followUp = async ({ details }, folder: string) => {
    const next = await use("gemini_ask", { followUp: details.responseId, prompt: "More?" }, from(folder));
    return next.details.error?.message ?? [...next.details.warnings, api.requests.at(-1).prompt.match(/TOP|SAME/)[0]];
  };
  for (const name of ["gemini_analyze", "gemini_ask"]) {
    const args = { paths: ["a.md"], prompt: "Explain.", ...(name === "gemini_ask" && { useCache: true }) };
    const first = await use(name, args, from("one"));
    expect(await followUp(first, ".")).toEqual(["SAME"]);
    expect(await followUp(first, "two")).toContain("is outside the working folder");
    expect(await followUp(await use(name, args, from("two")), "two")).toEqual(["SAME"]);
  }
});
