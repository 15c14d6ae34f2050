import { expect, test } from "vitest";
import { excerptsFor } from "../../../src/citations/quotes.ts";
import { grounded, refuse, say } from "../../support/gemini-api.ts";
import { openToolbox } from "../../support/toolbox.ts";
import { LOOPBACK_ALLOWED, serve } from "./support.ts";

const PAGE = "<p>Readers do not block <b>writers</b>.<p>WAL does not work over a network filesystem.";

async function checking(path: string, judgements: object[]) {
  const site = await serve(({ url }, response) => response.writeHead(url === "/wal" ? 200 : 403).end(PAGE));
  const tools = await openToolbox({ settings: LOOPBACK_ALLOWED });
  tools.api.script = ({ kind }) =>
    kind === "search" ? grounded([["Gemini's own summary.", site.url + path]]) : say(JSON.stringify(judgements));
  return { ...tools, site };
}

test("a verdict stands only with a quotation that is on the page", async () => {
  const { use, api, site } = await checking("/wal", [
    { claim: 2, verdict: "contradicted", source: 1, quotation: "WAL does not work over a network filesystem." },
    { claim: 1, verdict: "supported", source: 1, quotation: "Readers do not block writers" },
    { claim: 3, verdict: "supported", source: 1, quotation: "WAL is ten times as fast." },
    { claim: 4, verdict: "not found" },
    { claim: 5, verdict: "supported", source: 1, quotation: "WAL" },
  ]);
  const claims = ["Reads are free.", "It works on NFS.", "It is fast.", "It is old.", "It is new.", "It is blue."];
  const { data, text } = await use("gemini_research", { claims });
  const verdicts = ["supported", "contradicted", "not found", "not found", "not found", "not checked"];
  expect(data.claims.map(({ verdict }) => verdict)).toEqual(verdicts);
  expect(data.claims[0]).toMatchObject({ url: `${site.url}/wal`, quotation: "Readers do not block writers" });
  expect(text).toContain('**contradicted**: It works on NFS.\n  "WAL does not work over a network filesystem." [1]');
  expect(text).toContain("Gemini called it supported, but its quotation is not in the source");
  expect(text).not.toContain("ten times");
  expect(api.requests.at(-1).prompt).not.toContain("own summary");
});

test("if judging fails, the sources that were paid for come back as a partial result, with their cost", async () => {
  const { use, api, site } = await checking("/wal", []);
  const { script } = api;
  api.script = (request) => (request.kind === "search" ? script(request) : refuse(400, "Bad request."));
  const { data, details, text, structuredContent } = await use("gemini_research", { claims: ["It works on NFS."] });
  expect(details).toMatchObject({
    status: "needs_attention",
    gaps: [{ kind: "unchecked", message: expect.stringContaining("Bad request") }],
  });
  expect(data).toMatchObject({ claims: [{ verdict: "not checked" }], sources: [{ url: `${site.url}/wal` }] });
  expect(text).toMatch(new RegExp(`tokens: ${details.spent.tokens}, cost: \\$0\\.01`));
  expect(structuredContent.spent).toEqual(details.spent);
});

test("a claim whose own search failed is not checked, where the others are judged", async () => {
  const { use, api } = await checking(
    "/wal",
    [1, 2].map((claim) => ({ claim, verdict: "not found" })),
  );
  const { script } = api;
  api.script = (request) =>
    request.kind === "search" && request.prompt.includes("It is red.") ? refuse(400, "Bad request.") : script(request);
  const { data } = await use("gemini_research", { claims: ["It is fast.", "It is red."] });
  expect(data.claims).toMatchObject([{ verdict: "not found" }, { verdict: "not checked", note: "Its search failed." }]);
});

test("with no page read there is no verdict, and none is asked for", async () => {
  const { use, api } = await checking("/blocked", []);
  const { data, text } = await use("gemini_research", { query: "WAL", claims: "It works on NFS." });
  expect(data.claims).toMatchObject([{ verdict: "not checked" }]);
  expect(text).toContain("HTTP 403");
  expect(api.requests.map(({ kind }) => kind)).toEqual(["search"]);
});

test("given sources are used in place of a search, and fetched only if they have no text", async () => {
  const judgement = { claim: 1, verdict: "supported", source: 2, quotation: "Our notes say so." };
  const { use, api, site } = await checking("", [judgement]);
  const sources = [{ url: `${site.url}/wal` }, { url: `${site.url}/notes`, text: "Our notes say so." }];
  const { data } = await use("gemini_research", { claims: ["It is so."], sources });
  expect(data.claims).toMatchObject([{ verdict: "supported", sourceId: "s2" }]);
  expect([site.paths, api.requests.length]).toEqual([["/wal"], 1]);
  expect(api.requests[0].prompt).toContain("network filesystem");
});

test("a long page is reduced to the passages that bear on each claim", () => {
  const filler = "Nothing of note is here. ".repeat(2000);
  const excerpts = excerptsFor(
    `${filler}Checkpoints run often. ${filler}NFS fails. ${filler}`,
    ["checkpoint", "NFS"],
    3000,
  );
  expect(excerpts).toMatch(/Checkpoints run often.*\[…\].*NFS fails/s);
  expect(excerpts.length).toBeLessThan(3000);
});
