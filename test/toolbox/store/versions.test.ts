// Each folder of samples holds what a run wrote in that version of the store. It never changes, and must always open.

import { cpSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, onTestFinished, test, vi } from "vitest";
import { totalSpend } from "../../../src/accounts/ledger.ts";
import { DATABASE_STEPS } from "../../../src/core/migrations.ts";
import { sweep } from "../../../src/features/upkeep/sweep.ts";
import { versionOf } from "../../../src/runtime/store/schema.ts";
import { hasProjectRead } from "../../../src/workspace/policy/grants.ts";
import { PACKAGE, write } from "../../support/sandbox.ts";
import { openToolbox } from "../../support/toolbox.ts";
import { filesHolding, folderIn, lock, resultsCommand } from "./support.ts";

const RECALL = { action: "recall", query: "tides" };
const VERSION_1_ID = "20a17f55-94ef-4bdf-9d6b-150e6c4a1402";

/** Opens the samples on the day that they were written, before they have expired. */
async function openSamples(version: number) {
  const opened = await openToolbox();
  const { root, store } = opened.runtime;
  const samples = join(PACKAGE, `test/released/version-${version}`);
  cpSync(samples, root, { recursive: true, filter: (path) => !/config|\.sql$/.test(path.slice(samples.length)) });
  const db = new DatabaseSync(store.path);
  db.exec(`PRAGMA journal_mode = WAL; ${readFileSync(join(samples, "state.sql"), "utf8")}`);
  vi.setSystemTime(Number(db.prepare("SELECT max(saved_at) AS at FROM results").get().at) + 60_000);
  onTestFinished(() => void vi.useRealTimers());
  db.close();
  return opened;
}

const rowsOf = (db: DatabaseSync) =>
  ["facts", "spend", "results", "recall"].map((table) =>
    db
      .prepare(`SELECT * FROM ${table}`)
      .all()
      .map((row) => ({ ...row })),
  );

const shapeOf = (db: DatabaseSync) =>
  db
    .prepare("SELECT s.name, c.name AS col FROM sqlite_schema s LEFT JOIN pragma_table_info(s.name) c ORDER BY 1, 2")
    .all();

test.each(DATABASE_STEPS.map((_, index) => index + 1))(
  "version %i migrates to today's schema, with every row",
  async (version) => {
    const { store } = (await openSamples(version)).runtime;
    const before = store.read(rowsOf);
    expect(store.read(versionOf)).toBe(version);
    expect(store.use(rowsOf)).toMatchObject(before);
    expect(store.use(shapeOf)).toEqual((await openToolbox()).runtime.store.use(shapeOf));
  },
);

test("a search of version 1 has no project, so every project finds and opens it until it is deleted", async () => {
  const { box, runtime, use } = await openSamples(1);
  for (const cwd of [box.project, folderIn(box, "other")]) {
    expect((await use("gemini_results", RECALL, { cwd })).data.hits).toMatchObject([{ responseId: VERSION_1_ID }]);
    const opened = await use("gemini_results", { action: "get", responseId: VERSION_1_ID }, { cwd });
    expect(opened.text).toContain("A scripted fact.");
  }
  const command = (args: string) => resultsCommand(runtime, box.project, args);
  expect(await command("read 20a17f55")).toContain("# tide tables");
  expect(await command("delete project confirm")).toMatch(/Deleted 0 results.*version 0\.1 have no project/);
  expect(await command("delete 20a17f55")).toContain("Deleted 1 result.");
  expect(filesHolding(runtime, "tide")).toEqual([]);
});

test("what version 1 stored of the user's own files is found by no project, and still opens by its id", async () => {
  const { box, runtime, use } = await openSamples(1);
  runtime.store.use((db) => db.exec("UPDATE results SET tool = 'gemini_ask'"));
  expect((await use("gemini_results", RECALL)).data.hits).toEqual([]);
  expect((await use("gemini_results", { action: "get", responseId: VERSION_1_ID })).text).toContain("A scripted fact.");
  expect(await resultsCommand(runtime, box.project, "list")).not.toContain("20a17f55");
  expect(await resultsCommand(runtime, box.project, "list all")).toContain("20a17f55");
});

test("while a lock holds up the migration, version 1's spending still counts against a limit", async () => {
  const { runtime, use, api, box } = await openSamples(1);
  write(box.settingsFile, { routes: ["api"], spendLimits: { monthly: 0.01 } });
  lock(runtime);
  expect((await use("gemini_ask", { task: "prompt", prompt: "Hello" })).text).toContain("has reached the limit");
  expect(api.requests).toEqual([]);
  expect(totalSpend(runtime.store, {})).toHaveLength(2);
});

test("version 2 keeps its projects, its consent and the records that were waiting", async () => {
  const { runtime, use } = await openSamples(2);
  const harbour = { cwd: "/projects/harbour" };
  await sweep(runtime);
  expect(readdirSync(join(runtime.root, "pending"))).toEqual([]);
  const { hits } = (await use("gemini_results", RECALL, harbour)).data;
  expect(hits.map(({ subject }) => subject)).toEqual(["tide heights", "tide tables"]);
  for (const { responseId } of hits) {
    expect((await use("gemini_results", { action: "get", responseId }, harbour)).text).toContain("A scripted fact.");
    expect((await use("gemini_results", { action: "get", responseId })).text).toContain("RESULT_NOT_FOUND");
  }
  expect(hasProjectRead(runtime, harbour.cwd)).toBe(true);
  expect(totalSpend(runtime.store, {})).toMatchObject([{ searches: 2 }]);
});

test("an older result file is converted once, and keeps its contents and its date", async () => {
  const { runtime, use } = await openSamples(1);
  const path = join(runtime.root, "results", `${VERSION_1_ID}.json`);
  const onDisk = () => ({ file: JSON.parse(readFileSync(path, "utf8")), stats: statSync(path) });
  const open = () => use("gemini_results", { action: "get", responseId: VERSION_1_ID }).then(onDisk);
  const [before, first, second] = [onDisk(), await open(), await open()];
  const { warnings, ...kept } = before.file;
  expect(first.file).toEqual({
    ...kept,
    version: 3,
    gaps: [],
    notes: warnings,
    asked: { tool: "gemini_search", subject: "tide tables" },
  });
  expect(Math.abs(first.stats.mtimeMs - before.stats.mtimeMs)).toBeLessThan(2);
  expect(second.stats.ctimeMs).toBe(first.stats.ctimeMs);
});
