import { expect, test } from "vitest";
import { resolveModel } from "../../src/core/models.ts";
import { costOf, priceOf } from "../../src/core/prices.ts";
import { googleModels } from "../../src/hosts/pi/host.ts";
import { UsageMeter } from "../../src/sessions/usage-meter.ts";

const catalogue = (id: string) => googleModels().get(id)?.cost;

test.each([
  ["gemini-3.8-flash", "2026-12-31T23:59:59Z", 0.75],
  ["gemini-3.8-flash", "2027-01-01T00:00:00Z", 1.5],
  ["gemini-3.7-flash", "2027-02-01", 1.5],
  // Vertex still serves these two.
  ["gemini-3.5-flash", "2026-12-25", 1.5],
  ["gemini-2.5-pro", "2027-02-01", 1.25],
  ["gemini-9-future", "2026-12-25", undefined],
])("%s on %s costs %s for a million input tokens", (model, date, price) => {
  expect(priceOf(model, catalogue, Date.parse(date))?.input).toBe(price);
});

test("a tier goes by input and cache together", () => {
  const pro = catalogue("gemini-3.1-pro-preview");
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
  const meter = new UsageMeter();
  for (const size of [100, 100, 100]) meter.addCall(size);
  meter.addSum({ model: "m", input: 200, cached: 70, output: 31 });
  expect(meter.read("m").map(({ input, cached, output }) => [input, cached, output])).toEqual([
    [67, 23, 10],
    [66, 24, 11],
    [67, 23, 10],
  ]);
  meter.addCall(50);
  expect(meter.read("m")).toEqual([{ model: "m", input: 37, cached: 13, output: 0, estimated: true }]);
});
