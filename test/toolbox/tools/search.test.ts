import { describe, expect, test } from "vitest";
import { cliSearch } from "../../../src/features/search/cli-search/run.ts";
import { search } from "../../../src/features/search/run.ts";
import { found, groundingOf, openToolFixture } from "./support.ts";

const REDIRECT = "https://vertexaisearch.cloud.google.com/grounding-api-redirect/";
const urlsOf = ({ data }) => data.results.map(({ url }) => url);

describe("sources", () => {
  test("come from grounding data, once each, and a link that the model wrote is marked", async () => {
    const fixture = await openToolFixture();
    const grounding = groundingOf([
      ["One.", "https://a.example/x", "A"],
      ["Two, see [this](https://made-up.example/p_(q)).", "https://b.example"],
      ["Three at https://b.example/.", "https://a.example/x?utm_source=g#top"],
      ["Four\x1b[2J\x07.", "javascript:alert(1)"],
    ]);
    fixture.reply = () => ({ groundings: [grounding] });
    const { text, references, data } = await search(fixture.call(), { query: "numbers" });
    expect(`${text}\n\n${references}`).toBe(
      "One.[1] Two, see [this](https://made-up.example/p_(q)).[2] Three at[1] https://b.example/. Four.\n\n" +
        "Sources:\n1. A: https://a.example/x\n2. b.example: https://b.example\n\n" +
        "Unverified links, written by the model and not found by the search:\n- https://made-up.example/p_(q)\n\n" +
        'Google ran 1 search:\n- "what Google ran": https://www.google.com/search?q=what+Google+ran',
    );
    expect(data.results[0]).toMatchObject({ normalizedUrl: "https://a.example/x", snippet: "One.", ranking: 1 });
  });

  test.each([
    [{ searches: 0 }, /No search was run/],
    [{ searches: 2 }, /could not be read/],
    [{ groundings: [groundingOf([])] }, /returned no sources/],
  ])("are never taken from prose, and an unsourced answer is not cached: %j", async (fields, warning) => {
    const fixture = await openToolFixture();
    fixture.reply = () => ({ text: "See https://plausible.example/page", ...fields });
    const report = await search(fixture.call(), { query: "q" });
    expect(report.gaps).toEqual([{ kind: "unsourced", message: expect.stringMatching(warning) }]);
    expect(report.data).toMatchObject({ results: [], unverifiedLinks: ["https://plausible.example/page"] });
    expect((await search(fixture.call(), { query: "q" })).reused).toBeUndefined();
    expect((await cliSearch(fixture.call(), { query: "q" })).references).toContain("NO_SEARCH");
  });

  test("past maxResults keep their markers and addresses, and only uncited ones go unlisted", async () => {
    const fixture = await openToolFixture();
    const reply = found(...[1, 2, 3, 4, 5].map((n) => [`C${n}.`, `https://${n}.example/`]));
    reply.groundings[0].sources.push({ url: "https://uncited.example/", title: "" });
    fixture.reply = () => reply;
    const { data, references } = await search(fixture.call(), { query: "q" });
    expect(data).toMatchObject({
      answer: "C1.[1] C2.[2] C3.[3] C4.[4] C5.[5]",
      moreSources: [{ id: "s5" }, { id: "s6" }],
    });
    expect(data.results).toHaveLength(4);
    expect(references).toContain("5. 5.example: https://5.example/");
    expect(references).not.toContain("uncited.example");
    expect(references).toContain("1 more source");
  });
});

