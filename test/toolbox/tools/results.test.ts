import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { spendOf, totalSpend } from "../../../src/accounts/ledger.ts";
import { Reservation } from "../../../src/accounts/reservation.ts";
import { recall } from "../../../src/archive/recall.ts";
import { saveResult } from "../../../src/archive/results.ts";
import { termsOf } from "../../../src/core/text-search/terms.ts";
import { DAY_MS, HOUR_MS } from "../../../src/core/time.ts";
import { results } from "../../../src/features/results/run.ts";
import { search } from "../../../src/features/search/run.ts";
import { sweep } from "../../../src/features/upkeep/sweep.ts";
import { write } from "../../support/sandbox.ts";
import { found, openToolFixture } from "./support.ts";

async function searching(options = {}) {
  const fixture = await openToolFixture(options);
  fixture.reply = () => found(["Paris lies on the Seine.", "https://a.example/"]);
  const age = (ms: number) =>
    fixture.runtime.store.use((db) => db.exec(`UPDATE results SET saved_at = saved_at - ${ms}`));
  const sourceOf = async (args) => (await search(fixture.call(), args)).reused?.source ?? "live";
  return { ...fixture, age, sourceOf };
}

describe("reuse", () => {
  test("a search is cached for an hour, for the same question and options", async () => {
    const { sourceOf, age, call } = await searching();
    expect(await sourceOf({ query: "Capital of France" })).toBe("live");
    expect(await sourceOf({ query: " capital  of france" })).toBe("cache");
    expect(await sourceOf({ query: "capital of France", maxResults: 2 })).toBe("live");
    expect(await sourceOf({ query: "capital of France", bypassCache: true })).toBe("live");
    age(HOUR_MS);
    rmSync((await search(call(), { query: "capital of France" })).stored.path);
    expect(await sourceOf({ query: "capital of France" })).toBe("live");
  });

  test("recall stands in for a like question, never for a different one", async () => {
    const { sourceOf, age } = await searching();
    await sourceOf({ query: "capital of France" });
    expect(await sourceOf({ query: "What is the capital of France?", useRecall: true })).toBe("recall");
    expect(await sourceOf({ query: "What is the capital of Spain?", useRecall: true })).toBe("live");
    expect(await sourceOf({ query: "France of capital", useRecall: true })).toBe("live");
    expect(await sourceOf({ query: "capital, France", useRecall: true, domains: ["a.example"] })).toBe("live");
    expect(await sourceOf({ query: "capital, France", useRecall: false })).toBe("live");
    age(8 * DAY_MS);
    expect(await sourceOf({ query: "the capital of France", useRecall: true })).toBe("live");
  });

  test("with both switches off nothing is reused or indexed", async () => {
    const { sourceOf, runtime, call } = await searching({
      env: { PI_GEMINI_ACP_CACHE: "0", PI_GEMINI_ACP_RECALL: "0" },
    });
    await sourceOf({ query: "paris" });
    expect(await sourceOf({ query: "paris", useRecall: true })).toBe("live");
    expect(recall(runtime.store, "paris")).toEqual([]);
    await expect(results(call(), { action: "recall", query: "paris" })).rejects.toMatchObject({
      fix: { setting: "recallEnabled", value: "on" },
    });
  });

  test("an answer that cannot be stored is still returned", async () => {
    const { runtime, call } = await searching();
    write(runtime.root, "a file where our folder should be");
    const { text, notes } = await search(call(), { query: "paris" });
    expect(text).toContain("Seine");
    expect(notes).toEqual([{ kind: "storage", message: expect.stringContaining("not stored") }]);
  });
});

