import { expect, test } from "vitest";
import { quoteChecker } from "../../src/tasks/quotes.ts";
import { research } from "../../src/tasks/research.ts";
import { results } from "../../src/tasks/results.ts";
import { found, LOOPBACK_ALLOWED, openDesk, serve } from "./support.ts";

const site = () =>
  serve(({ url }, response) => {
    response.writeHead(url === "/gone" ? 404 : 200, { "content-type": "text/html" });
    response.end(
      "<p>Intro.</p><p>Readers don’t block <em>writers</em> in WAL mode.</p><p>It is 1.5 times as fast.</p>",
    );
  });

test("hydration checks each passage against its page", async () => {
  const [desk, { url }] = [await openDesk({ settings: LOOPBACK_ALLOWED }), await site()];
  desk.reply = () =>
    found(
      ["Café docs: “readers don't block … in **WAL** mode”.", `${url}/a`],
      ['They claim "It is 15 times as fast".', `${url}/a`],
      ["Something else.", `${url}/gone`],
    );
  const { data, references, stored } = await research(desk.call(), { query: "wal", hydrationMode: "fetch" });
  expect(data.citations.map(({ marker, check }) => `${marker} ${check}`)).toEqual([
    "[1] found",
    "[1] not found",
    "[2] not fetched",
  ]);
  for (const { startByte, endByte, text } of data.citations) {
    expect(Buffer.from(data.summary).toString("utf8", startByte, endByte)).toBe(text);
  }
  expect(data).toMatchObject({ query: "wal", mode: "gemini-acp", provider: "gemini-acp", model: "gemini-3.8-flash" });
  expect(data.findings[2]).toEqual({ sourceId: "s2", text: "Something else." });
  expect(references).toContain("HTTP 404");
  const page = await results(desk.call(), { action: "get", responseId: stored.responseId, sourceId: "s1" });
  expect(page.text).toBe("Intro.\nReaders don’t block writers in WAL mode.\nIt is 1.5 times as fast.");
});

test.for([
  ['"It is unsafe at −5 degrees"', "found"],
  ['"safe at -5 degrees"', "not found"],
  ['"It is unsafe at 5 degrees"', "not found"],
  ['"It holds 10"', "not found"],
  ['"holds 100 well known items"', "found"],
  ['The "items" are free.', "not found"],
  ["「東京は晴れ」", "found"],
  ['"…"', "not found"],
])("the claim %s is %s", ([claim, check]) => {
  expect(quoteChecker("It is unsafe at -5 degrees. It holds 100 well-known items. 今日の東京は晴れです。")(claim)).toBe(
    check,
  );
});

test("supplied sources need no Gemini, and are fetched only when asked", async () => {
  const [desk, { url, paths }] = [await openDesk({ settings: LOOPBACK_ALLOWED }), await site()];
  const sources = [{ url: `${url}/a` }, { url: `${url}/b`, text: "Unrelated. Writers queue up." }];
  const plain = await research(desk.call(), { query: "writers", sources });
  expect(plain.data).toMatchObject({ mode: "local", summary: "Writers queue up.[2]" });
  expect(paths).toEqual([]);

  const { data } = await research(desk.call(), { query: "writers", sources, hydrateSources: true });
  expect(data.citations).toMatchObject([
    { text: "Readers don’t block writers in WAL mode.", check: "found" },
    { text: "Writers queue up.", check: "not found" },
  ]);
  expect(desk.tasks).toEqual([]);
});

test("the cache is read only with useCache", async () => {
  const desk = await openDesk();
  desk.reply = () => found(["A fact.", "https://a.example"]);
  const sources = [];
  for (const args of [{}, {}, { useCache: true }, { useCache: true, bypassCache: true }]) {
    sources.push((await research(desk.call(), { query: "q", ...args })).reused?.source);
  }
  expect(sources).toEqual([undefined, undefined, "cache", undefined]);
});
