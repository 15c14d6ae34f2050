import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { geminiAccounts } from "../../src/accounts/gemini-accounts.ts";
import { AccountHealth } from "../../src/accounts/health.ts";
import type { RouteBackend } from "../../src/backends/route-backend.ts";
import type { SignIn } from "../../src/core/account.ts";
import { runA2a } from "../../src/features/admin/a2a.ts";
import { Router } from "../../src/routing/router.ts";
import { runtimeOn, sandbox } from "../support/fixtures.ts";
import { type ApiRequest, dailyQuota, type Reply, refuse, type Script } from "../support/gemini-api.ts";
import { runPi } from "../support/pi.ts";
import { write } from "../support/sandbox.ts";
import { drive, MODEL, openRoutes, rejection, runnerOn, searchGives, taskOf } from "./rig.ts";

const ON_GOOGLE = { security: { auth: { selectedType: "oauth-personal" } } };
/** A Gemini CLI that is installed and never starts, so that nothing tries to sign in to Google. */
const BROKEN_CLI = { PI_GEMINI_ACP_COMMAND: "false" };

const keyOf = ({ headers }: ApiRequest) => headers["x-goog-api-key"];
const twoAccounts = (failover = {}) => ({
  routes: ["api"],
  providers: {
    accounts: { failover, entries: ["one", "two"].map((name) => ({ name, env: { GEMINI_API_KEY: name } })) },
  },
});
const failOne =
  (reply: Reply): Script =>
  (request) =>
    keyOf(request) === "one" ? reply : undefined;

test.for([
  ["a key", {}, "api acp cli"],
  ["a Google sign-in", { geminiSettings: ON_GOOGLE }, "acp cli api?"],
  ["a Google sign-in and consent", { geminiSettings: ON_GOOGLE, settings: { apiKeyFallback: "on" } }, "acp cli api"],
  ["no CLI", { geminiSettings: ON_GOOGLE, env: { PI_GEMINI_ACP_COMMAND: "absent" } }, "api acp cli"],
  ["a list", { geminiSettings: ON_GOOGLE, env: { PI_GEMINI_ACP_ROUTES: "cli,a2a,api" } }, "cli a2a api"],
] as const)("the order with %s", async ([, options, order]) => {
  const { api, runner } = await openRoutes({ env: BROKEN_CLI, ...options });
  const routes = await runner.status(MODEL);
  const names = routes.map(({ route, readiness }) => route + (readiness.gap?.includes("consent") ? "?" : ""));
  expect(names.join(" ")).toBe(order);
  expect(api.requests).toEqual([]);
});

test("with a misspelled list, no route is used", async () => {
  const { api, answer } = await openRoutes({ env: BROKEN_CLI, settings: { routes: ["apc"] } });
  expect((await rejection(answer("hello"))).message).toContain("The routes setting cannot be read");
  expect(api.requests).toEqual([]);
});

