// What a request says on the wire, and the refusals that depend on it.
import { expect, test } from "vitest";
import { totalSpend } from "../../src/accounts/ledger.ts";
import { obey, order } from "../support/chat.ts";
import { openPi, runtimeOn, sandbox } from "../support/fixtures.ts";
import { finish, refuse, say } from "../support/gemini-api.ts";
import { openRoutes, rejection, runnerOn, taskOf } from "./rig.ts";

const API = { routes: ["api"] };
const LITE = "gemini-3.5-flash-lite";

test("a thinking level becomes the nearest that the model has", async () => {
  const { api, run } = await openRoutes({ settings: API });
  for (const [model, thinking, sent] of [
    ["gemini-3.8-flash", "minimal", "LOW"],
    ["gemini-3.8-flash", "xhigh", "HIGH"],
    ["gemini-4-neon", "xhigh", "XHIGH"],
    [LITE, "minimal", "MINIMAL"],
    ["gemini-3.7-flash", "minimal", "LOW"],
  ] as const) {
    await run({ ...taskOf("answer", "hello", model), thinking });
    expect(api.requests.at(-1).body.generationConfig.thinkingConfig, model).toEqual({ thinkingLevel: sent });
  }
});

test.each([
  ["", "", "/v1beta"],
  ["/", "v1alpha", "/v1alpha"],
  ["/relay/v1/", "", "/relay/v1"],
  ["/v1beta", "v1", "/v1beta"],
  ["/v1-relay", "", "/v1-relay/v1beta"],
])("an endpoint that ends in '%s', with the version '%s', is called at %s", async (ending, version, root) => {
  const box = await sandbox({ settings: API });
  Object.assign(box.env, { GOOGLE_GEMINI_BASE_URL: box.api.url + ending, GOOGLE_GENAI_API_VERSION: version });
  await (await runnerOn(box)).answer("hello");
  expect(box.api.requests[0].path.split("/models/")[0]).toBe(root);
});

test.each(["api-key", "vertex"] as const)("on %s, the flex tier is asked for, and costs half", async (signIn) => {
  const script = () => ({ ...say("Later."), usage: { promptTokenCount: 1e6 } });
  const { box, run } = await openRoutes({ signIn, script, settings: { ...API, serviceTier: "flex" } });
  await run(taskOf("answer", "hello", LITE));
  expect(totalSpend(runtimeOn(box).store, {})[0].dollars).toBeCloseTo(0.15, 9);
});

test("under flex, a request is reserved at half price too", async () => {
  // At the full price it could cost $0.005.
  const { run } = await openRoutes({ settings: { ...API, serviceTier: "flex", spendLimits: { daily: 0.004 } } });
  expect((await run(taskOf("answer", "hello", LITE))).text).toBe("Scripted answer.");
});

test("flex works with the fetch that Pi installs", async () => {
  const { pi, api } = await openPi({ ownProcess: true, script: obey, settings: { ...API, serviceTier: "flex" } });
  await pi.ask(order("gemini_search", { query: "tides" }));
  expect(api.requests.map(({ body }) => body.serviceTier)).toEqual([undefined, "flex", undefined]);
});

test("under flex, a route that would bill the key in full is not used", async () => {
  const { api, answer } = await openRoutes({ settings: { routes: ["cli"], serviceTier: "flex" } });
  expect((await rejection(answer("hello"))).message).toMatch(/cannot use the flex tier.*serviceTier standard/);
  expect(api.requests).toEqual([]);
});

test("direct chat is priced by the tier and the audio that the reply names", async () => {
  const promptTokensDetails = [{ modality: "AUDIO", tokenCount: 500 }];
  const usage = { promptTokenCount: 1000, totalTokenCount: 1000, promptTokensDetails, serviceTier: "priority" };
  const { pi } = await openPi({ model: "gemini-acp/gemini-3-flash-preview", script: () => ({ ...say("Hi."), usage }) });
  expect((await pi.ask("hello")).usage.cost.total).toBeCloseTo(((500 * 0.5 + 500 * 1) * 1.8) / 1e6, 12);
});

const OVER_MINUTE = refuse(429, "Quota exceeded for metric: paid_tier_input_token_count, limit: 5000. Retry in 5ms.");
const BLOCKED = { ...finish("SAFETY", "Half"), finishMessage: 'It names a "poison".' };
const LARGE = "word ".repeat(8000);

test("a request larger than the minute's quota is not waited for, and a small one is", async () => {
  const { api, answer, runner } = await openRoutes({ settings: API });
  api.script = () => (api.requests.length <= 2 ? OVER_MINUTE : undefined);
  expect((await rejection(answer(LARGE))).message).toMatch(/may send 5,000 in a minute\. Send less/);
  expect(api.requests).toHaveLength(1);
  expect((await runner.status("flash"))[0].cooldown).toBeUndefined();
  expect((await answer("small")).text).toBe("Scripted answer.");
});

test.each(["standard", "flex"])(
  "on the %s tier, a tool shows Google's words on why it stopped",
  async (serviceTier) => {
    const { answer } = await openRoutes({ settings: { ...API, serviceTier }, script: () => BLOCKED });
    expect((await rejection(answer("hello"))).message).toContain('It names a "poison"');
  },
);

test.each([
  [refuse(400, 'Unknown name "store" at {config}:\nCannot find field.'), 'name "store" at {config}: Cannot find field'],
  [refuse(403, "This API method requires billing to be enabled.", [{ reason: "BILLING_DISABLED" }]), "has no billing"],
  [
    refuse(403, "Requests from referer <empty> are blocked.", [{ reason: "API_KEY_HTTP_REFERRER_BLOCKED" }]),
    "restrictions",
  ],
])("a refusal is given whole, with its true cause (%#)", async (reply, says) => {
  const { answer } = await openRoutes({ settings: API, script: () => reply });
  expect((await rejection(answer("hello"))).message).toContain(says);
});

test("direct chat waits for neither that quota nor one of 0, and it says why a reply ended", async () => {
  const { pi, api } = await openPi();
  const noQuota = refuse(429, "Quota exceeded.", [{ metadata: { quota_limit_value: "0", quota_location: "eu" } }]);
  for (const [reply, says] of [
    [finish("MAX_TOKENS"), "whole output limit on thinking"],
    [BLOCKED, 'blocked the answer (safety): "It names a "poison""'],
    [OVER_MINUTE, "may send 5,000 in a minute"],
    [noQuota, "no allowance for the model in eu"],
  ] as const) {
    api.script = () => reply;
    api.requests.length = 0;
    expect((await pi.ask(LARGE)).errorMessage.replaceAll("\u2060", "")).toContain(says);
    expect(api.requests, says).toHaveLength(1);
  }
});
