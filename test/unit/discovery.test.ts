import { expect, onTestFinished, test, vi } from "vitest";
import { antigravity } from "../../src/backends/antigravity/definition.ts";
import { discoverIfStale, recordModels } from "../../src/features/chat/models.ts";
import { runtimeOn, sandbox } from "../support/fixtures.ts";

test.for([
  ["a discovered list", true, 24 * 60],
  ["the fallback list", false, 5],
])("%s is kept until it is stale, and no longer", async ([, succeeds, minutes]) => {
  const runtime = runtimeOn(await sandbox());
  let asked = 0;
  const discover = async () => {
    asked++;
    if (!succeeds) throw new Error("agy did not start");
    recordModels(runtime, antigravity, [{ id: "gemini-3.8-flash" }]);
  };
  onTestFinished(() => void vi.useRealTimers());
  const counts = [];
  for (const elapsedMs of [0, Number(minutes) * 60_000 - 1, Number(minutes) * 60_000]) {
    vi.setSystemTime(elapsedMs);
    await discoverIfStale(runtime, antigravity, discover);
    counts.push(asked);
  }
  expect(counts).toEqual([1, 1, 2]);
});
