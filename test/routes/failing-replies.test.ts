// Each of Google's failing replies, through each route, in the wording in which that route delivers it.
import { describe, expect, test } from "vitest";
import { clearBans } from "../../src/accounts/bans.ts";
import { Cooldowns } from "../../src/accounts/cooldowns.ts";
import { runtimeOn, SLOW } from "../support/fixtures.ts";
import { finish, grounded } from "../support/gemini-api.ts";
import { ACCOUNT_REFUSALS, FAILING_REPLIES } from "../support/google-replies.ts";
import type { SandboxOptions } from "../support/sandbox.ts";
import { openRoutes, rejection, searchGives } from "./rig.ts";

const CUT_OFF = { isCutShort: true, notices: ["The answer was cut off at the model's output limit."] };

/** A rig whose `reset` makes it forget each failure, so that its processes can serve the next case. */
async function open(route: string, accounts: object, options: SandboxOptions = {}) {
  const rig = await openRoutes({ settings: { routes: [route], providers: { accounts } }, ...options });
  const runtime = runtimeOn(rig.box);
  const reset = () => {
    new Cooldowns(runtime).endAll();
    rig.api.requests.length = 0;
    return { wasBanned: clearBans(runtime) };
  };
  return { ...rig, reset };
}

const NO_RETRIES = { failover: { retries: 0 } };

async function namesEachFailure([route, kind]: string[]) {
  const rig = await open(route, NO_RETRIES);
  for (const { name, reply, says, ...expected } of FAILING_REPLIES) {
    rig.api.script = kind === "search" ? searchGives(() => reply) : () => reply;
    const [{ failure }] = (await rejection(rig[kind]("hello"))).reasons;
    const label = `${name}: ${failure.raw}`;
    expect.soft([failure.kind, failure.code], label).toEqual([expected.kind, expected.code]);
    expect.soft(failure.message, label).toMatch(says);
    expect.soft(failure.message, label).not.toMatch(/margin|JSON segment|probably needs billing/);
    expect.soft(rig.reset().wasBanned, label).toBe(expected.kind === "banned");
  }
}

test.for([
  ["api", "answer"],
  ["api", "search"],
])("%s names each failure of a request of kind %s", namesEachFailure);

test.for([
  ["acp", "answer"],
  ["acp", "search"],
  ["cli", "answer"],
])("%s names each failure of a request of kind %s", { ...SLOW, timeout: 300_000 }, namesEachFailure);

test("each failure is retried, goes to the next account or stops", async () => {
  const entries = ["one", "two"].map((name) => ({ name, env: { GEMINI_API_KEY: name } }));
  const [several, only] = [await open("api", { entries }), await open("api", {})];
  for (const { name, reply, next } of FAILING_REPLIES) {
    for (const { api, answer } of [several, only]) {
      api.script = () => (api.requests.length === 1 ? reply : undefined);
      await answer("hello").catch(() => {});
    }
    const keys = several.api.requests.map(({ key }) => key);
    expect(keys, name).toEqual(next === "stop" ? ["one"] : ["one", "two"]);
    expect(only.api.requests, name).toHaveLength(next === "retry" ? 2 : 1);
    several.reset();
    only.reset();
  }
});

test.for(["api", "acp", "cli"])("%s tells a whole answer from one at the output limit", SLOW, async (route) => {
  const { api, answer, search } = await open(route, {});
  const found = grounded([["A fact [7].", "https://s.example/search?q=weather in Port Town, XY"]]);
  api.script = searchGives(() => found);
  const whole = await search("whole");
  expect(whole).toMatchObject({ isUnconfirmed: false, notices: [] });
  expect(whole.groundings[0].sources).toHaveLength(1);

  api.script = searchGives(() => ({ ...found, finishReason: "MAX_TOKENS" }));
  expect(await search("cut")).toMatchObject(CUT_OFF);
  api.script = () => finish("MAX_TOKENS", "Half ", "an ans");
  expect(await answer("cut")).toMatchObject({ text: "Half an ans", ...CUT_OFF });
});

test("acp tells a blocked query from one that found nothing", async () => {
  const { api, search } = await open("acp", {});
  api.script = searchGives(() => finish("STOP"));
  expect((await rejection(search("obscure"))).message).toContain("Google found nothing for this");
  const json = { promptFeedback: { blockReason: "PROHIBITED_CONTENT" }, usageMetadata: { promptTokenCount: 9 } };
  api.script = searchGives(() => ({ json }));
  expect((await rejection(search("barred"))).message).toContain("Google blocked the request");
});

test("api names the endpoint and the reason when it cannot connect", async () => {
  const { api, answer } = await open("api", NO_RETRIES);
  api.close();
  const { message } = await rejection(answer("hello"));
  expect(message).toContain(`${new URL(api.url).host}: The connection failed (connect ECONNREFUSED`);
});

describe("on Code Assist", SLOW, () => {
  test("an answer is unconfirmed, and an empty search says that the route cannot tell why", async () => {
    const { api, search } = await open("acp", {}, { signIn: "code-assist" });
    expect(await search("anything")).toMatchObject({ isUnconfirmed: true });
    api.script = searchGives(() => finish("SAFETY"));
    expect((await rejection(search("barred"))).message).toContain("cannot tell which");
  });

  test.for(["acp", "cli"])("%s knows an answer at the output limit by its count of tokens", async (route) => {
    const { api, answer } = await open(route, {}, { signIn: "code-assist" });
    const usage = { promptTokenCount: 9, candidatesTokenCount: 65_536, totalTokenCount: 65_545 };
    api.script = () => ({ ...finish("MAX_TOKENS", "Half an ans"), usage });
    expect(await answer("cut")).toMatchObject({ text: "Half an ans", ...CUT_OFF });
  });

  test.for(ACCOUNT_REFUSALS)("%s gets the CLI's own reason and its fix", async ([, options, says]) => {
    for (const route of ["acp", "cli"]) {
      const { answer } = await open(route, {}, { signIn: "code-assist", ...options });
      const [{ failure }] = (await rejection(answer("hello"))).reasons;
      expect(failure, route).toMatchObject({ code: "account-setup", message: expect.stringMatching(says) });
    }
  });
});
