import { describe, expect, onTestFinished, test, vi } from "vitest";
import { DAY_MS, HOUR_MS } from "../../../src/core/time.ts";
import { grounded } from "../../support/gemini-api.ts";
import { openToolbox } from "../../support/toolbox.ts";

/** Where the answer to `second` comes from, `ageMs` after `first` was answered. */
async function sourceOf(first: object, second: object, { ageMs = 0, env = {} } = {}) {
  const { use, runtime } = await openToolbox({ env });
  await use("gemini_search", first);
  runtime.store.use((db) => db.exec(`UPDATE results SET saved_at = saved_at - ${ageMs}`));
  const { details } = await use("gemini_search", { ...second, useRecall: true });
  expect(details.status).toBe("ok");
  return details.cache?.source ?? "live";
}

describe("useRecall", () => {
  test.each([
    ["Python 3.12 release notes", "Python 3.12.3 release notes"],
    ["is eval safe in Python", "is eval not safe in Python"],
    ["why does it compile", "why doesn't it compile"],
    ["memory model of C", "memory model of C++"],
    ["trains from Paris to London", "trains from London to Paris"],
    ["laptops under $500", "laptops under €500"],
    ["how cold is 40 degrees", "how cold is -40 degrees"],
    ["東京の人口", "京都の人口"],
  ])("never answers across %s / %s, even at the lowest threshold", async (first, second) => {
    const env = { PI_GEMINI_ACP_RECALL_THRESHOLD: "0" };
    expect(await sourceOf({ query: first }, { query: second }, { env })).toBe("live");
    expect(await sourceOf({ query: second }, { query: first }, { env })).toBe("live");
  });

  test("answers across one changed word only if the user has lowered the threshold", async () => {
    const [first, second] = ["safe", "unsafe"].map((word) => ({ query: `when is it ${word} to share a Rust pointer` }));
    expect(await sourceOf(first, second)).toBe("live");
    expect(await sourceOf(first, second, { env: { PI_GEMINI_ACP_RECALL_THRESHOLD: "0.7" } })).toBe("recall");
  });

  test("does not answer a long question that differs only at its end", async () => {
    const [first, second] = ["Paris", "Rome"].map((city) => ({ query: `${"background ".repeat(60)} ${city}` }));
    expect(await sourceOf(first, second, { env: { PI_GEMINI_ACP_RECALL_THRESHOLD: "0.5" } })).toBe("live");
  });

  test.each([
    [{ query: "rust news", recency: "day" }, HOUR_MS / 2, "recall"],
    [{ query: "rust news", recency: "day" }, 6 * DAY_MS, "live"],
    [{ query: "rust news", recency: "year" }, 6 * DAY_MS, "recall"],
    [{ query: "weather today" }, 2 * HOUR_MS, "live"],
    [{ query: "latest node" }, 2 * DAY_MS, "live"],
    [{ query: "capital of France" }, 6 * DAY_MS, "recall"],
  ])("for %j, %i ms later, gives a %s answer", async (args, ageMs, expected) => {
    expect(await sourceOf(args, { ...args, query: `What is the ${args.query}?` }, { ageMs })).toBe(expected);
  });
});

test.for(["gemini_search", "gemini_cli_search"])("%s does not answer about today from yesterday", async (name) => {
  const { use } = await openToolbox();
  onTestFinished(() => void vi.useRealTimers());
  const sourcesAt = async (time: string) => {
    vi.setSystemTime(new Date(time));
    const results = [await use(name, { query: "high tide today" }), await use(name, { query: "what causes tides" })];
    return results.map(({ details }) => details.cache?.source ?? "live");
  };
  await sourcesAt("2026-12-01T23:50");
  expect(await sourcesAt("2026-12-01T23:55")).toEqual(["cache", "cache"]);
  expect(await sourcesAt("2026-12-02T00:05")).toEqual(["live", "cache"]);
});

test("finding by hand is looser", async () => {
  const script = () => grounded([["A fact.", "https://docs.tokio.rs/page"]]);
  const { use } = await openToolbox({ script });
  const sought = {
    "best charting libraries": ["library", "chart"],
    "PostgreSQL vacuum tuning": ["postgres", "tune vacuum"],
    "rotate the refreshToken": ["refreshToken", "refresh token", "refresh_token"],
    "access token lifetime": ["accessToken"],
    東京の人口はどれくらいですか: ["東京の人口を教えて", "東京 人口"],
  };
  for (const query of Object.keys(sought)) await use("gemini_search", { query });
  const find = async (query: string) =>
    (await use("gemini_results", { action: "recall", query })).data.hits.map(({ subject }) => subject);
  for (const [subject, queries] of Object.entries(sought)) {
    for (const query of queries) expect((await find(query))[0], query).toBe(subject);
  }
  for (const host of ["docs.tokio.rs", "tokio.rs"]) expect(await find(host)).toHaveLength(5);
  for (const query of ["post", "liberty", "大阪の天気"]) expect(await find(query), query).toEqual([]);
});