describe("a stray key beside a Google sign-in", () => {
  const open = (settings?: object) => openRoutes({ geminiSettings: ON_GOOGLE, env: BROKEN_CLI, settings });

  test("is not billed with nobody to ask, and each route gives its own reason", async () => {
    const { api, answer } = await open();
    const { message, reasons } = await rejection(answer("hello"));
    expect(reasons.map(({ route }) => route)).toEqual(["acp", "cli", "api"]);
    expect(message).toMatch(/- acp: .*before it was ready.*\n- cli: .*no result.*\n- api: .*apiKeyFallback on/);
    expect(api.requests).toEqual([]);
  });

  test.for(["a file with a typo", "an administrator's file"])(
    "is not billed when %s names the sign-in",
    async (place) => {
      const box = await sandbox({ env: BROKEN_CLI });
      const text = JSON.stringify(ON_GOOGLE);
      if (place.includes("typo")) write(join(box.home, ".gemini/settings.json"), text.slice(0, -1));
      else box.env.GEMINI_CLI_SYSTEM_SETTINGS_PATH = write(join(box.root, "managed.json"), text);
      const { answer } = await runnerOn(box);
      expect((await rejection(answer("hello"))).message).toContain("apiKeyFallback on");
      expect(box.api.requests).toEqual([]);
    },
  );

  test.for([true, false])("is asked about once, and the answer %s is saved", async (isGiven) => {
    const { box, api, answer } = await open();
    let questions = 0;
    const confirm = async () => ++questions > 0 && isGiven;
    const results = await Promise.allSettled([answer("a", { confirm }), answer("b", { confirm })]);
    expect(results.map(({ status }) => status === "fulfilled")).toEqual([isGiven, isGiven]);
    expect([questions, api.requests.length]).toEqual([1, isGiven ? 2 : 0]);
    expect(JSON.parse(readFileSync(box.settingsFile, "utf8")).apiKeyFallback).toBe(isGiven ? "on" : "off");
  });

  test("gives way to the apiKey setting, and every change of payer is announced", async () => {
    const { api, answer } = await open({ providers: { "gemini-acp": { apiKey: "saved-key" } } });
    for (const prompt of ["when the CLI fails", "while it rests"]) {
      expect((await answer(prompt)).payerNotices).toEqual([
        expect.stringMatching(/^Switched from acp to api: API key.*Reason/),
      ]);
    }
    expect(api.requests.map(keyOf)).toEqual(["saved-key", "saved-key"]);
  });
});

test("a used-up quota holds for its own key, and until the user clears it", async () => {
  const script = () => refuse(429, "Your quota will reset after 9h.");
  const { box, api, answer } = await openRoutes({ settings: { routes: ["api"] }, script });
  await rejection(answer("hello"));
  api.script = undefined;
  expect((await rejection(answer("hello"))).message).toMatch(/resets in 9 h.*clear-cooldowns/s);

  const elsewhere = await runnerOn({ ...box, env: { ...box.env, GEMINI_API_KEY: "another" } });
  expect((await elsewhere.answer("hello")).text).toBe("Scripted answer.");
  api.script = script;
  for (const each of [elsewhere.answer, answer, elsewhere.answer]) await rejection(each("hello"));
  api.script = undefined;
  await runPi(box, "/gemini-config clear-cooldowns", { model: "google/gemini-3.8-flash" });
  expect((await answer("hello")).text).toBe("Scripted answer.");
  expect(api.requests.map(keyOf)).toEqual(["scripted-key", "another", "another", "scripted-key"]);
});

test("a key with no free tier in its country gives way to the next account", async () => {
  const refusal = refuse(400, "Gemini API free tier is not available in your country. Please enable billing.");
  const { answer } = await openRoutes({ settings: twoAccounts(), script: failOne(refusal) });
  expect((await answer("hello")).payer.account).toBe("two");
});

