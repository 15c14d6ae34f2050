import { setTimeout as sleep } from "node:timers/promises";
import { createRuntime } from "../src/app.ts";
import { recall as recallFrom } from "../src/archive/recall.ts";
import { call, callPart, grounded, say } from "../test/support/gemini-api.ts";
import { type Pi, startPi } from "../test/support/pi.ts";
import { type Sandbox, write } from "../test/support/sandbox.ts";
import { fillStore } from "./fill-store.ts";
import { GOOGLE, inSandbox, interleave, LATENCY_MS, type Row, ratio, timed } from "./measure.ts";

const isPiItself = ({ tools }): boolean => tools.includes("gemini_search");

/** Has Pi's model make the calls at once. Resolves to the time from the first one's start to the last one's end. */
export async function useTools(box: Sandbox, pi: Pi, calls: [string, object][], delayMs = LATENCY_MS) {
  box.api.script = (request) => {
    if (isPiItself(request)) {
      return request.results.length ? say("Done.") : { chunks: [calls.map(([name, args]) => callPart(name, args))] };
    }
    if (request.kind === "search") return { ...grounded([["A fact.", "https://facts.example/a"]]), delayMs };
    return {
      ...(request.tools.includes("google_web_search") ? call("google_web_search", { query: "q" }) : say("An answer.")),
      delayMs,
    };
  };
  const before = box.api.requests.length;
  let ended = 0;
  const started = pi.next(({ type }) => type === "tool_execution_start").then(() => performance.now());
  const finished = pi
    .next(({ type }) => type === "tool_execution_end" && ++ended === calls.length)
    .then(() => performance.now());
  const { messages } = await pi.ask("Go.");
  const failed = messages.find(({ isError }) => isError);
  if (failed) throw new Error(failed.content[0].text);
  const requests = box.api.requests.slice(before).filter((request) => !isPiItself(request));
  return {
    ms: (await finished) - (await started),
    calls: requests.length,
    bytes: requests.reduce((sum, { bytes }) => sum + bytes, 0),
  };
}

export const search = (): Promise<Row[]> =>
  inSandbox({}, async (box) => {
    const piOn = (route: string) => startPi(box, { model: GOOGLE, env: { PI_GEMINI_ACP_ROUTES: route } });
    const api = piOn("api");
    const last = new Map();
    let query = 0;
    const searches = (name: string, pi: Pi, count: number, fixed?: string) => async () => {
      // A warm worker has had a moment to open its spare sessions, or to be replaced.
      if (pi !== api && !fixed) await sleep(count > 1 ? 3000 : 2000);
      const calls = Array.from({ length: count }, (): [string, object] => [
        "gemini_search",
        { query: fixed ?? `query ${++query}` },
      ]);
      last.set(name, await useTools(box, pi, calls));
      return last.get(name).ms;
    };
    const direct = () => {
      box.api.script = () => ({ ...say("A fact."), delayMs: LATENCY_MS });
      const body = JSON.stringify({ contents: [{ parts: [{ text: "q" }] }], tools: [{ googleSearch: {} }] });
      const url = `${box.api.url}/v1beta/models/gemini-3.8-flash:generateContent`;
      return timed(async () => {
        const response = await fetch(url, { method: "POST", headers: { "x-goog-api-key": "scripted-key" }, body });
        const text = await response.text();
        if (!response.ok) throw new Error(text);
      });
    };
    const [one, byApi] = await interleave(15, direct, searches("api", api, 1));
    const acp = piOn("acp");
    const [byAcp, eight] = await interleave(3, searches("acp", acp, 1), searches("eight", acp, 8));
    await sleep(3000);
    const clis = box.clis().length;
    await acp.quit();

    const [firstBurst] = await interleave(3, async () => {
      const fresh = piOn("acp");
      await useTools(box, fresh, [["gemini_search", { query: `query ${++query}` }]]);
      return searches("first", fresh, 8)().finally(() => fresh.quit());
    });

    await searches("hit", api, 1, "cached")();
    const reader = piOn("acp");
    const [hit] = await interleave(9, searches("hit", reader, 1, "cached"));
    return [
      ratio("Warm search by api, over one grounded call", byApi, one, "ms", 1.1),
      { name: "Its model calls", value: last.get("api").calls, unit: "", atMost: 1 },
      ratio("Warm search by acp", byAcp, one, "ms", 2.3),
      { name: "Its model calls", value: last.get("acp").calls, unit: "", atMost: 2 },
      { name: "Its bytes sent", value: last.get("acp").bytes / 1000, unit: " KB", atMost: 4 },
      ratio("Eight searches at once by acp, over one", eight, byAcp, "ms", 1.6),
      { name: "Its CLI processes", value: clis, unit: "", atMost: 1 },
      ratio("The first such burst of a CLI, over one search", firstBurst, byAcp, "ms", 1.6),
      ratio("Cache hit", hit, one, "ms", 0.05),
      { name: "Its model calls and processes", value: last.get("hit").calls + box.clis().length, unit: "", atMost: 0 },
    ];
  });

