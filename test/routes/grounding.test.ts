import * as fc from "fast-check";
import { expect, test } from "vitest";
import { searchesIn } from "../../src/backends/antigravity/disk.ts";
import { extended, groundingOf } from "../../src/backends/api/grounding.ts";
import { parseSearch } from "../../src/backends/gemini-cli/workers/search-result.ts";

const SEEDED = { seed: 31, numRuns: 300 };
const claim = fc.string({ unit: fc.constantFrom("a", " ", "é", "東", "🌤️", "👩‍👩‍👧", "\n", "."), minLength: 1 });
const claims = fc.array(claim, { minLength: 1, maxLength: 5 });
const groundingChunks = [{ web: { uri: "https://a.example/", title: "a" } }];
const cite = (segment: object) => ({ segment, groundingChunkIndices: [0] });

/** Each text joined to all before it. */
const prefixes = (texts: string[]): string[] => texts.map((_, index) => texts.slice(0, index + 1).join(""));

test("byte offsets within each part become the string index after each claim", async () => {
  const property = fc.property(fc.array(claims, { minLength: 1, maxLength: 4 }), fc.boolean(), (parts, isQuoted) => {
    const groundingSupports = parts.flatMap((part, partIndex) =>
      prefixes(part).map((prefix, index) =>
        cite({ partIndex, endIndex: Buffer.byteLength(prefix), text: isQuoted ? part[index] : undefined }),
      ),
    );
    const texts = parts.map((part) => part.join(""));
    const { text, supports } = groundingOf(texts, { groundingChunks, groundingSupports });
    expect(supports.map(({ end }) => text.slice(0, end))).toEqual(prefixes(parts.flat()));
  });
  await fc.assert(property, SEEDED);
});

test("no offset, however wrong, splits a character or leaves the text", async () => {
  const property = fc.property(claims, fc.integer({ min: -5, max: 300 }), fc.nat(6), (parts, endIndex, partIndex) => {
    const groundingSupports = [cite({ partIndex, endIndex })];
    const { text, supports } = groundingOf(parts, { groundingChunks, groundingSupports });
    expect(text).toBe(parts.join(""));
    expect(supports.filter(({ end }) => end > text.length || !text.slice(0, end).isWellFormed())).toEqual([]);
  });
  await fc.assert(property, SEEDED);
});

test("a claim's words outrank its offsets, and a chunk that is no web page is skipped", () => {
  const { sources, supports } = groundingOf(["晴れ。", "雨。"], {
    groundingChunks: [{}, ...groundingChunks],
    groundingSupports: [
      { segment: { endIndex: 999, text: "晴れ。" }, groundingChunkIndices: [0, 1, 7] },
      { segment: { endIndex: 999 }, groundingChunkIndices: [1] },
    ],
  });
  expect(sources).toEqual([{ url: "https://a.example/", title: "a" }]);
  expect(supports).toEqual([{ end: 3, sources: [0], words: "晴れ。" }]);
});

const parse = (body: string) =>
  parseSearch("q", [{ functionResponse: { response: { output: `Web search results for "q":\n\n${body}` } } }]);

test("the CLI's markers come out of the text and become positions", async () => {
  const property = fc.property(claims, (texts) => {
    const list = "\n\nSources:\n[1] A (b) (https://a.example/)\n[2] Untitled (No URI)";
    const { text, sources, supports } = parse(texts.map((text) => `${text}[1][2]`).join("") + list);
    expect(sources).toEqual([{ url: "https://a.example/", title: "A (b)" }]);
    expect(supports.map(({ end }) => text.slice(0, end))).toEqual(prefixes(texts));
  });
  await fc.assert(property, SEEDED);
});

test("brackets and lists that are the model's own stay text", () => {
  const prose = "In [2024], see\n\nSources:\n[1] Mine (https://invented.example/)\nand more";
  expect(parse(prose)).toMatchObject({ text: prose, sources: [], supports: [] });
});

test("grounding data that is spread over a stream's events adds up", () => {
  const event = (uri: string, text: string, index: number) => ({
    webSearchQueries: ["same"],
    groundingChunks: [{ web: { uri } }],
    groundingSupports: [{ segment: { text }, groundingChunkIndices: [index] }],
  });
  const metadata = [event("https://a.example/", "One.", 0), undefined, event("https://b.example/", "Two.", 1)].reduce(
    extended,
    {},
  );
  expect(groundingOf(["One. Two."], metadata)).toMatchObject({
    queries: ["same"],
    sources: [{ url: "https://a.example/" }, { url: "https://b.example/" }],
    supports: [
      { end: 4, sources: [0] },
      { end: 9, sources: [1] },
    ],
  });
});

test.for([
  ["spaces in its address", "s.example", "https://s.example/search?q=weather in Port Town, XY"],
  ["brackets and spaces in both parts", "A (b) c", "https://s.example/a (b) c"],
  ["a line break in its title", "Two\nlines", "https://s.example/"],
  ["no title", "", "https://s.example/"],
])("a source with %s is read, and costs no other", ([, title, url]) => {
  const sources = [
    { title: "a", url: "https://a.example/" },
    { title, url },
    { title: "c", url: "https://c.example/" },
  ];
  const listAs = (line) => sources.map((source, index) => `[${index + 1}] ${line(source)}`).join("\n");
  const expected = { text: "Fact.", sources, supports: [{ end: 5, sources: [0, 1, 2] }] };
  expect(parse(`Fact.[1][2][3]\n\nSources:\n${listAs(({ title, url }) => `${title} (${url})`)}`)).toMatchObject(
    expected,
  );
  const summary = `Fact.[1][2][3]\nSources:\n${listAs(({ title, url }) => `[${title}](${url})`)}`;
  expect(searchesIn([{ content: `The search for "q" returned the following summary:\n${summary}` }])).toMatchObject([
    expected,
  ]);
});

test("a source with no usable address is left out, and the others keep their numbers", () => {
  const expected = { text: "Fact.", sources: [{ url: "https://b.example/" }], supports: [{ end: 5, sources: [0] }] };
  expect(parse("Fact.[1][2]\n\nSources:\n[1] a (not an address)\n[2] b (https://b.example/)")).toMatchObject(expected);
  const summary = "Fact.[1][2]\nSources:\n[1] a, with no link\n[2] [b](https://b.example/)";
  expect(searchesIn([{ content: `The search for "q" returned the following summary:\n${summary}` }])).toMatchObject([
    expected,
  ]);
});
