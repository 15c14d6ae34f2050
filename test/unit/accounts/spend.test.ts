import { globSync, rmSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { clearBans } from "../../../src/accounts/bans.ts";
import { geminiAccounts } from "../../../src/accounts/gemini-accounts.ts";
import { AccountHealth } from "../../../src/accounts/health.ts";
import { totalSpend } from "../../../src/accounts/ledger.ts";
import { createRuntime } from "../../../src/app.ts";
import { AccountOrder } from "../../../src/routing/account-order.ts";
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
