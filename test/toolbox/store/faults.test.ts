import { existsSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync, unlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { totalSpend } from "../../../src/accounts/ledger.ts";
import { saveResult } from "../../../src/archive/results.ts";
import { DAY_MS } from "../../../src/core/time.ts";
import { sweep } from "../../../src/features/upkeep/sweep.ts";
import type { SqliteSupport } from "../../../src/runtime/store/sqlite.ts";
import { Store } from "../../../src/runtime/store/store.ts";
import { sandbox } from "../../support/fixtures.ts";
import { dailyQuota, refuse, say, unfinished } from "../../support/gemini-api.ts";
import { write } from "../../support/sandbox.ts";
import { openToolbox, toolboxOn } from "../../support/toolbox.ts";
import { lock } from "./support.ts";

/** In `spend`, an estimate and its correction; in `results`, the answer. */
const ROWS_OF_A_SEARCH = [2, 1];

const LONG_ANSWER = Array.from({ length: 10_000 }, (_, n) => `word${n}`).join(" ");
const PROMPT = { task: "prompt", prompt: "Write at length." };
const SEARCH = { query: "tide tables" };
const RECALL = { action: "recall", query: "tide" };

async function wholeAnswer(use, responseId: string, cursor?: string): Promise<string> {
  const { data } = await use("gemini_results", { action: "get", responseId, sourceId: "answer", limit: 6000, cursor });
  return data.text + (data.nextCursor ? await wholeAnswer(use, responseId, data.nextCursor) : "");
}

const rowsIn = ({ store }, table: string) =>
  store.use((db) => db.prepare(`SELECT count(*) AS n FROM ${table}`).get().n);

describe("a paid answer is never lost", () => {
  test("while the database is locked, every host can read it, and its cost counts once", async () => {
    const { box, runtime, use, warnings } = await openToolbox({ script: () => say(LONG_ANSWER) });
    runtime.store.set("created", true);
    const release = lock(runtime);
    const { responseId } = (await use("gemini_ask", PROMPT)).details;
    const other = toolboxOn(box);
    expect(await wholeAnswer(other.use, responseId)).toBe(LONG_ANSWER);
    expect((await other.use("gemini_results", { action: "recall", query: "length" })).data.hits).toHaveLength(1);
    const spent = totalSpend(other.runtime.store, {});
    expect(spent).toHaveLength(1);
    expect(rowsIn(runtime, "spend")).toBe(0);

    release();
    await expect.poll(() => ["spend", "results"].map((table) => rowsIn(runtime, table))).toEqual(ROWS_OF_A_SEARCH);
    expect(totalSpend(other.runtime.store, {})).toEqual(spent);
    expect(warnings).toEqual([]);
  });

  test("what was waiting when a host ended is recorded by the next, even if its files are found twice", async () => {
    const { box, runtime, use } = await openToolbox();
    runtime.store.set("created", true);
    const release = lock(runtime);
    await use("gemini_search", SEARCH);
    runtime.store.close();
    release();
    const pending = readdirSync(join(runtime.root, "pending")).map((name) => join(runtime.root, "pending", name));
    const contents = pending.map((path) => readFileSync(path));
    const next = toolboxOn(box).runtime;
    await sweep(next);
    expect(pending.filter(existsSync)).toEqual([]);
    // As if that host had been killed between its commit and removing the files.
    for (const [index, path] of pending.entries()) write(path, contents[index]);
    expect(totalSpend(next.store, {})).toMatchObject([{ searches: 1 }]);
    await sweep(next);
    expect(["spend", "results"].map((table) => rowsIn(next, table))).toEqual(ROWS_OF_A_SEARCH);
  });

  test("while the disk takes nothing, it is kept in memory, and written with its cost once it can be", async () => {
    const { box, runtime, use } = await openToolbox({ script: () => say(LONG_ANSWER) });
    const blocked = ["results", "pending"].map((name) => join(runtime.root, name));
    for (const path of blocked) symlinkSync("nowhere", path);
    runtime.store.use((db) => db.exec("PRAGMA query_only = true"));
    const { details, text } = await use("gemini_ask", PROMPT);
    expect(text).toContain("not stored on disk");
    expect(await wholeAnswer(use, details.responseId)).toBe(LONG_ANSWER);
    expect(totalSpend(runtime.store, {})).toHaveLength(1);

    for (const path of blocked) unlinkSync(path);
    runtime.store.use((db) => db.exec("PRAGMA query_only = false"));
    await expect.poll(() => ["spend", "results"].map((table) => rowsIn(runtime, table))).toEqual(ROWS_OF_A_SEARCH);
    expect(await wholeAnswer(toolboxOn(box).use, details.responseId)).toBe(LONG_ANSWER);
  });

  test("if the folder is deleted while the host runs, the store starts again", async () => {
    const { box, runtime, use, warnings } = await openToolbox();
    await use("gemini_search", SEARCH);
    rmSync(runtime.root, { recursive: true });
    expect((await use("gemini_search", SEARCH)).details).toMatchObject({ status: "ok", cache: undefined });
    expect((await toolboxOn(box).use("gemini_search", SEARCH)).details.cache.source).toBe("cache");
    expect(warnings).toEqual([]);
  });
});

test("a request that is cancelled before its first chunk counts as spending, and a refused one does not", async () => {
  const { api, runtime, use } = await openToolbox({ script: () => refuse(400, "Bad request.") });
  await use("gemini_ask", PROMPT);
  expect(totalSpend(runtime.store, {})).toEqual([]);

  const cancel = new AbortController();
  api.script = () => {
    cancel.abort();
    return unfinished("hang");
  };
  await use("gemini_ask", { prompt: "word ".repeat(8000) }, { signal: cancel.signal });
  await expect.poll(() => totalSpend(runtime.store, {})).toMatchObject([{ tokens: Math.ceil(40_000 / 3.5) + 2000 }]);
});

describe("retention", () => {
  test.each([
    ["damaged", ({ store }) => write(store.path, "not a database ".repeat(100))],
    ["newer", ({ store }) => write(store.path, readFileSync(store.path).fill(99, 63, 64))],
  ])("holds for files that a %s database does not list", async (_, spoil) => {
    const { runtime, use } = await openToolbox();
    const [old, recent] = [await use("gemini_search", SEARCH), await use("gemini_ask", PROMPT)].map(
      ({ details }) => details.fullOutputPath,
    );
    const longAgo = new Date(Date.now() - 100 * DAY_MS);
    utimesSync(old, longAgo, longAgo);
    runtime.store.close();
    spoil(runtime);
    await sweep(runtime);
    expect([old, recent].map(existsSync)).toEqual([false, true]);
    await sweep(runtime, Date.now() + 100 * DAY_MS);
    expect(readdirSync(runtime.root, { recursive: true }).filter((name) => /damaged|results\/./.test(name))).toEqual(
      [],
    );
  });

  test("past results.maxMegabytes, the oldest results go", async () => {
    const { runtime } = await openToolbox({ settings: { results: { maxMegabytes: 1 } } });
    const paths = await Array.fromAsync({ length: 6 }, async (_, n) => {
      const { path } = await saveResult(
        runtime,
        { tool: "gemini_ask", subject: "q" },
        { text: "x".repeat(280_000), data: {} },
      );
      const savedAt = new Date(Date.now() - (10 - n) * 1000);
      utimesSync(path, savedAt, savedAt);
      return path;
    });
    await sweep(runtime);
    expect(paths.map(existsSync)).toEqual([false, false, false, true, true, true]);
    expect(rowsIn(runtime, "results")).toBe(3);
  });

  test("the database gives the space of expired results back", async () => {
    const { runtime } = await openToolbox();
    for (let n = 0; n < 600; n++) {
      const text = Array.from({ length: 200 }, (_, word) => `w${n}x${word}`).join(" ");
      await saveResult(runtime, { tool: "gemini_ask", subject: "q" }, { text, data: {} });
    }
    const bytes = () => ["", "-wal"].reduce((sum, ending) => sum + statSync(runtime.store.path + ending).size, 0);
    expect(bytes()).toBeGreaterThan(2_000_000);
    await sweep(runtime, Date.now() + 100 * DAY_MS);
    expect(bytes()).toBeLessThan(200_000);
  });
});

describe("a runtime that lacks a feature loses only what needs it, and says so once", () => {
  async function openWith(support: SqliteSupport, settings = {}) {
    const box = await sandbox({ settings: { routes: ["api"], ...settings } });
    const host = () => toolboxOn(box, ({ store }, warn) => ({ store: new Store(store.path, warn, () => support) }));
    return { ...host(), host };
  }

  test.each([
    ["without-fts5", "no FTS5"],
    ["none", "no node:sqlite"],
  ] as const)("%s: the cache, paging and cooldowns work", async (support, reason) => {
    const { use, warnings, api, host } = await openWith(support);
    const { responseId } = (await use("gemini_search", SEARCH)).details;
    expect((await use("gemini_search", SEARCH)).details.cache.source).toBe("cache");
    expect((await host().use("gemini_results", { action: "get", responseId })).text).toContain("scripted fact");
    expect((await use("gemini_results", RECALL)).text).toContain(reason);
    api.script = dailyQuota;
    await use("gemini_ask", PROMPT);
    const sent = api.requests.length;
    expect((await host().use("gemini_ask", PROMPT)).text).toContain("quota");
    expect(api.requests).toHaveLength(sent);
    expect(warnings).toEqual([expect.stringContaining(reason)]);
  });

  test("without FTS5, spending is recorded, and a later runtime that has it finds what it stores", async () => {
    const { use, runtime, box } = await openWith("without-fts5");
    await use("gemini_search", SEARCH);
    expect(totalSpend(runtime.store, {})).toMatchObject([{ searches: 1 }]);
    const later = toolboxOn(box);
    await later.use("gemini_search", { query: "tide heights" });
    expect((await later.use("gemini_results", RECALL)).data.hits).toMatchObject([{ subject: "tide heights" }]);
  });

  test("without SQLite, a spending limit refuses paid work and says why", async () => {
    const { use, api } = await openWith("none", { spendLimits: { daily: 5 } });
    expect((await use("gemini_search", SEARCH)).text).toContain("no node:sqlite");
    expect(api.requests).toEqual([]);
  });
});
