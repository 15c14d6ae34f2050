// A host with a cap of its own, as MCP clients have, is never handed more, and can page to all the rest.
import { expect, test } from "vitest";
import { bytesShown } from "../../../src/toolbox/output-limit.ts";
import { grounded, say } from "../../support/gemini-api.ts";
import { openToolbox } from "../../support/toolbox.ts";
import { LOOPBACK_ALLOWED, serve } from "./support.ts";

const CAP = 38_000;

async function openCapped(options = {}) {
  const { use } = await openToolbox(options);
  return async (tool: string, args: object) => {
    const result = await use(tool, args, { maxResultBytes: CAP });
    expect([result.isError, bytesShown(result.text) <= CAP]).toEqual([undefined, true]);
    return result;
  };
}

test.for(["plain words ", '"\\\t', "潮", "🌊"])("an answer made of %j is paged with nothing lost", async (unit) => {
  const answer = `Start ${unit.repeat(Math.ceil(45_000 / unit.length))} end.`;
  const use = await openCapped({ script: () => say(answer) });
  const { text } = await use("gemini_ask", { prompt: "Go on." });
  let [read] = text.split("…\n");
  for (let next = /gemini_results (.*)/.exec(text); next; ) {
    const page = await use("gemini_results", JSON.parse(next[1]));
    read += page.data.text;
    next = /Next page: (.*)/.exec(page.text);
  }
  expect(read === answer).toBe(true);
});

test("many long sources leave room for the answer, and say where the rest are", async () => {
  const claims = Array.from({ length: 20 }, (_, index): [string, string] => [
    `Claim ${index} ${"is long ".repeat(300)}.`,
    `https://site${index}.example/${"a".repeat(1500)}`,
  ]);
  const use = await openCapped({ script: () => grounded(claims) });
  const { text } = await use("gemini_search", { query: "tides", maxResults: 20 });
  expect(text).toMatch(/Claim 8 .*more characters: gemini_results.*site0\.example.*All sources: gemini_results/s);
});

test("twenty long pages each get a start, and their own call for the rest", async () => {
  const site = await serve((_, response) =>
    response.setHeader("content-type", "text/plain").end("Tides turn. ".repeat(400)),
  );
  const use = await openCapped({ settings: LOOPBACK_ALLOWED });
  const { text } = await use("gemini_read", { urls: Array.from({ length: 20 }, (_, index) => `${site.url}/${index}`) });
  expect(text.match(/"sourceId":"\w+"/g)).toEqual(
    Array.from({ length: 20 }, (_, index) => `"sourceId":"s${index + 1}"`),
  );
});

test("a translation too long to return at once keeps its masks, and says so", async () => {
  const script = ({ history }) => say(`${/MASKED_\w+/.exec(history)[0]} ${"mot ".repeat(12_000)}`);
  const use = await openCapped({ script });
  const { text } = await use("gemini_ask", { content: `token ghp_${"a1B2".repeat(9)}`, targetLanguage: "French" });
  expect(text).toMatch(/still a word that starts with MASKED_.*more characters: gemini_results/s);
});
