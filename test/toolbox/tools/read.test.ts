import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { rawFileUrl } from "../../../src/web/links.ts";
import { sandbox } from "../../support/fixtures.ts";
import { retrieved, say } from "../../support/gemini-api.ts";
import { drawn, pdfOf, pdfOfPages } from "../../support/pdf.ts";
import { toolboxOn } from "../../support/toolbox.ts";
import { LOOPBACK_ALLOWED, LOOPBACK_NETWORK, PNG, serve } from "./support.ts";

const LONG = `${"A line of the manual.\n".repeat(9000)}The limit is 42 connections.`;

/** With `isPublic`, the site on loopback counts as one on the internet. */
async function openReader({ isPublic = true, settings = {}, env = {} } = {}) {
  const pages: Record<string, [type: string, body: string | Buffer]> = {
    "/page": ["text/html", '<title>Tides</title><h1>Tides</h1><p>The tide turns twice a day. <a href="/moon">Why</a>'],
    "/data": ["application/json", '{"height": 4.2}'],
    "/paper": ["application/octet-stream", pdfOf("Spring tides follow the new moon.")],
    "/partly-scanned": ["application/pdf", pdfOfPages(drawn(72, 700, "Neap tides are weak."), "")],
    "/long": ["text/plain", LONG],
    "/manual": [
      "text/html",
      `<title>Manual</title><meta name="date" content="2024-03-05"><p>Preface.<h2 id="use">Use</h2>${"<p>Turn it.".repeat(3000)}`,
    ],
    "/lease": ["application/octet-stream", readFileSync(join(import.meta.dirname, "../media/samples/lease.docx"))],
    "/chart": ["image/png", PNG],
    "/app": ["text/html", '<div id="root"></div>'],
  };
  const site = await serve(({ url }, response) => {
    const [type, body] = pages[url] ?? [];
    if (body) response.setHeader("content-type", type).end(body);
    else response.writeHead(url === "/gone" ? 404 : 403).end();
  });
  const box = await sandbox({ env, settings: { routes: ["api"], ...settings } });
  const tools = toolboxOn(box, undefined, { ...LOOPBACK_NETWORK, isPublic: () => isPublic });
  const read = (paths: string[], question?: string) =>
    tools.use("gemini_read", { urls: paths.map((path) => site.url + path), question });
  return { ...tools, site, pages, read };
}

