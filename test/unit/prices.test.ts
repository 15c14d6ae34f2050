import { expect, test } from "vitest";
import { usedOutputLimit } from "../../src/backends/api/finish-reason.ts";
import { nearestThinkingLevel, outputLimitOf, priceOf } from "../../src/core/catalogue.ts";
import { resolveModel } from "../../src/core/models.ts";
import { costOf, formatDollars } from "../../src/core/prices.ts";
import { THINKING_LEVELS } from "../../src/core/tool-request.ts";
import { googleModels } from "../../src/hosts/pi/host.ts";
import { UsageTally } from "../../src/sessions/usage-tally.ts";

const IN_2027 = Date.UTC(2027, 0, 2);

test("the catalogue has each of Pi's models, with Pi's thinking levels and the price that Pi gives for 2027", () => {
  // Pi prices this id as the successor that the Gemini API passes it on to.
  const models = [...googleModels().values()].filter(({ id }) => id !== "gemini-2.5-pro");
  for (const { id, cost, maxTokens, thinkingLevelMap = {} } of models) {
    expect(priceOf(id, IN_2027), id).toMatchObject(cost);
    expect(outputLimitOf(id), id).toBe(maxTokens);
    const levels = THINKING_LEVELS.filter((level) => nearestThinkingLevel(id, level) === level);
    expect(levels, id).toEqual(THINKING_LEVELS.filter((level) => thinkingLevelMap[level]));
  }
});

test("where Google's reason is not passed on, a reply is cut off at its own model's limit", () => {
  const isCutOff = (model: string) => usedOutputLimit([{ model, input: 9, cached: 0, output: 32_768 }]);
  expect(["gemini-4-argon", "gemini-3.8-flash"].map(isCutOff)).toEqual([true, false]);
});

const MILLION = { input: 1e6, cached: 0, output: 1e6 };

test.each([
  ["list price", "gemini-3.8-flash", MILLION, undefined, 9],
  ["flex", "gemini-3.8-flash", { ...MILLION, serviceTier: "flex" }, undefined, 4.5],
  ["priority", "gemini-3.8-flash", { ...MILLION, serviceTier: "priority" }, "global", 16.2],
  ["a region", "gemini-3.8-flash", MILLION, "europe-west4", 9.9],
  ["flex in a region", "gemini-3.8-flash", { ...MILLION, serviceTier: "flex" }, "eu", 4.95],
  ["a region with no surcharge", "gemini-3-flash-preview", MILLION, "us-central1", 3.5],
  ["audio", "gemini-3-flash-preview", { ...MILLION, cached: 2e6, audio: { input: 5e5, cached: 1e6 } }, undefined, 3.9],
  ["audio with no rate of its own", "gemini-3.8-flash", { ...MILLION, audio: { input: 5e5, cached: 0 } }, undefined, 9],
] as const)("%s on %s", (_name, model, tokens, location, dollars) => {
  expect(costOf(tokens, priceOf(model, IN_2027), location).total).toBeCloseTo(dollars, 9);
});

test("dollars are printed in one way", () => {
  const printed = [0, 0.000001, 0.0021, 0.05, 0.123, 0.5, 0.99999, 1.9, 10, 27.224].map(formatDollars);
  expect(printed.join(" ")).toBe("$0 $0.0001 $0.0021 $0.05 $0.123 $0.50 $1 $1.90 $10 $27.22");
});

test.each([
  ["gemini-3.8-flash", "2026-12-31T23:59:59Z", 0.75],
  ["gemini-3.8-flash", "2027-01-01T00:00:00Z", 1.5],
  ["gemini-3.7-flash", "2027-02-01", 1.5],
  // Vertex still serves these two.
  ["gemini-3.5-flash", "2026-12-25", 1.5],
  ["gemini-2.5-pro", "2027-02-01", 1.25],
  ["gemini-9-future", "2026-12-25", undefined],
])("%s on %s costs %s for a million input tokens", (model, date, price) => {
  expect(priceOf(model, Date.parse(date))?.input).toBe(price);
});

test("a tier goes by input and cache together", () => {
  const pro = priceOf("gemini-3.1-pro-preview", IN_2027);
  expect(costOf({ input: 100_000, cached: 100_000, output: 0 }, pro).input).toBeCloseTo(0.2);
  expect(costOf({ input: 100_000, cached: 100_001, output: 0 }, pro).input).toBeCloseTo(0.4);
});

test.each([
  ["models/Flash", "gemini-3.8-flash"],
  ["3-pro-preview", "gemini-3.1-pro-preview"],
  ["3.1-flash-lite-preview", "gemini-3.5-flash-lite"],
  ["2.5-flash-lite", "gemini-2.5-flash-lite"],
  ["models/auto", "gemini-auto"],
  ["constructor", "constructor"],
])("%s is now %s", (name, id) => expect(resolveModel(name)).toBe(id));

test("a prompt's sum is split over its calls without losing a token; with no sum the calls are estimates", () => {
  const meter = new UsageTally();
  for (const size of [100, 100, 100]) meter.addCall(size);
  meter.addSum({ model: "m", input: 200, cached: 70, output: 31 });
  expect(meter.read("m").map(({ input, cached, output }) => [input, cached, output])).toEqual([
    [67, 23, 10],
    [66, 24, 11],
    [67, 23, 10],
  ]);
  meter.clear();
  meter.addCall(50);
  expect(meter.read("m")).toEqual([{ model: "m", input: 37, cached: 13, output: 0, estimated: true }]);
});
