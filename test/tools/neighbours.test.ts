import { join } from "node:path";
import { expect, test } from "vitest";
import { say } from "../support/gemini-api.ts";
import { startPi } from "../support/pi.ts";
import { PACKAGE, write } from "../support/sandbox.ts";
import { OTHER_MODEL, openTools } from "./support.ts";

const extensions = [PACKAGE, join(import.meta.dirname, "neighbour.ts")];
const OFFERED = ["search", "research", "read", "deep_research", "ask", "analyze", "review", "results", "status"]
  .map((name) => `gemini_${name}`)
  .sort();
const ours = (names: string[]) => names.filter((name) => name.startsWith("gemini_")).sort();
const json = async (pi, line: string) => JSON.parse(await pi.command(line));

test("/gcs override swaps the search tools, and switching search off suspends it", async () => {
  const { pi, box, offered, use } = await openTools({ extensions });
  expect(ours(await offered())).toEqual(OFFERED);
  await pi.command("/gcs override true");
  expect(await offered()).not.toContain("google_search");
  expect((await use("gemini_cli_search", { query: "q" })).text).toMatch(
    /^A scripted fact.\[1\]\n\nSources:\n1. https:\/\/facts.example\/scripted\n\ndate: [\d-]{10}, tokens: \d+, cost: \$[\d.]+$/,
  );
  expect(await pi.command("/gcs override maybe")).toContain("Use /gcs override true");
  await pi.command("/gcs override false");
  expect(await offered()).toContain("google_search");
  expect(ours(await offered())).toEqual(OFFERED);
  write(box.settingsFile, { searchEnabled: false, override: true });
  expect(await offered()).toContain("google_search");
  expect(ours(await offered())).toEqual(OFFERED);
});

test("toolVisibility follows the model across /tree and a resume, and leaves the user's choice alone", async () => {
  const { pi, box, offered } = await openTools({ extensions, settings: { toolVisibility: "gemini" } });
  await offered();
  await pi.command("/drop gemini_ask");
  const others = OFFERED.filter((name) => name !== "gemini_ask");
  const select = (model: string) =>
    pi.request("set_model", { provider: model.split("/")[0], modelId: model.split("/")[1] });
  expect(ours(await offered())).toEqual(others);
  const shown = await json(pi, "/leaf");
  await select("other/plain");
  const hidden = await json(pi, "/leaf");
  await pi.command(`/goto ${shown}`);
  expect(ours(await json(pi, "/active"))).toEqual([]);
  await select(OTHER_MODEL);
  await pi.command(`/goto ${hidden}`);
  expect(ours(await json(pi, "/active"))).toEqual(others);

  await select("other/plain");
  await pi.quit();
  write(box.settingsFile, {});
  const resumed = startPi(box, { extensions, model: OTHER_MODEL, args: ["-c"] });
  expect(await json(resumed, "/active")).toContain("gemini_search");
});

test("--tools decides what can be offered, with or without the override", async () => {
  const { pi, offered } = await openTools({ args: ["--tools", "read,gemini_ask"], settings: { override: true } });
  expect(await offered()).toEqual(["read", "gemini_ask"]);
  await pi.quit();
  const named = await openTools({ args: ["--tools", "gemini_cli_search"] });
  expect(await named.offered()).toEqual(["gemini_cli_search"]);
});

test("with tool_search on, a rarely needed tool is found there and not offered until then", async () => {
  const { offered, use } = await openTools({ args: ["--tools", "+tool_search"] });
  expect(ours(await offered())).toContain("gemini_search");
  expect(await offered()).not.toContain("gemini_status");
  await use("tool_search", { query: "gemini routes who pays" });
  expect((await use("gemini_status")).details.status).toBe("ok");
});

test("pi-scraper can discover the adapter, summarize and extract", async () => {
  const script = ({ prompt }) => say(prompt.includes("JSON") ? '{"price": 3}' : "Short.");
  const { pi, toolRequests } = await openTools({ extensions, script });
  const scrape = (request: object) => json(pi, `/scrape ${JSON.stringify(request)}`);
  expect(await scrape({ task: "summarize", input: "A page.", options: { sentences: 2 } })).toMatchObject({
    text: "Short.",
    usage: { provider: "gemini-acp", model: "gemini-3.8-flash", totalTokens: expect.any(Number) },
  });
  expect(toolRequests()[0].prompt).toContain("Use 2 sentences.");
  const schema = { type: "object", properties: { price: { type: "number" } } };
  expect((await scrape({ task: "extract", input: "It costs 3.", schema })).data).toEqual({ price: 3 });
  expect(await scrape({ task: "chat", input: "Hi" })).toMatch(/^Error: .*not "chat"/);
  expect(await json(pi, '/discover {"minPriority": 51}')).toEqual([]);
  expect(await json(pi, '/discover {"capabilities": ["extract"]}')).toMatchObject([{ id: "gemini-acp", priority: 50 }]);
});
