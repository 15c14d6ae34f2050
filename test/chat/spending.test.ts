import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { totalSpend } from "../../src/accounts/ledger.ts";
import { openOnCli, openPi, runtimeOn, SLOW, sandbox } from "../support/fixtures.ts";
import { refuse, say, unfinished } from "../support/gemini-api.ts";
import { startPi } from "../support/pi.ts";
import { write } from "../support/sandbox.ts";

const MODEL = "gemini-3.1-pro-preview";
const usage = { promptTokenCount: 100_000, candidatesTokenCount: 0, totalTokenCount: 100_000 };

describe.each(["gemini-acp", "google", "google-vertex"])("a chat on %s", (provider) => {
  async function open(settings = {}, extension = "") {
    const piSettings = { retry: { enabled: false }, compaction: { keepRecentTokens: 1 } };
    const box = await sandbox({
      settings: { providers: { accounts: { failover: { retries: 0 } } }, ...settings },
      piSettings,
      env: { GOOGLE_CLOUD_API_KEY: "scripted-vertex-key" },
    });
    if (extension) write(join(box.home, ".pi/agent/extensions/other.ts"), extension);
    write(join(box.home, ".pi/agent/models.json"), {
      providers: { google: { baseUrl: `${box.api.url}/v1beta` }, "google-vertex": { baseUrl: box.api.url } },
    });
    const pi = startPi(box, { args: ["--model", `${provider}/${MODEL}`] });
    return { pi, api: box.api, spent: () => totalSpend(runtimeOn(box).store, {}) };
  }

  test("is counted with its summaries, and a request that does not fit is refused with its price", async () => {
    const { pi, api, spent } = await open({ spendLimits: { daily: 0.61 } });
    api.script = () => ({ ...say("Dear."), usage });
    await pi.ask("one");
    expect(spent()).toMatchObject([{ route: provider, model: MODEL, tokens: 100_000, dollars: 0.2 }]);
    await pi.request("compact");
    expect(spent()).toMatchObject([{ tokens: api.requests.length * 100_000 }]);
    const before = [api.requests.length, spent()];
    const { errorMessage } = await pi.ask("word ".repeat(90_000));
    expect(errorMessage).toMatch(/could cost \$0\.[23]\d+, and \$0\.[02]1 is left today of the limit of \$0\.61/);
    expect([api.requests.length, spent()]).toEqual(before);
  });

  test("is refused by the size of its text in bytes, as a tool's request is", async () => {
    const { pi, api } = await open({ spendLimits: { daily: 0.15 } });
    expect((await pi.ask("潮".repeat(100_000))).errorMessage).toMatch(/could cost \$0\.[12]\d/);
    expect(api.requests).toEqual([]);
  });

  test("counts and limits another extension's own calls", async () => {
    const extension = `export default (pi) => pi.registerCommand("aside", { async handler(_, ctx) {
      const messages = [{ role: "user", content: "aside", timestamp: 1 }];
      const reply = await ctx.modelRegistry.complete(ctx.model, { messages }, { thinking: { enabled: true, level: "HIGH" } });
      ctx.ui.notify(reply.errorMessage ?? "answered");
    } });`;
    const { pi, api, spent } = await open({ spendLimits: { daily: 0.21 } }, extension);
    api.script = () => ({ ...say("Dear."), usage });
    for (const _ of [1, 2]) await pi.command("/aside");
    expect(pi.notices().join("\n")).toMatch(/passed 80%.*answered.*could cost/s);
    expect([api.requests.length, spent()]).toMatchObject([1, [{ route: provider, dollars: 0.2 }]]);
    if (provider === "gemini-acp") return;
    expect(api.requests[0].body.generationConfig.thinkingConfig.thinkingLevel).toBe("HIGH");
  });

  test.for([
    ["is stopped before its first chunk", unfinished("hang"), true],
    ["is cut after the 200", unfinished("cut"), true],
    ["is refused", refuse(400, "Bad request."), false],
  ] as const)("has an estimate in the ledger unless it is free, when a request %s", async ([, reply, isBilled]) => {
    const { pi, api, spent } = await open();
    api.script = () => {
      if (reply.ending === "hang") void pi.request("abort");
      return reply;
    };
    await pi.ask("hello");
    expect(api.chats).toHaveLength(1);
    // The estimate allows 2,000 tokens for the reply.
    const shares = spent().map(({ tokens }) => (tokens - 2000) / (api.chats[0].bytes / 4));
    expect(shares).toEqual(isBilled ? [expect.closeTo(1, 0)] : []);
  });
});

test("a refusal for spending is said once, however many accounts there are", async () => {
  const entries = ["one", "two", "three"].map((name) => ({ name, env: { GEMINI_API_KEY: name } }));
  const { pi } = await openPi({ settings: { spendLimits: { daily: 0.001 }, providers: { accounts: { entries } } } });
  const { errorMessage } = await pi.ask("hello");
  expect([errorMessage, ...pi.notices()].join().match(/could cost|Switched/g)).toEqual(["could cost"]);
});

test.for(["a stream function", "a whole provider"])(
  "%s that another extension gives google is kept, and counted",
  async (form) => {
    const extension = `import { googleGenerativeAIApi } from "@earendil-works/pi-ai/compat";
    import { builtinProviders } from "@earendil-works/pi-ai/providers/all";
    const streamSimple = (model, context, options) =>
      googleGenerativeAIApi().streamSimple(model, context, { ...options, apiKey: "their-key" });
    export default (pi) => ${form === "a whole provider"}
      ? pi.registerProvider({ ...builtinProviders().find(({ id }) => id === "google"), streamSimple })
      : pi.registerProvider("google", { api: "google-generative-ai", streamSimple });`;
    const box = await sandbox({ script: () => ({ ...say("Dear."), usage }) });
    write(join(box.home, ".pi/agent/extensions/other.ts"), extension);
    write(join(box.home, ".pi/agent/models.json"), { providers: { google: { baseUrl: `${box.api.url}/v1beta` } } });
    const pi = startPi(box, { args: ["--model", `google/${MODEL}`] });
    await pi.ask("one");
    await pi.request("new_session");
    await pi.ask("two");
    expect(box.api.requests.map(({ key }) => key)).toEqual(["their-key", "their-key"]);
    expect(totalSpend(runtimeOn(box).store, {})).toMatchObject([{ route: "google", dollars: 0.4 }]);
  },
);

test("a chat through Gemini CLI does not wait for a minute's quota that its request is larger than", SLOW, async () => {
  const message =
    "Over quota.\n* Quota exceeded for metric: paid_tier_input_token_count, limit: 20000\nPlease retry in 48s.";
  const { pi, api, box } = await openOnCli({ script: () => refuse(429, message) });
  expect((await pi.ask("word ".repeat(20_000))).errorMessage).toMatch(/may send 20,000 in a minute\. Send less/);
  expect([api.chats.length, totalSpend(runtimeOn(box).store, {})]).toEqual([1, []]);
});
