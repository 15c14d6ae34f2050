// Samples of the formats that 0.3.0 added, as a run wrote them. They never change, and must always open.
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { openToolbox } from "../support/toolbox.ts";

const CUT_OFF = "3823562b-c0de-426c-9153-7aeba0f9bb6a";
const REPORT = "3887b9cd-d5fd-4fea-9251-e7d9b3266d57";
const WRITTEN_AT = "2026-12-30T00:04:00Z";

const sample = (path: string): string => join(import.meta.dirname, path);

/** The samples were written for the account `default`, on `scripted-key`. */
async function openAs(name: string, key: string) {
  const entries = [{ name, env: { GEMINI_API_KEY: key } }];
  const opened = await openToolbox({ settings: { providers: { accounts: { entries } } } });
  return { ...opened, ask: async (model = "flash") => (await opened.use("gemini_ask", { prompt: "Hi", model })).text };
}

const addFacts = ({ store }, folder: string) =>
  store.use((db) => db.exec(readFileSync(sample(`${folder}/facts.sql`), "utf8")));

test("results of version 3 keep their project, their gap, their chart and what a follow-up needs", async () => {
  vi.setSystemTime(WRITTEN_AT);
  onTestFinished(() => void vi.useRealTimers());
  const { api, runtime, use } = await openToolbox();
  cpSync(sample("version-3"), runtime.root, { recursive: true });
  const harbour = { cwd: "/projects/harbour" };
  const open = async (responseId: string, caller = {}) =>
    (await use("gemini_results", { action: "get", responseId }, caller)).text;

  expect(await open(CUT_OFF)).toContain("RESULT_NOT_FOUND");
  expect(await open(CUT_OFF, harbour)).toMatch(/cut off at the model's output limit.*Tides turn twice a/s);
  const report = await open(REPORT, harbour);
  expect(report).toMatch(/The moon pulls\[1\].*https:\/\/moon\.example/s);
  const [, chart] = /^- (.*chart-1\.png)$/m.exec(report);
  expect(readFileSync(chart).subarray(1, 4).toString()).toBe("PNG");

  await use("gemini_ask", { prompt: "Go on", followUp: CUT_OFF }, harbour);
  expect(api.chats.at(-1).history).toMatch(/How often do tides turn.*Tides turn twice a.*Go on/);
});

test.for([
  ["default", "another-key", "disabled this service"],
  ["renamed", "scripted-key", "disabled this service"],
  ["another", "another-key", "Scripted answer."],
])("after a ban, by its files or by its row alone, account %s on %s is told: %s", async ([name, key, told]) => {
  const [byFiles, byRow] = [await openAs(name, key), await openAs(name, key)];
  cpSync(sample("version-1/banned/bans"), join(byFiles.runtime.root, "bans"), { recursive: true });
  addFacts(byRow.runtime, "version-1/banned");
  for (const { ask } of [byFiles, byRow]) expect(await ask()).toContain(told);
});

test("a used-up quota holds for its key under any name, and for its model alone", async () => {
  vi.setSystemTime(WRITTEN_AT);
  onTestFinished(() => void vi.useRealTimers());
  const { api, ask, runtime } = await openAs("renamed", "scripted-key");
  addFacts(runtime, "version-1/out-of-quota");
  expect(await ask("pro")).toContain("The quota for this model is used up");
  expect(api.requests).toEqual([]);
  expect(await ask()).toContain("Scripted answer.");
});