describe("a 429", () => {
  const detail = (type: string, fields: object) => ({ "@type": `type.googleapis.com/google.rpc.${type}`, ...fields });
  const over = (...ids: string[]) => detail("QuotaFailure", { violations: ids.map((quotaId) => ({ quotaId })) });
  const shortly = detail("RetryInfo", { retryDelay: "0.039477544s" });
  const because = (reason: string) => [detail("ErrorInfo", { reason, domain: "cloudcode-pa.googleapis.com" })];
  const MINUTE = "GenerateRequestsPerMinutePerProjectPerModel-FreeTier";
  const DAY = "GenerateRequestsPerDayPerProjectPerModel-FreeTier";
  const bare = [{ error: { code: 429, message: "Resource exhausted.", errors: [{ reason: "rateLimitExceeded" }] } }];

  test.for<[string, Reply]>([
    ["requests per minute", refuse(429, "Quota exceeded.", [over(MINUTE), shortly])],
    [
      "tokens per minute",
      refuse(429, "Quota exceeded.", [over("GenerateContentInputTokensPerModelPerMinute"), shortly]),
    ],
    ["no details", { status: 429, json: bare }],
    ["a brief lack of capacity", refuse(429, "Your quota will reset after 0s.", because("RATE_LIMIT_EXCEEDED"))],
  ])("for %s is waited out, as often as failover.retries says", async ([, reply]) => {
    const { api, answer } = await openRoutes({ settings: twoAccounts({ retries: 2 }), script: failOne(reply) });
    expect(await answer("hello")).toMatchObject({ payer: { account: "two" } });
    expect(api.requests.map(keyOf)).toEqual(["one", "one", "one", "two"]);
  });

  test.for<[string, Reply, string]>([
    ["a day, with a misleading hint", dailyQuota(), "10 min"],
    ["a day, in words", refuse(429, "Over the per day limit. Please retry in 13h11m31.915339865s."), "13 h 12 min"],
    ["a minute and a day", refuse(429, "Quota exceeded.", [over(MINUTE, DAY), shortly]), "10 min"],
    ["no entitlement", refuse(429, "Quota exceeded, limit: 0", [shortly]), "10 min"],
    ["a licence", refuse(429, "It will reset after 19h14m47s.", because("QUOTA_EXHAUSTED")), "19 h 15 min"],
    ["no capacity", refuse(429, "Busy.", because("MODEL_CAPACITY_EXHAUSTED")), "10 min"],
    ["no credit", refuse(429, "Empty.", because("INSUFFICIENT_G1_CREDITS_BALANCE")), "10 min"],
    ["a plan", refuse(429, "Individual quota reached. Resets in 4h9m10s."), "4 h 9 min"],
  ])("for %s moves on at once, and says when the first account returns", async ([, reply, wait]) => {
    const { api, answer } = await openRoutes({ settings: twoAccounts(), script: () => reply });
    expect((await rejection(answer("hello"))).message).toContain(`The first account returns in ${wait}.`);
    expect(api.requests.map(keyOf)).toEqual(["one", "two"]);
  });

  test("cools down one account's one model, for other processes and for chat", async () => {
    const { box, api, answer } = await openRoutes({ settings: twoAccounts(), script: failOne(dailyQuota()) });
    expect((await answer("a")).payerNotices).toEqual([expect.stringContaining("from api (one) to api (two)")]);
    const other = await runnerOn(box);
    expect((await other.answer("b")).payerNotices).toHaveLength(1);
    await other.run(taskOf("answer", "c", "pro"));
    expect(api.requests.map(keyOf)).toEqual(["one", "two", "two", "one", "two"]);
    expect((await other.runner.status(MODEL)).map(({ cooldown }) => cooldown?.failure.kind)).toEqual([
      "quota",
      undefined,
    ]);
    const runtime = runtimeOn(box);
    expect(new AccountHealth(runtime).cooldown(geminiAccounts(runtime)[0], { model: MODEL })).toBeDefined();
  });

  test.for([refuse(429, "You exceeded your current quota."), dailyQuota()])(
    "on a free key's search points to billing, tries no CLI on the same key, and leaves answers working",
    async (reply) => {
      const { api, search, answer } = await openRoutes({ script: searchGives(() => reply) });
      expect((await rejection(search("news"))).message).toMatch(/- api, acp, cli: .*search probably needs billing/);
      expect(api.chats).toEqual([]);
      expect(await answer("hello")).toMatchObject({ route: "api", notices: [], payerNotices: [] });
    },
  );
});

test.for([
  ["invalid", refuse(400, "Bad request.")],
  ["refused", { chunks: [[]], finishReason: "SAFETY" }],
] as [string, Reply][])("a task that is %s stops there and cools down nobody", async ([kind, reply]) => {
  const { api, runner, answer } = await openRoutes({ settings: twoAccounts(), script: failOne(reply) });
  expect((await rejection(answer("hello"))).reasons).toMatchObject([{ account: "one", failure: { kind } }]);
  expect(api.requests).toHaveLength(1);
  expect((await runner.status(MODEL)).filter(({ cooldown }) => cooldown)).toEqual([]);
});

