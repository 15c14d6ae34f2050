import * as fc from "fast-check";
import { marked as markdown } from "marked";
import { expect, test } from "vitest";
import { cite, joinCited } from "../../../src/citations/citations.ts";
import { citeAnswers } from "../../../src/citations/sources.ts";
import { liftMarkers } from "../../../src/core/markers.ts";
import { answerOf, groundingOf } from "./support.ts";

const SEED = { seed: 31, numRuns: 500 };
const unit = fc.constantFrom("a", "é", "e\u0301", "東", "京", "😀", "👨‍👩‍👧", "🇯🇵", "ก", ".", " ", "\n");
const claim = fc.string({ unit, maxLength: 20 }).map((middle) => `«${middle.replaceAll("\n", "")}»`);
const marked = (text: string, ends: number[]) =>
  cite({ text, queries: [], sources: [], supports: ends.map((end) => ({ end, sources: [0] })) }, [1]).text;

test("each marker follows its claim, and byte offsets select the claim in the joined text", async () => {
  await fc.assert(
    fc.property(fc.array(fc.array(claim, { minLength: 1 }), { minLength: 1 }), (paragraphs) => {
      const { text, citations } = joinCited(
        paragraphs.map((claims) => {
          const grounding = groundingOf(claims.map((words) => [words, "https://a.example"]));
          grounding.supports.reverse();
          return cite(
            grounding,
            [...claims.keys()].map((index) => index + 1),
          );
        }),
      );
      const expected = paragraphs.map((claims) => claims.map((words, index) => `${words}[${index + 1}]`).join(" "));
      expect(text).toBe(expected.join("\n\n"));
      const selected = citations.map(({ startByte, endByte }) =>
        Buffer.from(text).toString("utf8", startByte, endByte),
      );
      expect(selected).toEqual(paragraphs.flat());
    }),
    SEED,
  );
});

test("no offset, in range or not, damages the text or splits a character", async () => {
  const characters = (text: string) => [...new Intl.Segmenter().segment(text)].map(({ segment }) => segment);
  await fc.assert(
    fc.property(fc.string({ unit }), fc.array(fc.integer({ min: -5, max: 60 })), (text, ends) => {
      expect(
        marked(text, ends)
          .replace(/^\[1\]\n\n/, "")
          .split("[1]")
          .flatMap(characters),
      ).toEqual(characters(text.trimEnd()));
    }),
    SEED,
  );
});

test("a marker stays on its claim's line, and comes once", () => {
  expect(marked("東京です。\n\nNext.", [5, 6, 7, 999])).toBe("東京です。[1]\n\nNext.");
});

test("a source vouches only for the words that Google names", () => {
  const text = "A guess. A fact.";
  const supports = [{ end: text.length, sources: [0], words: "A fact." }];
  expect(cite({ text, queries: [], sources: [], supports }, [1]).citations).toEqual([
    { source: 1, text: "A fact.", startByte: 9, endByte: 16 },
  ]);
});

test.for([
  ["Call `rows.at(0)¦.id` now.", "Call `rows.at(0).id`[1] now."],
  ["Use:\n```js\nrows.at(0)¦\n```\nDone.", "Use:[1]\n```js\nrows.at(0)\n```\nDone."],
  ["Use:\n\n~~~\ngo()\n~~~¦", "Use:[1]\n\n~~~\ngo()\n~~~"],
  ["```\ngo()\n```¦\nThat runs it.", "```\ngo()\n```\nThat runs it.[1]"],
  ["```\ngo()\n```¦", "[1]\n\n```\ngo()\n```"],
  ["See [the¦ docs](https://a.example/x_(y)).", "See [the docs](https://a.example/x_(y))[1]."],
  ["It is at https://a.example/x.¦", "It is at[1] https://a.example/x."],
  ["| a | b |\n|---|---|\n| 1 | 2 |¦", "| a | b |\n|---|---|\n| 1 | 2[1] |"],
  ["- One\n\n    More of it.¦", "- One\n\n    More of it.[1]"],
])("a claim that ends at the ¦ in %j gets its marker outside code and links", ([text, expected]) => {
  expect(marked(text.replace("¦", ""), [text.indexOf("¦")])).toBe(expected);
});

const inline = fc.constantFrom(
  ...["A fact.", "東京です。", "é😀", "**bold**", "`rows.at(0)`", "``a ` b``", "f(x)", "(aside)", "`two\nlines`"],
  ...["[the docs](https://a.example/x_(y))", "![a `b`](c.png)", "<https://b.example>", "https://c.example/a?b=1."],
);
const sentence = fc.array(inline, { maxLength: 4 }).map((parts) => ["Words", ...parts].join(" "));
const block = fc.oneof(
  sentence,
  sentence.map((words) => `- ${words}\n  \`\`\`sh\n  ls -l\n  \`\`\`\n- Next`),
  sentence.map((words) => `${words}\n\n    indented(0)\n    code`),
  fc.constantFrom(
    ...["```js\nrows.at(0)\n\nx[0]\n```", "~~~\n```\ninner\n~~~", "````md\n```\nx\n```\n````", "## A heading", "---"],
    ...["> Quoted\n> ```\n> code\n> ```", "| a | `b` |\n|---|---|\n| 1 | 2 |", "1. First\n2. Second"],
  ),
);

