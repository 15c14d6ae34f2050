// Every released key and variable: the setting that it feeds, its default, and what its values are read as.
import { describe, expect, test } from "vitest";
import { resolveSettings } from "../../src/settings/resolve.ts";
import firstSamples from "./0.1.0/settings.json" with { type: "json" };
import released from "./0.2.0/settings.json" with { type: "json" };
import { inputsFor } from "./observe-settings.ts";
import { isStillPromised } from "./upgrades.ts";

/** A setting's name in the source is private. After you rename one, map its name in 0.2.0 to the new one here. */
const RENAMED: Record<string, string> = {};

test("0.2.0 has every key and variable of 0.1.0", () => {
  expect(Object.keys(released)).toEqual(expect.arrayContaining(Object.keys(firstSamples)));
});

describe.each(Object.entries<any>(released).filter(([source]) => isStillPromised(source)))("%s", (source, promise) => {
  const setting = RENAMED[promise.setting] ?? promise.setting;

  test("has its released default", () => {
    expect(resolveSettings({}, {}).settings[setting]).toEqual(promise.default);
  });

  test("is read as it was released, into the same setting", () => {
    const samples = promise.samples ?? firstSamples[source];
    expect(samples.length).toBeGreaterThan(1);
    for (const { given, read } of samples) {
      const { settings, problems } = resolveSettings(...inputsFor(source, given));
      expect([settings[setting], problems]).toEqual([read, []]);
    }
  });
});
