import { once } from "node:events";
import { globSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { connectMcp } from "../test/support/executable.ts";
import { grounded, type Reply, say } from "../test/support/gemini-api.ts";
import { startPi } from "../test/support/pi.ts";
import { PACKAGE } from "../test/support/sandbox.ts";
import { obedient } from "../test/tools/support.ts";
import {
  GOOGLE,
  inSandbox,
  interleave,
  LATENCY_MS,
  LINEAR,
  median,
  peakMbDuring,
  type Row,
  ratio,
  roundsOf,
  stall,
  timed,
} from "./measure.ts";

const SETTINGS = { routes: ["api"], cacheEnabled: false, fetch: { allowRanges: ["127.0.0.1/32"] } };
const MAX_PEAK_MB = 400;
const QUOTATION = "Readers never block writers in this mode";

/** This project's own prose, so that a page compresses no better than a real one. */
const PARAGRAPHS = globSync(join(PACKAGE, "docs/*.md")).flatMap((path) =>
  readFileSync(path, "utf8")
    .split("\n\n")
    .filter((paragraph) => /^[A-Z][^<]+$/.test(paragraph)),
);

/** Prose, a link and a table in each section. The curly apostrophe makes V8 keep two bytes for each character. */
function pageOf(bytes: number): Buffer {
  let html = "";
  for (let index = 0; html.length < bytes; index++) {
    html +=
      `<h2>Section ${index}’s title</h2><p>${PARAGRAPHS[index % PARAGRAPHS.length]} <a href="/part/${index}">More</a></p>` +
      `<table><tr><th>Name<th>Value<tr><td>limit<td>${index}</table>`;
  }
  return Buffer.from(`<title>Manual</title><main>${html}<p>${QUOTATION}.</p></main>`);
}

/** Serves `/<bytes>/<anything>`, after as long as the stand-in takes over a model call. */
async function startSite() {
  const pages = new Map<number, Buffer>();
  const server = createServer(async ({ url }, response) => {
    const bytes = Number(url.split("/")[1]);
    if (!pages.has(bytes)) pages.set(bytes, pageOf(bytes));
    await sleep(LATENCY_MS);
    response.setHeader("content-type", "text/html").end(pages.get(bytes));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    addresses: (count: number, bytes: number) => Array.from({ length: count }, (_, at) => `${origin}/${bytes}/${at}`),
    close: () => server.close(),
  };
}

/** Real Pi, in which `use` calls a tool and gives its time and the longest stall of Pi's event loop. */
function measuredPi(box) {
  const pi = startPi(box, { model: GOOGLE, extensions: [PACKAGE, join(import.meta.dirname, "stall-extension.ts")] });
  return {
    quit: pi.quit,
    peakMbDuring: (work: () => Promise<unknown>) => peakMbDuring(pi.pid, work),
    async useAtOnce(calls: [tool: string, args: object][]) {
      box.api.script = obedient(() => undefined);
      const { messages } = await pi.ask(JSON.stringify(calls));
      const answered = messages.filter(({ role, isError }) => role === "toolResult" && !isError).length;
      if (answered < calls.length) throw new Error(`Only ${answered} of ${calls.length} calls were answered.`);
    },
    async use(tool: string, args: object, reply?: Reply) {
      box.api.script = obedient(() => reply);
      await pi.request("new_session");
      await pi.command("/stall");
      let result;
      const ms = await timed(async () => {
        result = (await pi.ask(JSON.stringify([[tool, args]]))).messages.find(({ role }) => role === "toolResult");
      });
      if (result.details.status !== "ok") throw new Error(result.content[0].text);
      return { ms, stallMs: Number(await pi.command("/stall")) };
    },
  };
}

/** Research on twenty pages of each size, in a Pi of its own. */
const researchOnPages = (withMemory: boolean) =>
  inSandbox({ settings: SETTINGS }, async (box) => {
    const site = await startSite();
    const pi = measuredPi(box);
    const research = (bytes: number) => {
      const reply = grounded(site.addresses(20, bytes).map((url) => [`"${QUOTATION}."`, url]));
      return pi.use("gemini_research", { query: "wal", maxResults: 20, hydrateSources: true }, reply);
    };
    // The first call of a tool loads its code.
    await research(1000);
    const [small, medium, large] = [await research(210_000), await research(340_000), await research(2_100_000)];
    // Sampling takes time, so memory has a call of its own.
    const peakMb = withMemory ? await pi.peakMbDuring(() => research(2_100_000)) : undefined;
    await pi.quit();
    site.close();
    return { small, medium, large, peakMb };
  });

export async function pages(): Promise<Row[]> {
  const rounds = [];
  for (let round = 0; round < roundsOf(3); round++) rounds.push(await researchOnPages(round === 0));
  // One pause of the machine is enough to decide a round's longest stall, so the range is shown too.
  const withRange = (row: (value: number) => Row, values: number[]): Row => ({
    ...row(median(values)),
    detail: `${Math.round(Math.min(...values))} to ${Math.round(Math.max(...values))}`,
  });
  const [small, medium, large] = ["small", "medium", "large"].map((size) => rounds.map((round) => round[size]));
  const stalls = (size: string, calls) =>
    withRange(
      (ms) => stall(`Longest stall, research on 20 pages of ${size}`, ms),
      calls.map(({ stallMs }) => stallMs),
    );
  const timeOf = (calls) => median(calls.map(({ ms }) => ms));
  return [
    stalls("340 kB", medium),
    stalls("2.1 MB", large),
    { name: "Its peak memory, Pi and its converters", value: rounds[0].peakMb, unit: " MB", atMost: MAX_PEAK_MB },
    ratio("Its time, over pages of 210 kB", timeOf(large), timeOf(small), "ms", LINEAR),
  ];
}

export const addresses = (): Promise<Row[]> =>
  inSandbox({ settings: SETTINGS }, async (box) => {
    const site = await startSite();
    const pi = measuredPi(box);
    const read = (count: number, question?: string) => async () => {
      const args = { urls: site.addresses(count, 30_000), question };
      return (await pi.use("gemini_read", args, { ...say("An answer."), delayMs: LATENCY_MS })).ms;
    };
    const [one, twenty, askOne, askTwenty] = await interleave(3, read(1), read(20), read(1, "Why?"), read(20, "Why?"));
    await pi.quit();
    site.close();
    return [
      ratio("Reading 20 pages of 30 kB, over one", twenty, one, "ms", 1.5),
      ratio("The same, with a question", askTwenty, askOne, "ms", 1.5),
    ];
  });

export const reads = (): Promise<Row[]> =>
  inSandbox({ settings: SETTINGS }, async (box) => {
    const site = await startSite();
    const urls = site.addresses(30, 30_000);
    const mcp = await connectMcp(box);
    const [fetched, read] = await interleave(
      7,
      () => timed(async () => (await fetch(urls[0])).text()),
      () =>
        timed(async () => {
          const { isError, text } = await mcp.use("gemini_read", { urls: [urls[0]] });
          if (isError) throw new Error(text);
        }),
    );
    await mcp.client.close();
    const pi = measuredPi(box);
    const peakMb = await pi.peakMbDuring(() => pi.useAtOnce(urls.map((url) => ["gemini_read", { urls: [url] }])));
    await pi.quit();
    site.close();
    return [
      ratio("A warm read of one page of 30 kB, over fetching it", read, fetched, "ms", 1.3),
      { name: "Peak memory of 30 reads at once, Pi and its converters", value: peakMb, unit: " MB", atMost: 350 },
    ];
  });

export const supports = (): Promise<Row[]> =>
  inSandbox({ settings: SETTINGS }, async (box) => {
    const pi = measuredPi(box);
    const search = (count: number, figure: "ms" | "stallMs") => async () => {
      const claims = Array.from({ length: count }, (_, at): [string, string] => [
        `Café ${at} opens at nine, and closes when the last guest leaves.`,
        `https://facts.example/${at % 50}`,
      ]);
      return (await pi.use("gemini_search", { query: "cafés" }, grounded(claims)))[figure];
    };
    const [few, many] = await interleave(5, search(300, "ms"), search(3000, "ms"));
    const [fewStall, manyStall] = await interleave(5, search(300, "stallMs"), search(3000, "stallMs"));
    await pi.quit();
    return [
      stall("Longest stall, an answer with 300 grounding supports", fewStall),
      stall("Longest stall, an answer with 3,000", manyStall),
      ratio("Its time, over 300", many, few, "ms", LINEAR),
    ];
  });