/** The code and links that a real Markdown parser finds. */
function codeAndLinks(text: string): string[] {
  const found = [];
  markdown.walkTokens(markdown.lexer(text), ({ type, text, href }) => {
    if (["code", "codespan", "link", "image"].includes(type)) found.push(`${type} ${text} ${href}`);
  });
  return found;
}

test("removing the markers from any cited answer gives back the original, and its code and links never change", async () => {
  const claimEnds = fc.array(fc.nat(), { minLength: 1, maxLength: 12 });
  await fc.assert(
    fc.property(sentence, fc.array(block, { maxLength: 5 }), fc.nat(), claimEnds, (prose, blocks, at, ends) => {
      const original = blocks.toSpliced(at % (blocks.length + 1), 0, prose).join("\n\n");
      const sources = ends.map((_, index) => ({ url: `https://${index}.example/`, title: "" }));
      const supports = ends.map((end, index) => ({ end: 1 + (end % original.length), sources: [index] }));
      const answer = answerOf({ groundings: [{ text: original, queries: [], sources, supports }] });
      const options = { maxResults: 4, domains: { only: [], except: [] }, targets: new Map() };
      const { text, citations } = citeAnswers([{ query: "q", answer }], options);

      expect(text.replace(/\[[1-9]\d*\]/g, "")).toBe(original);
      expect(codeAndLinks(`${text}\n\nSources: https://s.example`)).toEqual(
        codeAndLinks(`${original}\n\nSources: https://s.example`),
      );
      expect(new Set(text.match(/\[[1-9]\d*\]/g)).size).toBe(ends.length);
      for (const { startByte, endByte, text: claim } of citations) {
        expect(Buffer.from(text).toString("utf8", startByte, endByte)).toBe(claim);
      }
    }),
    SEED,
  );
});

test("an agent's marker after a closing fence is moved, and brackets inside its code are kept and named", () => {
  const listed = new Map([[1, { url: "https://a.example/", title: "" }]]);
  const grounding = liftMarkers("Use:\n~~~\nrows[1]\n~~~[1]\nOr ``a[1]``.[1]", listed, "q");
  const options = { maxResults: 4, domains: { only: [], except: [] }, targets: new Map() };
  const { text, warnings } = citeAnswers([{ query: "q", answer: answerOf({ groundings: [grounding] }) }], options);
  expect(text).toBe("Use:[1]\n~~~\nrows[1]\n~~~\nOr ``a[1]``.[1]");
  expect(warnings).toEqual([expect.stringContaining("Check [1] in the code")]);
});

test.each([
  ["Old news. Ruby 4.0.6, released on July 14. More.", "6, released on July 14.", "Ruby 4.0.6, released on July 14."],
  ["Old news. Ruby 4.0.6 is out. More.", "Ruby 4.0", "Ruby 4.0.6 is out."],
  ["Old news. Ruby 4.0.6 is out\nMore.", "Ruby 4.", "Ruby 4.0.6 is out"],
  ["- **Tools, e.g. make 4.4, are old.** More.", "4, are old.**", "**Tools, e.g. make 4.4, are old.**"],
  ["Old news. The U.S. Senate agreed. More.", "Senate agreed.", "The U.S. Senate agreed."],
  ["Old news. It was not out on Jan. 5, 2026. More.", "5, 2026.", "It was not out on Jan. 5, 2026."],
  ["Old news. Ask Dr. Lee first. More.", "Ask Dr.", "Ask Dr. Lee first."],
  ["Old news. It is written in C. More.", "It is written in C.", "It is written in C."],
  ["Old news. Use .NET 10. More.", "Use .", "Use .NET 10."],
  ["Старое. Сайт пример.рф работает. Ещё.", "Сайт пример.", "Сайт пример.рф работает."],
  ["पुराना। संस्करण 4.0.6 आया। आगे।", "संस्करण 4.0.", "संस्करण 4.0.6 आया।"],
  ["古い.次です。", "古い.", "古い."],
  ["古い。版は4.0.6です。次。", "6です。", "版は4.0.6です。"],
])("in %j, the segment %j is widened to its sentence", (text, words, sentence) => {
  const supports = [{ end: text.indexOf(words) + words.length, sources: [0], words }];
  const cited = cite({ text, queries: [], sources: [], supports }, [1]);
  expect(cited.citations.map(({ text }) => text)).toEqual([sentence]);
  expect(cited.text).toContain(`${sentence}[1]`);
});