export const recall = (): Promise<Row[]> =>
  inSandbox({}, async (box) => {
    const storeOf = (count: number) => {
      const runtime = createRuntime({}, console.warn, `${box.root}/${count}`);
      fillStore(runtime, count);
      return () =>
        timed(() => {
          if (recallFrom(runtime.store, "topic407 item4077")[0].coverage !== 1) throw new Error("The recall missed.");
        });
    };
    const [small, large] = await interleave(199, storeOf(10_000), storeOf(100_000));
    return [ratio("A selective recall, 100,000 results over 10,000", large, small, "ms", 3)];
  });

/** Inputs at a usual size and at ten times that, through real Pi, with an instant API. Linear is 10x. */
export const limits = (): Promise<Row[]> =>
  inSandbox(
    { settings: { providers: { "gemini-acp": { permissionPolicy: { filesystemRead: true } } } } },
    async (box) => {
      const pi = startPi(box, { model: GOOGLE, env: { PI_GEMINI_ACP_ROUTES: "api", PI_GEMINI_ACP_CACHE: "0" } });
      const prose = (chars: number) => "Some words of text. ".repeat(chars / 20);
      const file = (name: string, content: string) => write(`${box.project}/${name}`, content);
      const inputs: [string, (scale: number) => [string, object]][] = [
        [
          "gemini_ask, 900,000 characters over 90,000",
          (scale) => ["gemini_ask", { task: "prompt", prompt: prose(90_000 * scale) }],
        ],
        [
          "gemini_analyze, a 1 MB text over 100 KB",
          (scale) => ["gemini_analyze", { paths: [file(`${scale}.txt`, prose(100_000 * scale))] }],
        ],
        [
          "gemini_analyze, a 20 MB PDF over 2 MB",
          (scale) => ["gemini_analyze", { paths: [file(`${scale}.pdf`, `%PDF-1.7\n${prose(2_000_000 * scale)}`)] }],
        ],
        [
          "Local search, 200 documents over 20",
          (scale) => [
            "gemini_search",
            {
              query: "words",
              localDocuments: Array.from({ length: 20 * scale }, (_, index) => ({
                url: `${index}.md`,
                text: prose(4000),
              })),
            },
          ],
        ],
      ];
      const rows: Row[] = [];
      for (const [name, input] of inputs) {
        const at = (scale: number) => async () => {
          await pi.request("new_session");
          // The stand-in would slow down under the weight of every request that it has seen.
          box.api.requests.length = 0;
          return (await useTools(box, pi, [input(scale)], 0)).ms;
        };
        const [usual, tenfold] = await interleave(11, at(1), at(10));
        rows.push(ratio(name, tenfold, usual, "ms"));
      }
      return rows;
    },
  );
