import { globSync, rmSync, writeFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { clearBans } from "../../../src/accounts/bans.ts";
import { geminiAccounts } from "../../../src/accounts/gemini-accounts.ts";
import { AccountHealth } from "../../../src/accounts/health.ts";
import { billedSince, startOf, totalSpend } from "../../../src/accounts/ledger.ts";
import { Reservation } from "../../../src/accounts/reservation.ts";
import { createRuntime } from "../../../src/app.ts";
import { AccountOrder } from "../../../src/routing/account-order.ts";
import { lock } from "../../toolbox/store/support.ts";
import { home, listing, MODEL, selecting, streamed } from "./support.ts";

const env = { GEMINI_API_KEY: "key", PI_GEMINI_ACP_ROUTES: "api" };
const costing = (dollars: number) => () => streamed({}, { promptTokenCount: dollars * 1e6 });

test.for([
  ["comes back empty", { content: { parts: [{ text: "" }] } }],
  ["is blocked", { finishReason: "SAFETY" }],
] as const)("an attempt that %s is in the ledger", async ([, candidate]) => {
  const world = home({ env });
  world.reply = () => streamed(candidate, { promptTokenCount: 1000, thoughtsTokenCount: 500 });
  await expect(world.send()).rejects.toThrow();
  expect(totalSpend(world.runtime.store, {})).toMatchObject([{ route: "api", tokens: 1500, dollars: 0.002 }]);
});

test("a search costs a fee for each query that ran, and nothing for the text that it retrieved", async () => {
  const world = home({ env });
  const groundingMetadata = { webSearchQueries: ["a", "b"] };
  world.reply = () => streamed({ groundingMetadata }, { promptTokenCount: 100, toolUsePromptTokenCount: 900 });
  await world.send("search");
  const dollars = expect.closeTo(0.0001 + 2 * 0.014, 6);
  expect(totalSpend(world.runtime.store, {})).toMatchObject([{ tokens: 100, searches: 2, dollars }]);
});

test.for(["daily", "monthly"])("the %s limit warns at 80%, then refuses in every process", async (period) => {
  const world = home({ env, settings: { spendLimits: { [period]: 10 } } });
  const notices = [];
  for (const dollars of [7.9, 0.2, 2]) {
    world.reply = costing(dollars);
    notices.push((await world.send()).payerNotices.join());
  }
  const warning = (extent: string) => expect.stringContaining(`${extent} the limit of $10 in spendLimits.${period}`);
  expect(notices).toEqual(["", warning("passed 80% of"), warning("reached")]);
  await expect(world.send()).rejects.toThrow(`reached the limit of $10 in spendLimits.${period}`);
  expect(world.sent).toHaveLength(3);
  expect(await world.status()).toMatchObject([{ rank: undefined, readiness: { state: "disabled" } }]);

  const other = createRuntime(world.runtime.env, () => {}, world.home);
  expect(new AccountHealth(other).refusal(geminiAccounts(other)[0])).toMatchObject({ code: "spend-limit" });
  other.store.close();

  await world.runtime.settings.save({ [`${period}Limit`]: 20 });
  expect((await world.send()).text).toBe("Hi.");
});

test("a limit does not stop what a plan pays for", async () => {
  const files = { ".gemini/settings.json": selecting("oauth-personal") };
  const { send } = home({ files, settings: { spendLimits: { daily: 0 } } });
  expect((await send()).payer.signIn).toBe("code-assist");
});

test("a bare 429 in chat moves an account to the end, and neither stops the tools nor misleads the doctor", async () => {
  const settings = listing(...["one", "two"].map((name) => ({ name, env: { GEMINI_API_KEY: name } })));
  const { runtime, send, status } = home({ settings });
  const throttleChat = () =>
    new AccountOrder(runtime, { accounts: () => geminiAccounts(runtime) }, MODEL).failed({
      kind: "rate-limit",
      message: "Throttled.",
    });
  // The second round leaves both accounts cooling down.
  for (const expected of ["two", "one"]) {
    throttleChat();
    expect((await status()).find(({ rank }) => rank === 0).account).toBe(expected);
    expect((await send()).payer.account).toBe(expected);
  }
});

test("a limit refuses once the record of its spending is damaged, until the user deletes that record", async () => {
  const world = home({ env, settings: { spendLimits: { monthly: 10 } } });
  const { store } = world.runtime;
  await world.send();
  store.close();
  writeFileSync(store.path, "not a database ".repeat(100));
  await expect(world.send()).rejects.toThrow(/was damaged, so spendLimits\.monthly cannot be checked.*delete/);
  expect(world.sent).toHaveLength(1);

  for (const copy of globSync(`${store.path}.damaged-*`)) rmSync(copy);
  await world.send();
  expect(world.sent).toHaveLength(2);
});

test("a reply that breaks off after Vertex's chunks without counts is estimated, not free", async () => {
  const world = home({ env });
  world.reply = () => streamed({ finishReason: undefined }, { trafficType: "ON_DEMAND" });
  await expect(world.send()).rejects.toThrow("broke off");
  expect(totalSpend(world.runtime.store, {})[0].dollars).toBeGreaterThan(0);
});

test("a ban is not routed around, by chat or by a tool, while the banned account is also in a cooldown", async () => {
  const settings = listing(...["one", "two"].map((name) => ({ name, env: { GEMINI_API_KEY: name } })));
  const { runtime, send, sent } = home({ env: { PI_GEMINI_ACP_ROUTES: "api" }, settings });
  const accounts = () => geminiAccounts(runtime);
  const health = new AccountHealth(runtime);
  health.startCooldown(accounts()[0], { model: MODEL }, { kind: "rate-limit", message: "Throttled." });
  health.recordBan(accounts()[0]);
  expect.soft(new AccountOrder(runtime, { accounts }, MODEL).current.name).toBe("one");
  await expect(send()).rejects.toThrow("Google has disabled");
  expect(sent).toEqual([]);
});

test("a ban outlasts a damaged database, under any name for its key, until it is cleared", () => {
  const settings = listing(...["one", "two"].map((name) => ({ name, env: { GEMINI_API_KEY: "same" } })));
  const { runtime } = home({ settings });
  const banned = () => geminiAccounts(runtime).map((account) => new AccountHealth(runtime).isBanned(account));
  new AccountHealth(runtime).recordBan(geminiAccounts(runtime)[0]);
  runtime.store.close();
  writeFileSync(runtime.store.path, "not a database ".repeat(100));
  expect(banned()).toEqual([true, true]);
  expect([clearBans(runtime), banned()]).toEqual([true, [false, false]]);
});

const asking = (text: string): any => ({ kind: "answer", model: MODEL, content: [{ type: "text", text }] });
/** It is expected to cost about 40 cents. */
const large = (name: unknown) => asking(`${name}${"x".repeat(1_400_000)}`);

test.for([false, true])(
  "of parallel requests, only those that fit are sent (database locked: %s)",
  async (isLocked) => {
    const settings = {
      ...listing(...["one", "two"].map((name) => ({ name, env: { GEMINI_API_KEY: name } }))),
      spendLimits: { daily: 1 },
    };
    const world = home({ env: { PI_GEMINI_ACP_ROUTES: "api" }, settings });
    world.reply = costing(0.4);
    world.runtime.store.set("created", true);
    if (isLocked) lock(world.runtime);
    const results = await Promise.allSettled(
      [1, 2, 3, 4].map((name) => world.router.run(large(name), { onProgress() {} })),
    );
    expect(world.sent).toHaveLength(2);
    const { message } = results.find(({ status }) => status === "rejected").reason;
    expect(message.match(/could cost \$0\.404, and \$0\.\d+ is left today/g)).toHaveLength(1);
    expect(totalSpend(world.runtime.store, {})).toMatchObject([{ tokens: 800_000, dollars: 0.8 }]);
  },
);

test("identical requests in flight together are paid for once, even if the first caller leaves", async () => {
  const world = home({ env });
  const first = new AbortController();
  world.reply = () => {
    first.abort();
    return streamed({});
  };
  const results = await Promise.allSettled([
    world.send("answer", { signal: first.signal }),
    world.send(),
    world.send(),
  ]);
  expect(results.map((result) => result.value?.text)).toEqual([undefined, "Hi.", "Hi."]);
  expect(world.sent).toHaveLength(1);
  await world.send();
  expect(world.sent).toHaveLength(2);
});

test("a refund of yesterday's estimate makes no room under today's limit", () => {
  const { runtime } = home();
  const row = { route: "api", account: "default", model: MODEL, onPlan: false, tokens: 1, searches: 0, dollars: 5 };
  const today = startOf("day", new Date());
  new Reservation(runtime, "", { held: [row], startedAt: today - 1 }).set([]);
  expect(billedSince(runtime.store, today)).toBe(0);
});

const rowOf = (dollars?: number, more = {}) => ({
  ...{ route: "api", account: "default", model: MODEL, onPlan: false, tokens: 1000, searches: 0, dollars },
  ...more,
});

test("a turn that runs past midnight costs the new day what it used, and not what it reserved", () => {
  const { runtime } = home();
  const today = startOf("day", new Date());
  onTestFinished(() => void vi.useRealTimers());
  vi.setSystemTime(today - 1);
  const reservation = new Reservation(runtime, "");
  reservation.set([rowOf(1)]);
  vi.setSystemTime(today + 1);
  reservation.raiseTo([rowOf(3)]);
  reservation.set([rowOf(1.5)]);
  expect([billedSince(runtime.store, today), billedSince(runtime.store, 0)]).toEqual([0.5, 1.5]);
});

test("a limit's totals take in the rows of an earlier release, and follow every change to the rows", () => {
  const { runtime } = home();
  const { store } = runtime;
  const today = startOf("day", new Date());
  const spend = (at: number, row: object): any => ({ kind: "spend", at, row: { ...row, session: "" } });
  const writes = [rowOf(2), rowOf(undefined), rowOf(50, { onPlan: true })].map((row) => spend(today, row));
  store.write(spend(today - 1, rowOf(7)), ...writes);
  store.use((db) => {
    for (const change of ["added", "removed", "changed"]) db.exec(`DROP TRIGGER spend_${change}`);
    db.exec("DROP TABLE spend_totals");
  });
  store.close();
  expect(billedSince(store, today)).toBe(2.02);
  store.write(...writes);
  expect(billedSince(store, today)).toBe(4.04);
  expect(store.use((db) => db.prepare("SELECT count(*) AS count FROM spend_totals").get().count)).toBe(4);
  store.use((db) => db.exec(`UPDATE spend SET at = ${today}; DELETE FROM spend WHERE dollars = 2`));
  expect(billedSince(store, today)).toBe(7.04);
});

test("Vertex costs a tenth more outside its global location", async () => {
  const dollarsIn = async (location: string) => {
    const cloud = { GOOGLE_GENAI_USE_VERTEXAI: "true", GOOGLE_CLOUD_PROJECT: "p", GOOGLE_CLOUD_LOCATION: location };
    const { runtime, send } = home({ env: { ...cloud, PI_GEMINI_ACP_ROUTES: "acp" } });
    runtime.priceOf = createRuntime({}, () => {}, runtime.home).priceOf;
    await send();
    return billedSince(runtime.store, 0);
  };
  expect((await dollarsIn("europe-west4")) / (await dollarsIn("global"))).toBeCloseTo(1.1);
});