describe("recall", () => {
  test("ranks questions above answers, and filters", async () => {
    const { sourceOf, call } = await searching();
    for (const query of ["Seine river", "capital of France"]) await sourceOf({ query });
    const hits = async (args) => (await results(call(), { action: "recall", query: "seine", ...args })).data.hits;
    expect(await hits({})).toMatchObject([{ subject: "Seine river", similarity: 1 }, { similarity: 0.7 }]);
    for (const args of [{ k: 1 }, { minScore: 0.9 }]) expect(await hits(args)).toHaveLength(1);
    expect(await hits({ tool: ["gemini_ask", "gemini_search"], since: "2020-01-01" })).toHaveLength(2);
    for (const args of [{ tool: ["gemini_ask"] }, { since: "2999-01-01" }]) expect(await hits(args)).toEqual([]);
    for (const since of ["01/02/2026", "March 3", "yesterday"])
      await expect(hits({ since })).rejects.toThrow("year first");
  });

  test("finds an old result among many that share some of its words", async () => {
    const { runtime } = await openToolFixture();
    const save = (subject: string) => saveResult(runtime, { tool: "gemini_ask", subject }, { text: "", data: {} });
    const { responseId } = await save("node streams");
    for (let n = 0; n < 300; n++) await save(n % 2 ? `node ${n}` : `streams ${n}`);
    expect(recall(runtime.store, "node streams")[0].responseId).toBe(responseId);
  });

  test("takes any text as a query, and finds what was stored under it", async () => {
    const { runtime } = await openToolFixture();
    const syntax = fc.constantFrom('"', "*", "(", ")", " NEAR ", " OR ", "-", "^", "asked:", "'", ";", "\0", "\ud83d");
    const text = fc.array(fc.oneof(syntax, fc.string({ unit: "binary" }), fc.string()), { maxLength: 6 });
    await fc.assert(
      fc.asyncProperty(text, async (pieces) => {
        const subject = pieces.join("");
        const { responseId } = await saveResult(runtime, { tool: "gemini_ask", subject }, { text: subject, data: {} });
        const hits = recall(runtime.store, subject).map((hit) => hit.responseId);
        expect(hits.includes(responseId)).toBe(termsOf(subject).length > 0);
      }),
      { seed: 5, numRuns: 400 },
    );
  });
});

describe("views", () => {
  test("cursors give back every character and every source exactly once", async () => {
    const { runtime, call } = await openToolFixture();
    const data = { results: [..."1234567"].map((n) => ({ url: `https://${n}.example`, snippet: "x😀".repeat(900) })) };
    const { responseId } = await saveResult(
      runtime,
      { tool: "gemini_search", subject: "q" },
      { text: "Answer.", data },
    );
    const pages = async (args, cursor?: string) => {
      const page = (await results(call(), { action: "get", responseId, cursor, ...args })).data;
      return [page, ...(page.nextCursor ? await pages(args, page.nextCursor) : [])];
    };
    expect((await pages({})).map(({ sources }) => sources.length)).toEqual([5, 2]);
    const source = (await pages({ view: "source", sourceId: "s7" })).map(({ text }) => text);
    expect(source.join("")).toBe("x😀".repeat(900));
    expect(source.map((text) => text.isWellFormed())).toEqual([true, true]);
    const raw = await pages({ view: "raw", limit: 1e9 });
    expect(raw).toHaveLength(3);
    expect(JSON.parse(raw.map(({ text }) => text).join(""))).toEqual(data);
    await expect(pages({ sourceId: "s8" })).rejects.toThrow("It has: answer, s1");
    await expect(pages({ view: "raw" }, "later")).rejects.toThrow("cursor must be");
    for (const view of ["overview", "raw"]) await expect(pages({ view }, "99999")).rejects.toThrow("past the end");
  });

  test("a query finds text as it is written, and each match gives the cursor to read on from", async () => {
    const { runtime, call } = await openToolFixture();
    const data = { sources: ["s1", "s2"].map((id) => ({ id, url: `https://${id}.example`, hydrated: true })) };
    const pages = { s1: "tide ".repeat(25), s2: `${"Filler. ".repeat(500)}Don’t call **f(x)**\nwith a\\_b.` };
    const { responseId } = await saveResult(runtime, { tool: "gemini_read", subject: "q" }, { text: "", data, pages });
    const get = (args) => results(call(), { action: "get", responseId, ...args });
    const [{ sourceId, cursor, author }] = (await get({ query: "don't CALL f(x) with a_b" })).data.matches;
    expect([sourceId, author]).toEqual(["s2", "page"]);
    expect((await get({ sourceId, cursor })).data.text).toMatch(/^.{150}Don’t call/);
    expect((await get({ query: "tide", cursor: "20" })).text).toContain("Matches 21 to 25 of 25");
    expect((await get({ query: "tide", sourceId: "s2" })).text).toContain("is not in the stored text");
    expect((await get({ query: ".* [a-" })).data.totalMatches).toBe(0);
  });

  test("a result of pi-gemini-acp opens by its id, and no other file does", async () => {
    const { runtime, call } = await openToolFixture();
    const value = { summary: "Old summary.", sources: [{ id: "s1", url: "https://old.example", text: "Old page." }] };
    write(join(runtime.root, "results/old-id.json"), { responseId: "old-id", value, createdAt: "2026-05-01" });
    write(join(runtime.root, "results/cached.json"), { value: { shell: { content: [], details: { data: value } } } });
    write(join(runtime.root, "other.json"), { value });
    const get = (responseId: string, args = {}) => results(call(), { action: "get", responseId, ...args });
    for (const id of ["old-id", "cached"]) expect((await get(id)).text).toMatch(/Old summary.*old\.example/s);
    expect((await get("old-id", { view: "source", sourceId: "s1" })).text).toMatch(/may be Gemini.*\n\nOld page\.$/);
    for (const id of ["../other", "unknown"]) await expect(get(id)).rejects.toMatchObject({ code: "RESULT_NOT_FOUND" });
  });
});

