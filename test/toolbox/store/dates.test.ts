import { expect, onTestFinished, test, vi } from "vitest";
import { openToolbox } from "../../support/toolbox.ts";

test("a result has the same date, the user's own, in its footer, its views and recall", async () => {
  const { use } = await openToolbox();
  onTestFinished(() => void vi.useRealTimers().unstubAllEnvs());
  vi.stubEnv("TZ", "America/Los_Angeles");
  vi.setSystemTime("2026-12-02T03:00Z");
  const first = await use("gemini_search", { query: "tides" });
  const view = await use("gemini_results", { action: "get", responseId: first.details.responseId });
  const found = await use("gemini_results", { action: "recall", query: "tides" });
  expect([first, view, found].map(({ text }) => /2026-12-\d\d/.exec(text)[0])).toEqual(Array(3).fill("2026-12-01"));
});
