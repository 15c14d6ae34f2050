import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { totalSpend } from "../../src/accounts/ledger.ts";
import { openPi, runtimeOn, sandbox } from "../support/fixtures.ts";
import { refuse, say, unfinished } from "../support/gemini-api.ts";
import { startPi } from "../support/pi.ts";
import { write } from "../support/sandbox.ts";

const MODEL = "gemini-3.1-pro-preview";
const usage = { promptTokenCount: 100_000, candidatesTokenCount: 0, totalTokenCount: 100_000 };

describe.each(["gemini-acp", "google"])("a chat on %s", (provider) => {
  async function open(settings = {}) {
    const piSettings = { retry: { enabled: false }, compaction: { keepRecentTokens: 1 } };
    const box = await sandbox({
      settings: { providers: { accounts: { failover: { retries: 0 } } }, ...settings },
      piSettings,
    });
    write(join(box.home, ".pi/agent/models.json"), { providers: { google: { baseUrl: `${box.api.url}/v1beta` } } });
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
