import { expect, test } from "vitest";
import { checkQuotes } from "../../../src/citations/quotes.ts";
import { localDate } from "../../../src/core/time.ts";
import { research } from "../../../src/features/research/run.ts";
import { results } from "../../../src/features/results/run.ts";
import { convertHtml } from "../../../src/web/html/convert.ts";
import { found, LOOPBACK_ALLOWED, openToolFixture, serve } from "./support.ts";

const site = () =>
  serve(({ url }, response) => {
    response.writeHead(url === "/gone" ? 404 : 200, { "content-type": "text/html" });
    response.end(
      "<p>Intro.</p><p>Readers don’t block <em>writers</em> in WAL mode.</p><p>It is 1.5 times as fast.</p>",
    );
  });

test("hydration checks each passage against its page", async () => {
  const [fixture, { url }] = [await openToolFixture({ settings: LOOPBACK_ALLOWED }), await site()];
  fixture.reply = () =>
    found(
      ["Café docs: “…readers don't block writers in **WAL** mode”.", `${url}/a`],
      ['They claim "It is 15 times as fast".', `${url}/a`],
      ["Something else.", `${url}/gone`],
    );
  const { data, references, stored } = await research(fixture.call(), { query: "wal", hydrateSources: true });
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
  const page = await results(fixture.call(), { action: "get", responseId: stored.responseId, sourceId: "s1" });
  expect(page.data.text).toBe("Intro.\n\nReaders don’t block *writers* in WAL mode.\n\nIt is 1.5 times as fast.");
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
  ["Die Seite sagt „It holds 100 well-known items“ dazu.", "found"],
  ["Die Seite sagt »It holds 100 well-known items« dazu.", "found"],
  ["Die Seite sagt „It holds 200 well-known items“ dazu.", "not found"],
])("the claim %s is %s", ([claim, check]) => {
  const page = "It is unsafe at -5 degrees. It holds 100 well-known items. 今日の東京は晴れです。";
  expect(checkQuotes(page, [claim])).toEqual([check]);
});

test.for([
  ["It is not safe for children", "It is … safe for children", "not found"],
  ['See <a href="/wal_(mode)">the WAL page</a> for snake_case names', "See the WAL page for snake_case names", "found"],
  ["<ol><li>Stop the server<li>Copy the file</ol>", "Stop the server. Copy the file", "found"],
  ["Latency is &lt; 5 ms", "Latency is > 5 ms", "not found"],
  ["written in C# mostly", "written in C++ mostly", "not found"],
  ["the dose is .5 mg", "the dose is 5 mg", "not found"],
  ["it costs €500", "it costs $500", "not found"],
  ["It was approved in 2019.<sup>12</sup>", "It was approved in 2019.", "found"],
  ["It covers 5 km<sup>2</sup>", "It covers 5 km²", "found"],
  ["Die Daten&shy;bank ist schnell", "Die Datenbank ist schnell", "found"],
  ["<details><summary>Why</summary>Readers never wait</details>", "Readers never wait", "found"],
])("on a page that says %s, the quotation %s is %s", ([html, quote, check]) => {
  expect(checkQuotes(convertHtml(html, "https://a.example/").markdown, [`"${quote}"`])).toEqual([check]);
});

test("supplied sources need no Gemini, and are fetched only when asked", async () => {
  const [fixture, { url, paths }] = [await openToolFixture({ settings: LOOPBACK_ALLOWED }), await site()];
  const sources = [{ url: `${url}/a` }, { url: `${url}/b`, text: "Unrelated. Writers queue up." }];
  const plain = await research(fixture.call(), { query: "writers", sources });
  expect(plain.data).toMatchObject({ mode: "local", summary: "Writers queue up.[2]" });
  expect(paths).toEqual([]);

  const { data } = await research(fixture.call(), { query: "writers", sources, hydrateSources: true });
  expect(data.citations).toMatchObject([
    { text: "Readers don’t block *writers* in WAL mode.", check: "found" },
    { text: "Writers queue up.", check: "not found" },
  ]);
  expect(fixture.toolRequests).toEqual([]);
});

test("the cache is read only with useCache", async () => {
  const fixture = await openToolFixture();
  fixture.reply = () => found(["A fact.", "https://a.example"]);
  const sources = [];
  for (const args of [{}, {}, { useCache: true }, { useCache: true, bypassCache: true }]) {
    sources.push((await research(fixture.call(), { query: "q", ...args })).reused?.source);
  }
  expect(sources).toEqual([undefined, undefined, "cache", undefined]);
});

test("a stored view says whose words it shows, and keeps the checks, the errors, the question and the date", async () => {
  const [fixture, { url }] = [await openToolFixture({ settings: LOOPBACK_ALLOWED }), await site()];
  fixture.reply = () =>
    found(['"It is 1.5 times as fast."', `${url}/a`], ['"Writers never wait here."', `${url}/gone`]);
  const view = async (args: object, sourceId?: string) => {
    const { stored } = await research(fixture.call(), { query: "is WAL fast", ...args });
    return (await results(fixture.call(), { action: "get", responseId: stored.responseId, sourceId })).text;
  };
  const heading = `Stored ${localDate(Date.now())} for gemini_research: is WAL fast`;
  const claim = `Gemini's claim, not the page's text:\n\n"Writers never wait here."`;
  const hydrated = { hydrateSources: true };
  expect(await view(hydrated, "s1")).toMatch(/Check: found: "It is 1.5.*The page's own text:\n\nIntro/s);
  for (const part of [heading, "HTTP 404", "Check: not fetched", claim])
    expect(await view(hydrated, "s2")).toContain(part);
  expect(await view({}, "s2")).toContain(`The page was not fetched.\n\n${claim}`);
  for (const part of [heading, "HTTP 404", "Check: found", "Gemini's claim"])
    expect(await view(hydrated)).toContain(part);
  expect(await view({ sources: [{ url, text: "Mine." }] }, "s1")).toContain("caller supplied, not read from the page");
});

test("a page that cannot be read gives no verdict, and the result names where it led", async () => {
  const fixture = await openToolFixture({ settings: LOOPBACK_ALLOWED });
  const { url } = await serve((request, response) => {
    if (request.url === "/story") return response.writeHead(302, { location: "/login" }).end();
    response.setHeader("content-type", "text/html").end('<h1>Welcome</h1><form><input type="password"></form>');
  });
  fixture.reply = () => found(['"A true quotation from it."', `${url}/story`]);
  const { data, references } = await research(fixture.call(), { query: "q", hydrateSources: true });
  expect(data.citations).toMatchObject([{ check: "unreadable" }]);
  expect(data.sources).toMatchObject([{ hydrated: false, finalUrl: `${url}/login` }]);
  expect(references).toContain(`Could not read ${url}/login. It asks for a sign-in.`);
  expect(references).toContain("vouches for the quoted words, not for the claim");
});

test("domains and recency reach the search, and domains also filters the sources", async () => {
  const fixture = await openToolFixture();
  fixture.reply = () => found(["One.", "https://a.example/"], ["Two.", "https://b.example/"]);
  const { data } = await research(fixture.call(), { query: "q", domains: ["a.example"], recency: "week" });
  expect(fixture.prompts()[0]).toMatch(/site:a\.example after:\d{4}/);
  expect(data.sources.map(({ url }) => url)).toEqual(["https://a.example/"]);
});

test("an empty list of sources sends nothing to Google", async () => {
  const fixture = await openToolFixture();
  await expect(research(fixture.call(), { query: "private", sources: [] })).rejects.toThrow("sources is empty");
  expect(fixture.toolRequests).toEqual([]);
});
