import { cpSync, mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { totalSpend } from "../../../src/accounts/ledger.ts";
import { eraseResults } from "../../../src/archive/erase.ts";
import { jobsOf } from "../../../src/features/deep-research/jobs.ts";
import { DeepResearchJobs } from "../../../src/hosts/pi/tools/deep-research.ts";
import { sandbox } from "../../support/fixtures.ts";
import { refuse, webPage } from "../../support/gemini-api.ts";
import { finishedTask } from "../../support/interactions-api.ts";
import { PACKAGE, write } from "../../support/sandbox.ts";
import { toolboxOn } from "../../support/toolbox.ts";

const REPORT = finishedTask([
  ["Café tides are high.", "https://a.example/"],
  ["東京 has two.", "https://b.example/"],
]);
const BUDGET = { deepResearch: { monthlyBudget: 20 } };
const yes = { confirm: async () => true };
const priceOf = () => ({ input: 2, output: 12, cacheRead: 0.2, cacheWrite: 0 });

async function open(settings: object = {}, options: object = {}) {
  const box = await sandbox({ ...options, settings });
  const newProcess = (env = {}) => {
    const { use, runtime, toolbox } = toolboxOn({ ...box, env: { ...box.env, ...env } }, () => ({ priceOf }));
    return { use, runtime, toolbox, deep: (args: object, caller = {}) => use("gemini_deep_research", args, caller) };
  };
  const first = newProcess();
  const spent = () => totalSpend(first.runtime.store, {}).reduce((sum, { dollars }) => sum + dollars, 0);
  return { ...first, box, api: box.api, tasks: box.api.interactions.tasks, newProcess, spent };
}

test("a job starts on a yes, shows progress, and ends as a cited, stored and billed report", async () => {
  const { deep, use, tasks, spent, newProcess } = await open();
  const asked = [];
  const { data } = await deep(
    { query: "Why are there tides?" },
    { confirm: async (...words) => asked.push(words) > 0 },
  );
  expect(asked).toEqual([["Start Deep Research?", expect.stringMatching(/tides\?\n.*\$1 to \$7.*\n.*GEMINI_API_KEY/)]]);
  expect([data.job.state, tasks[0].input, spent()]).toEqual(["running", "Why are there tides?", 17]);

  const { id } = data.job;
  tasks[0].steps = [
    { type: "google_search_call", id: "1", arguments: { queries: ["tides", "moon"] } },
    { type: "thought", summary: [{ type: "text", text: "**Reading about the moon**\n\nMore." }] },
  ];
  expect((await deep({ id })).data.job.progress).toMatch(/ s, 2 searches, Reading about the moon$/);

  Object.assign(tasks[0], REPORT);
  const [report, other] = await Promise.all([deep({ id }), newProcess().deep({ id })]);
  expect(report.text).toContain(
    "Café tides are high.[1] 東京 has two.[2]\n\nSources:\n1. a.example: https://a.example/",
  );
  expect(other.details.responseId).toBe(report.details.responseId);
  // 300,000 tokens in at $2 a million, 50,000 out at $12, and 50 searches at 1.4 cents.
  expect(spent()).toBeCloseTo(1.9);
  expect((await use("gemini_results", { action: "recall", query: "café" })).text).toContain(report.details.responseId);
  expect((await deep({})).text).toMatch(/completed .* \$1\.90 counted · Why are there tides\?/);
});

test("a person who says no to the command gets a notice, and no error", async () => {
  const { box, runtime, toolbox, tasks } = await open();
  const jobs = new DeepResearchJobs({ runtime, onClose() {} }, toolbox);
  const sessionManager = { getSessionId: () => "session", getEntries: () => [] };
  const ctx = { cwd: box.project, hasUI: true, sessionManager, ui: { confirm: async () => false } };
  expect([await jobs.command("Why are there tides?", ctx), tasks]).toEqual(["Deep Research was not started.", []]);
});

test("a job file of format 1 opens, for as long as Google keeps its task", async () => {
  const { runtime } = await open();
  const samples = join(PACKAGE, "test/released/version-2/deep-research");
  cpSync(samples, join(runtime.root, "deep-research"), { recursive: true });
  vi.setSystemTime("2027-02-15");
  onTestFinished(() => void vi.useRealTimers());
  expect(jobsOf(runtime, "/home/user/project")).toMatchObject([
    { id: "0a1b2c3d", state: "running", interactionId: "interaction-1", dollars: 7 },
  ]);
});

describe("nothing is started", () => {
  test.for([
    ["on a no", {}, { confirm: async () => false }, "said no"],
    ["with nobody to ask", {}, {}, "deepResearch.monthlyBudget"],
    ["on too small a budget", { deepResearch: { monthlyBudget: 6 } }, {}, "no budget covers it"],
    ["on a budget that cannot be read", { deepResearch: { monthlyBudget: "plenty" } }, {}, "no budget covers it"],
    ["where it could pass a spending limit", { ...BUDGET, spendLimits: { daily: 5 } }, yes, "spendLimits.daily"],
    ["without the api route", { routes: ["acp"] }, yes, "routes setting"],
    ["while search is off", { searchEnabled: false }, yes, "search is off"],
  ])("%s", async ([, settings, caller, reason]) => {
    const { deep, api, spent } = await open(settings);
    const { text, isError } = await deep({ query: "tides" }, caller);
    expect([isError, text, api.requests, spent()]).toEqual([true, expect.stringContaining(reason), [], 0]);
  });

  test("on a budget, with a key that the user has not agreed to have billed", async () => {
    const { newProcess, api } = await open(BUDGET, { signIn: "code-assist" });
    const { deep } = newProcess({ GEMINI_API_KEY: "a-stray-key", GOOGLE_GEMINI_BASE_URL: api.url });
    expect([(await deep({ query: "tides" })).text, api.requests]).toEqual([
      expect.stringContaining("without consent"),
      [],
    ]);
  });

  test("if the job cannot be recorded", async () => {
    const { deep, api, runtime } = await open(BUDGET);
    write(join(runtime.root, "deep-research"), "a file where the folder should be");
    expect([(await deep({ query: "tides" })).isError, api.requests]).toEqual([true, []]);
  });
});

test("a budget starts jobs unasked until it is used up, even for processes that race", async () => {
  const { deep, newProcess, tasks } = await open(BUDGET);
  const results = await Promise.all([deep({ query: "one" }), newProcess().deep({ query: "two" })]);
  expect([results.filter(({ isError }) => isError).length, tasks.length]).toEqual([1, 1]);
  expect((await deep({ query: "three" }, yes)).data.job.state).toBe("running");
});

test("one question is one job: in a race, after a restart, and once it has ended", async () => {
  const { deep, newProcess, tasks } = await open();
  await Promise.all([deep({ query: "Tides" }, yes), newProcess().deep({ query: "tides " }, yes)]);
  expect((await newProcess().deep({ query: "tides" }, yes)).text).toContain("already started");
  Object.assign(tasks[0], REPORT);
  for (const _ of [1, 2]) expect((await deep({ query: "tides" }, yes)).text).toContain("Café tides");
  expect(tasks).toHaveLength(1);
  await deep({ query: "tides", bypassCache: true }, yes);
  expect(tasks).toHaveLength(2);
});

test("a start whose outcome is unknown is not sent again until it is cancelled", async () => {
  const { deep, api, spent } = await open();
  api.interactions.fault = refuse(503, "Unavailable.");
  expect((await deep({ query: "tides" }, yes)).text).toContain("may be running and billed");
  api.interactions.fault = undefined;
  const { data, details } = await deep({ query: "tides" }, yes);
  expect([details.status, api.requests.length, spent()]).toEqual(["needs_attention", 1, 17]);
  await deep({ id: data.job.id, cancel: true });
  expect((await deep({ query: "tides" }, yes)).data.job.state).toBe("running");
});

test("a job that has started is not lost if its file then cannot be written", async () => {
  const { deep, api, tasks, runtime, newProcess } = await open();
  const folder = join(runtime.root, "deep-research");
  const answer = api.interactions.answer.bind(api.interactions);
  let draft = "";
  vi.spyOn(api.interactions, "answer").mockImplementationOnce((request) => {
    draft = join(folder, `${readdirSync(folder)[0]}.part`);
    mkdirSync(draft);
    return answer(request);
  });
  const { data, text } = await deep({ query: "tides" }, yes);
  expect(text).toMatch(/could not be saved.*v1_task1/);
  expect((await deep({ id: data.job.id })).data.job.state).toBe("running");

  rmdirSync(draft);
  expect((await deep({ id: data.job.id })).details.warnings).toEqual([]);
  Object.assign(tasks[0], REPORT);
  expect((await newProcess().deep({ id: data.job.id })).text).toContain("Café tides");
});

test("a start that Google refuses, or that never reaches it, costs nothing and leaves no job", async () => {
  const { deep, spent } = await open({ deepResearch: { agent: "retired" } });
  expect((await deep({ query: "tides" }, yes)).text).toMatch(/deepResearch\.agent setting\. Nothing was started/);
  const offline = await open();
  offline.api.close();
  expect((await offline.deep({ query: "tides" }, yes)).text).toContain("Nothing was started");
  expect([spent() + offline.spent(), (await deep({})).data.jobs]).toEqual([0, []]);
});

describe("a running job", () => {
  async function running(settings = {}) {
    const opened = await open(settings);
    const { id } = (await opened.deep({ query: "secret tides" }, yes)).data.job;
    return { ...opened, id };
  }

  test("can be cancelled, and its reservation stands if Google reports no usage", async () => {
    const { deep, id, tasks, spent } = await running();
    expect((await deep({ id, cancel: true })).data.job.state).toBe("cancelled");
    expect([tasks[0].status, spent()]).toEqual(["cancelled", 17]);
  });

  test("is settled when Google's count comes just after its report", async () => {
    const { deep, id, tasks, spent } = await running();
    let polls = 0;
    Object.assign(tasks[0], REPORT);
    Object.defineProperty(tasks[0], "usage", { get: () => (polls++ > 0 ? REPORT.usage : undefined) });
    expect((await deep({ id })).text).toMatch(/Café tides.*counted as \$1\.90/s);
    expect([polls > 1, spent()]).toEqual([true, expect.closeTo(1.9)]);
  });

  test("is settled once, by any later call, when Google's count comes much later", async () => {
    const { deep, id, tasks, spent, newProcess } = await running();
    await deep({ id, cancel: true });
    tasks[0].usage = REPORT.usage;
    const [listing] = await Promise.all([deep({}), newProcess().deep({ id })]);
    expect([listing.text, spent()]).toEqual([expect.stringContaining("$1.90 counted"), expect.closeTo(1.9)]);
  });

  test("keeps its report if it ends just before it is cancelled, or past a spending limit", async () => {
    const { deep, id, tasks, box } = await running();
    Object.assign(tasks[0], REPORT);
    write(box.settingsFile, { spendLimits: { daily: 0 } });
    expect((await deep({ id, cancel: true })).text).toContain("Café tides");
  });

  test.for([
    [{ status: "failed", errors: [{ message: "It broke." }] }, "needs_attention", /as "failed"\. It broke\./],
    [{ ...REPORT, status: "incomplete" }, "needs_attention", /what it had written.*Café tides/s],
    [{ ...REPORT, steps: [], outputs: [{ text: "A paid report." }] }, "ok", /reply as it came.*A paid report/s],
    [
      {
        ...REPORT,
        steps: [{ type: "model_output", content: [{ type: "text", text: "A paid report.", annotations: 3 }] }],
      },
      "ok",
      /could not be read.*A paid report/s,
    ],
    [{ id: "forgotten" }, "needs_attention", /no longer has the task/],
  ])("loses nothing in ending %#", async ([fields, status, expected]) => {
    const { deep, id, tasks } = await running();
    Object.assign(tasks[0], fields);
    const { text, details } = await deep({ id });
    expect([details.status, text]).toEqual([status, expect.stringMatching(expected)]);
  });

  test("outlasts an outage and a changed key, and is not seen from another project", async () => {
    const { deep, id, api, newProcess, box } = await running();
    for (const fault of [
      refuse(503, "Unavailable."),
      webPage(404),
      { status: 404, html: "404 page not found" },
      refuse(404, "Not Found"),
      refuse(403, "Denied."),
    ]) {
      api.interactions.fault = fault;
      expect((await deep({ id })).details.error.retryable).toBe(true);
    }
    api.interactions.fault = undefined;
    expect((await newProcess({ GEMINI_API_KEY: "another-key" }).deep({ id })).text).toContain("Only that key");
    expect((await deep({ id }, { cwd: box.home })).details.error.code).toBe("RESULT_NOT_FOUND");
    expect((await deep({ id })).data.job.state).toBe("running");
  });

  test("is fetched again, and not bought again, if its report could not be stored", async () => {
    const { deep, id, tasks, runtime, newProcess, spent } = await running();
    const results = join(runtime.root, "results");
    rmSync(results, { recursive: true });
    write(results, "a file where the folder should be");
    Object.assign(tasks[0], REPORT);
    expect((await deep({ id })).text).toContain("Café tides");
    expect((await newProcess().deep({ query: "secret tides" }, yes)).text).toContain("Café tides");
    expect([tasks.length, spent()]).toEqual([1, expect.closeTo(1.9)]);
  });

  test("can be given up after a change of key, and asked again", async () => {
    const { id, newProcess, tasks, spent } = await running();
    const { deep } = newProcess({ GEMINI_API_KEY: "another-key" });
    expect((await deep({ query: "secret tides" }, yes)).text).toContain("cancel it");
    expect((await deep({ id, cancel: true })).data.job.state).toBe("cancelled");
    expect((await deep({ query: "secret tides" }, yes)).data.job.state).toBe("running");
    expect([tasks.length, spent()]).toEqual([2, 34]);
  });

  test("has its question only in the archive, where it can be erased", async () => {
    const { deep, runtime } = await running();
    await eraseResults(runtime, {});
    const files = readdirSync(runtime.root, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    expect(files.filter(({ parentPath, name }) => readFileSync(join(parentPath, name)).includes("secret"))).toEqual([]);
    expect((await deep({})).data.jobs).toMatchObject([{ state: "running" }]);
  });
});