test("the sweep clears what has expired and nothing else", async () => {
  const { runtime, call } = await searching({ env: { PI_GEMINI_ACP_RESULT_RETENTION_DAYS: "2" } });
  const { store } = runtime;
  const { path } = (await search(call(), { query: "paris" })).stored;
  const facts = { "checkpoint:a": {}, "cooldown:week": { until: Date.now() + 7 * DAY_MS }, models: [] };
  for (const [name, value] of Object.entries(facts)) store.set(name, value);
  const charge = { route: "api", payer: { account: "a", signIn: "api-key" }, model: "m", usage: [], searches: 1 };
  new Reservation(runtime, "s").set(spendOf(charge, () => undefined));
  const leftAfter = async (days: number) => {
    await sweep(runtime, Date.now() + days * DAY_MS);
    const others = { file: existsSync(path), recall: recall(store, "paris")[0], spend: totalSpend(store, {})[0] };
    return [
      ...Object.keys(facts).filter((name) => store.get(name)),
      ...Object.keys(others).filter((key) => others[key]),
    ];
  };
  expect(await leftAfter(1)).toEqual(["checkpoint:a", "cooldown:week", "models", "file", "recall", "spend"]);
  expect(await leftAfter(3)).toEqual(["cooldown:week", "models", "spend"]);
  expect(await leftAfter(380)).toEqual(["models", "spend"]);
  expect(await leftAfter(410)).toEqual(["models"]);
});

test("a backlog is swept in batches, and shutdown stops the sweep between two of them", async () => {
  const { runtime } = await openToolFixture();
  for (let n = 0; n < 120; n++)
    await saveResult(runtime, { tool: "gemini_ask", subject: "old" }, { text: "", data: {} });
  const left = () => readdirSync(join(runtime.root, "results")).length;
  const nextYear = Date.now() + 365 * DAY_MS;
  const closing = new AbortController();
  const interrupted = sweep(runtime, nextYear, closing.signal);
  closing.abort();
  await interrupted;
  expect(left()).toBe(20);
  await sweep(runtime, nextYear);
  expect(left()).toBe(0);
});