describe("redirects", () => {
  const claims = found(
    ["A.", `${REDIRECT}good`, "docs.real.example"],
    ["B.", `${REDIRECT}late`, "late.example"],
    ["C.", "https://vertexaisearch.cloud.google.com.evil.example/grounding-api-redirect/x"],
    ["D.", `${REDIRECT}file`, "file.example"],
  );

  test("are resolved by exact host, and kept when late or not to the web", async () => {
    const asked: string[] = [];
    const fetch = async (url, { signal, method, redirect }) => {
      asked.push(`${method} ${redirect} ${url}`);
      if (url.endsWith("late")) await new Promise((_, reject) => signal.addEventListener("abort", reject));
      const location = url.endsWith("good") ? "https://docs.real.example/a" : "file:///etc/hosts";
      return new Response(null, { status: 302, headers: { location } });
    };
    const fixture = await openToolFixture({ network: { fetch } });
    fixture.reply = () => claims;
    const [first, second, , fourth] = urlsOf(await search(fixture.call(), { query: "q" }));
    expect([first, second, fourth]).toEqual(["https://docs.real.example/a", `${REDIRECT}late`, `${REDIRECT}file`]);
    expect(asked).toEqual(["good", "late", "file"].map((token) => `HEAD manual ${REDIRECT}${token}`));
  });

  test("are left alone when resolving is off, and still filtered by domain", async () => {
    let requests = 0;
    const fetch = () => Promise.reject(requests++);
    const fixture = await openToolFixture({ settings: { resolveRedirects: false }, network: { fetch } });
    fixture.reply = () => claims;
    const report = await search(fixture.call(), {
      query: "q",
      domains: ["https://www.Real.example/"],
      recency: "week",
    });
    expect(urlsOf(report)).toEqual([`${REDIRECT}good`]);
    expect(report.notes).toEqual([{ kind: "source", message: expect.stringContaining("removed 3 sources") }]);
    expect(fixture.prompts()[0]).toMatch(/site:real\.example after:\d{4}-\d\d-\d\d/);
    expect(
      urlsOf(await search(fixture.call(), { query: "q", domains: ["-real.example", "-evil.example"] })),
    ).toHaveLength(2);
    expect(requests).toBe(0);
  });
});

test("several queries share one numbering, and one that fails does not lose the others", async () => {
  const fixture = await openToolFixture();
  fixture.reply = (prompt) => {
    if (prompt.endsWith("three")) throw new Error("It broke.");
    return found(["Own.", `https://${prompt.slice(-3)}.example/`], ["Shared.", "https://shared.example/"]);
  };
  const report = await search(fixture.call(), { query: "one", queries: ["two", "three", "one"] });
  expect(report.data.answer).toBe("## one\n\nOwn.[1] Shared.[2]\n\n## two\n\nOwn.[3] Shared.[2]");
  expect(report.gaps).toEqual([{ kind: "failed", message: 'The search for "three" failed. It broke.' }]);
  await expect(search(fixture.call(), { query: "three" })).rejects.toThrow("It broke.");
});

test.each([
  ["cafe creme?!", "french"],
  ["東京の天気", "japanese"],
  ["猫", "cat"],
  ["날씨", "korean"],
  ["C++ (templates)", "cpp"],
  ["c#", "csharp"],
  ["what is the template", "cpp"],
  ["zebra", undefined],
  ['"*', undefined],
])("local documents are ranked for %s with no Gemini", async (query, expected) => {
  const fixture = await openToolFixture();
  const localDocuments = Object.entries({
    french: "Le menu. Un CAFÉ-crème, s'il vous plaît.",
    japanese: "今日の東京の天気は晴れです。",
    cat: "京都で黒猫を見た。",
    korean: "서울의 날씨는 맑습니다.",
    csharp: "C# is what the team writes.",
    cpp: "C++ has templates.",
  }).map(([url, text]) => ({ url, text }));
  expect(urlsOf(await search(fixture.call(), { query, localDocuments }))[0]).toBe(expected);
  expect(fixture.toolRequests).toEqual([]);
});

test.each([
  [{ query: " " }, /^query is required.*Example: \{"query"/],
  [{ query: "x".repeat(4001) }, /^query may have at most 4,000/],
  [{ query: "q", maxResults: 21 }, /^maxResults must be a whole number from 1 to 20, not 21\. Example/],
  [{ query: "q", queries: Array(9).fill("q") }, /^queries may have at most 8/],
  [{ query: "q", domains: ["a.example/docs"] }, /^domains must hold host names/],
])("a bad argument is refused before any call: %#", async (args, message) => {
  const fixture = await openToolFixture();
  await expect(search(fixture.call(), args)).rejects.toThrow(message);
  expect(fixture.toolRequests).toEqual([]);
});

test.for(["isCutShort", "isUnconfirmed"])("a search that %s is not reused", async (flag) => {
  const fixture = await openToolFixture();
  fixture.reply = () => ({ ...found(["Half of it.", "https://half.example/"]), [flag]: true });
  for (let n = 0; n < 2; n++) await search(fixture.call(), { query: "obscure" });
  expect(fixture.toolRequests).toHaveLength(2);
});