describe("with no question", () => {
  test("pages, JSON and PDFs come back as their own text, with no key and no model call", async () => {
    const { read, api } = await openReader({ env: { GEMINI_API_KEY: undefined } });
    const { text, data, details } = await read(["/page", "/data", "/paper", "/gone"]);
    expect(text).toContain("[1] Tides. The page's own text:\n\n# Tides\n\nThe tide turns twice a day.");
    for (const part of ['{"height": 4.2}', "Spring tides follow the new moon.", "HTTP 404"])
      expect(text).toContain(part);
    expect(data.sources.map(({ outcome }) => outcome)).toEqual(["read", "read", "read", "not fetched"]);
    expect(details.warnings).toEqual(["Nothing here is from [4], which could not be read."]);
    expect(api.requests).toEqual([]);
  });

  test("a PDF's pages with no text are named in a warning, apart from its own words", async () => {
    const { read } = await openReader();
    const { data, details } = await read(["/partly-scanned"]);
    expect(data.sources[0].text).toBe("Neap tides are weak.");
    expect(details.warnings).toEqual([expect.stringContaining("[1] There is no text on page 2,")]);
  });

  test("an Office file comes back as Markdown, with its comments", async () => {
    const { read, api } = await openReader();
    expect((await read(["/lease"])).text).toMatch(/# Lease.*\[Comment by Clerk: Too low\?\]/s);
    expect(api.requests).toEqual([]);
  });

  test("a section is where the text starts, and reading on goes from where that ends", async () => {
    const { read, use } = await openReader();
    const { text, data } = await read(["/manual#use"]);
    expect(text).toContain("[1] Manual (published 2024-03-05). The page's own text:\n\n## Use\n");
    expect(data.sources[0]).toMatchObject({ published: "2024-03-05", text: expect.stringMatching(/^Preface/) });
    const rest = await use("gemini_results", { ...JSON.parse(/gemini_results (.*)/.exec(text)[1]), limit: 40_000 });
    expect((text + rest.data.text).match(/Turn it/g)).toHaveLength(3000);
    expect((await read(["/page#nowhere"])).text).toContain("The section that the address names was not found.");
  });

  test("the room that short pages leave goes to a long one", async () => {
    const { read } = await openReader();
    const linesShown = async (paths) => (await read(paths)).text.match(/A line of the manual/g).length;
    const alone = await linesShown(["/long"]);
    expect(await linesShown(["/page", "/data", "/long", "/paper"])).toBeGreaterThan(alone - 10);
    expect(await linesShown(["/long", "/long"])).toBe(alone);
  });

  test("a picture goes to Gemini without its address, and the account of it is whole", async () => {
    const { read, api } = await openReader({ isPublic: false, settings: LOOPBACK_ALLOWED });
    api.script = () => say("A tide chart.");
    const { text, details } = await read(["/chart"]);
    expect(text).toContain("Gemini's account of the page, not its own text:\n\nA tide chart.");
    expect(details.status).toBe("ok");
    const sent = JSON.stringify(api.requests.map(({ body }) => body));
    expect([sent.includes(PNG.toString("base64")), sent.includes("/chart")]).toEqual([true, false]);
  });

  test("a long page is stored whole, to be paged through and searched", async () => {
    const { read, use, site } = await openReader();
    const { text, details } = await read(["/long", "/page"]);
    expect(text).toContain("The tide turns");
    const next = JSON.parse(/gemini_results (\{.*\})/.exec(text)[1]);
    let rest = "";
    for (let { cursor } = next; cursor; ) {
      const { data } = await use("gemini_results", { ...next, cursor });
      [rest, cursor] = [rest + data.text, data.nextCursor];
    }
    expect(text).toContain(`:\n\n${LONG.slice(0, -rest.length)}…`);
    expect(LONG.endsWith(rest)).toBe(true);
    expect((await use("gemini_read", { urls: `${site.url}/long` }, { wantsWholeAnswer: true })).text).toContain(LONG);
    const found = await use("gemini_results", { action: "get", responseId: details.responseId, query: "the limit" });
    expect(found.data.matches).toMatchObject([{ sourceId: "s1", text: expect.stringContaining("42 connections") }]);
  });
});

describe("with a question", () => {
  test("one call answers from the pages, and a quotation that none has is named", async () => {
    const { read, api, pages } = await openReader();
    api.script = () => say('It "turns twice a day" [1], and "never in a leap year" [2].');
    const { data, details } = await read(["/page", "/paper"], "How often?");
    expect(api.requests).toHaveLength(1);
    expect(api.requests[0].prompt).toMatch(/Page \[1\].*twice a day.*Page \[2\].*new moon.*How often\?/s);
    expect(api.requests[0].body.tools).toBeUndefined();
    expect(data.unconfirmedQuotations).toEqual(["never in a leap year"]);
    expect(details.warnings).toEqual([expect.stringContaining("never in a leap year")]);

    expect((await read(["/page", "/paper"], "How often?")).details.cache).toBeDefined();
    pages["/page"][1] = "<p>The tide has stopped.";
    expect((await read(["/page", "/paper"], "How often?")).details.cache).toBeUndefined();
  });

  test("too much text is refused before anything is sent", async () => {
    const { read, api } = await openReader();
    const { text } = await read([...Array(6).fill("/long"), "/blocked"], "What is the limit?");
    expect(text).toMatch(/INVALID_PARAMETER.*1,188,168 characters.*largest: \S+\/long/);
    expect(api.requests).toEqual([]);
  });
});

describe("URL context", () => {
  test("each address has its own outcome, and what Google did not retrieve is never used", async () => {
    const { read, api, site, use } = await openReader();
    api.script = ({ prompt, body }) => {
      if (!body.tools) return say("Twice a day [1][2].");
      if (prompt.includes("/app")) return retrieved(`${site.url}/app`, "SUCCESS", "The app lists ", "high water.");
      if (prompt.includes("/paid")) return retrieved(`${site.url}/paid`, "PAYWALL", "From memory.");
      return retrieved(`${site.url}/another`, "SUCCESS", "From memory.");
    };
    const { text, data, details } = await read(["/page", "/app", "/paid", "/blocked", "/gone"], "How often?");
    expect(data.sources.map(({ outcome }) => outcome)).toEqual([
      "read",
      "read by Google",
      ...Array(3).fill("not fetched"),
    ]);
    expect(text).toMatch(
      /JavaScript\. Google retrieved it.*met a paywall.*could not retrieve it either.*HTTP 404\.\n/s,
    );
    expect(api.requests.map(({ body }) => body.tools)).toEqual([...Array(3).fill([{ urlContext: {} }]), undefined]);
    expect(api.requests.at(-1).prompt).toContain("The app lists high water.");
    expect(api.requests.at(-1).prompt).not.toContain("From memory");
    const stored = await use("gemini_results", { action: "get", responseId: details.responseId, sourceId: "s2" });
    expect(stored.text).toContain("Gemini's account of the page, not its own text:\n\nThe app lists high water.");
  });

  test.for(["ERROR", "UNSAFE", undefined] as const)("an answer with the status %s is an error", async (status) => {
    const { read, api, site } = await openReader();
    api.script = () => (status ? retrieved(`${site.url}/blocked`, status, "From memory.") : say("From memory."));
    const { text, details } = await read(["/blocked"], "What does it say?");
    expect(details).toMatchObject({ error: { code: "GEMINI_FETCH_FAILED" }, spent: { tokens: expect.any(Number) } });
    expect(text).not.toContain("From memory");
  });

  test("a route that lacks it says which has it", async () => {
    const { read, api } = await openReader({ settings: { routes: ["cli"] } });
    expect((await read(["/blocked"])).text).toMatch(/HTTP 403.*no URL context\. The api route has/);
    expect(api.requests).toEqual([]);
  });

  test.for([false, "perhaps"])("fetch.urlContext: %s turns it off", async (urlContext) => {
    const { read, api } = await openReader({ settings: { fetch: { urlContext } } });
    expect([(await read(["/blocked"])).isError, api.requests]).toEqual([true, []]);
  });
});

describe("Google is never given", () => {
  test("a private address, whether it is refused or allowed", async () => {
    const refused = await openReader({ isPublic: false });
    expect((await refused.read(["/page"], "How often?")).text).toContain("not a public address");
    expect([refused.site.paths, refused.api.requests]).toEqual([[], []]);

    const { read, api, site, use } = await openReader({ isPublic: false, settings: LOOPBACK_ALLOWED });
    await read(["/page", "/blocked"], "How often?");
    await use("gemini_ask", { task: "summarize", url: `${site.url}/page` });
    expect(api.requests.map(({ prompt }) => prompt.includes("twice a day"))).toEqual([true, true]);
    expect(JSON.stringify(api.requests.map(({ body }) => body))).not.toContain("127.0.0.1");
  });

  test("an address with a password in it", async () => {
    const { use, api, site } = await openReader();
    await use("gemini_read", { urls: site.url.replace("//", "//ada:secret@") });
    expect([site.paths, api.requests]).toEqual([["/"], []]);
  });

  test("a password in a GitHub link, though the file is fetched without it", async () => {
    const site = await serve(() => {});
    const box = await sandbox({ settings: { routes: ["api"] } });
    // The site stands in for a proxy, and hangs up on a request for a tunnel.
    const network = { ...LOOPBACK_NETWORK, isPublic: () => true, proxyFor: () => site.url };
    const { use, api } = toolboxOn(box, undefined, network);
    const { isError } = await use("gemini_read", { urls: "https://ada:secret@github.com/o/r/blob/main/a.ts" });
    expect([isError, api.requests]).toEqual([true, []]);
  });

  test("a token that a page's own links inherit from its address", async () => {
    const { use, api, site } = await openReader();
    await use("gemini_read", { urls: `${site.url.replace("//", "//t0ken@")}/page`, question: "How often?" });
    expect(api.requests[0].prompt).toContain("[Why](/moon)");
  });

  test("a private address in a follow-up", async () => {
    const { read, api, site, use } = await openReader({ isPublic: false, settings: LOOPBACK_ALLOWED });
    const paths = ["/page", "/data", "/blocked"];
    const sources = paths.map((path) => ({ url: site.url + path }));
    const research = await use("gemini_research", { query: "tide", sources, hydrateSources: true });
    for (const { details } of [await read(paths), await read(paths, "How often?"), research]) {
      await use("gemini_ask", { prompt: "And why?", followUp: details.responseId });
      expect(api.requests.at(-1).prompt).toContain("twice a day");
      expect(api.requests.at(-1).prompt).not.toMatch(/127\.0\.0\.1|\/blocked/);
    }
  });
});

test.for([
  [[], "at least one address"],
  [["notes.md"], "gemini_analyze reads files"],
  [Array(21).fill("http://127.0.0.1/"), "at most 20"],
])("bad list %# of addresses is refused", async ([urls, rule]) => {
  const { use } = await openReader({ isPublic: false });
  expect((await use("gemini_read", { urls })).text).toContain(rule);
});

test.for([
  [
    "https://github.com/o/r/blob/main/src/a%20b.ts?plain=1#L3",
    "https://raw.githubusercontent.com/o/r/main/src/a%20b.ts",
  ],
  ["https://github.com/o/r/tree/main/src", undefined],
  ["https://notgithub.com/o/r/blob/main/a.ts", undefined],
])("the file behind %s is %s", ([address, raw]) => {
  expect(rawFileUrl(new URL(address))?.href).toBe(raw);
});