test("a ban stops the task and every later one, in any Pi process, until it is cleared", async () => {
  const notice = refuse(403, "This service has been disabled in this account for violation of Terms of Service.");
  const { box, api, answer } = await openRoutes({ settings: twoAccounts(), script: failOne(notice) });
  const other = await runnerOn(box);
  for (const send of [answer, other.answer, other.search]) {
    expect((await rejection(send("hello"))).reasons).toMatchObject([
      { account: "one", failure: { kind: "banned", message: expect.stringContaining("pi-gemini clear-ban") } },
    ]);
  }
  expect(api.requests).toHaveLength(1);
  expect((await other.runner.status(MODEL)).map(({ readiness }) => readiness.state)).toEqual(["banned", "ready"]);

  api.script = undefined;
  await runPi(box, "/gemini-config clear-ban");
  expect(await answer("hello")).toMatchObject({ payer: { account: "one" } });
});

test("a failed route rests, unless it is the last one left", async () => {
  const down = refuse(503, "Unavailable.");
  const { api, runner, answer } = await openRoutes({ settings: twoAccounts(), script: failOne(down) });
  await answer("a");
  await answer("b");
  api.script = (request) => (keyOf(request) === "two" ? down : undefined);
  expect(await answer("c")).toMatchObject({ payer: { account: "one" } });
  expect(api.requests.map(keyOf)).toEqual(["one", "two", "two", "two", "one"]);
  const [one, two] = await runner.status(MODEL);
  expect([one.cooldown, Math.ceil((two.cooldown.until - Date.now()) / 60_000)]).toEqual([undefined, 5]);
});

test("with searchParallel off searches take turns, and one that waits can be cancelled", async () => {
  const { api, search } = await openRoutes({ env: { PI_GEMINI_ACP_SEARCH_PARALLEL: "0" } });
  const release = Promise.withResolvers<undefined>();
  api.script = searchGives(() => release.promise);
  const abort = new AbortController();
  const [first, second, third] = [search("1"), rejection(search("2", { signal: abort.signal })), search("3")];
  await expect.poll(() => api.requests.length).toBe(1);
  abort.abort();
  expect((await second).failure).toMatchObject({ kind: "cancelled" });
  release.resolve(undefined);
  await Promise.all([first, third]);
  expect(api.requests.map(({ prompt }) => prompt)).toEqual(["1", "3"]);
});

test.for<SignIn | undefined>(["personal", undefined])("a sign-in that is %s gets no task", async (signIn) => {
  const ran: string[] = [];
  const agy: RouteBackend = {
    route: "agy",
    accounts: () => [{ account: { issuer: "antigravity", name: "default", env: {} } }],
    status: async () => ({ state: "ready", signIn }),
    async run(job) {
      ran.push(job.account.name);
    },
  };
  const { answer } = drive(new Router(runtimeOn(await sandbox({ settings: { routes: ["agy"] } })), [agy], () => 20));
  expect((await rejection(answer("hello"))).message).toMatch(/personal sign-in.*use an API key/);
  expect(ran).toEqual([]);
});

test("a back end works on the settings as they were when its request began", async () => {
  const settingsWith = (command: string) => ({ routes: ["agy"], providers: { antigravity: { command } } });
  const live = runtimeOn(await sandbox({ settings: settingsWith("first") }));
  const agy: RouteBackend = {
    route: "agy",
    accounts: () => [{ account: { issuer: "antigravity", name: "default", env: {} } }],
    status: async () => ({ state: "ready", signIn: "api-key" }),
    async run({ runtime, emit }) {
      const before = runtime.settings.current.agyBinary;
      writeFileSync(live.settings.path, JSON.stringify(settingsWith("second")));
      emit({ type: "text", text: `${before} ${runtime.settings.current.agyBinary}` });
    },
  };
  const { answer } = drive(new Router(live, [agy], () => 20));
  expect((await answer("hello")).text).toBe("first first");
  expect((await answer("hello")).text).toBe("second second");
});

test("the A2A server is installed only after a yes", async () => {
  const runtime = runtimeOn(await sandbox());
  const a2a = (word: string, ui = {}) => runA2a({ runtime, ui } as any, [word]);
  await expect(a2a("install")).rejects.toThrow("needs your yes");
  expect(await a2a("install", { confirm: async () => false })).toBe("Nothing was installed.");
  await expect(a2a("start")).rejects.toThrow("Run pi-gemini a2a install");
  await expect(a2a("dance")).rejects.toThrow("start|stop|restart");
});
