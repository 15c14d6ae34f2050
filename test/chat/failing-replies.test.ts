// Each of Google's failing replies, in each chat mode, in the wording in which that mode delivers it.
import { expect, test } from "vitest";
import { chatSettings } from "../support/chat.ts";
import { openPi, SLOW } from "../support/fixtures.ts";
import { finish } from "../support/gemini-api.ts";
import { ACCOUNT_REFUSALS, FAILING_REPLIES } from "../support/google-replies.ts";
import { QUIET_GEMINI, write } from "../support/sandbox.ts";

function open(tools: string) {
  const providers = { ...chatSettings({ tools }).providers, accounts: { failover: { retries: 0 } } };
  // The CLI waits for seconds between its own retries.
  const geminiSettings = { general: { ...QUIET_GEMINI.general, maxAttempts: 1 } };
  return openPi({ settings: { providers }, geminiSettings });
}

const errorOf = ({ errorMessage = "" }): string => errorMessage.replaceAll("\u2060", "");

async function namesEachFailure(tools: string) {
  const { pi, api } = await open(tools);
  api.script = () => finish("MAX_TOKENS", "Half ", "an ans");
  const cut = await pi.ask("hello");
  expect(cut.text).toBe("Half an ans");
  if (tools === "direct") expect(cut.stopReason).toBe("length");
  else expect(pi.notices()).toContain("The answer was cut off at the model's output limit.");

  for (const { name, reply, kind, says, next } of FAILING_REPLIES) {
    api.script = () => reply;
    api.requests.length = 0;
    const message = await pi.ask("hello");
    expect.soft(errorOf(message), name).toMatch(says);
    expect.soft(message.diagnostics?.[0].type, name).toBe(kind);
    if (next === "next account" && tools === "direct") expect.soft(api.chats, name).toHaveLength(1);
    if (kind !== "banned") continue;
    api.requests.length = 0;
    await pi.ask("again");
    expect.soft(api.requests, name).toEqual([]);
    await pi.command("/gemini-config clear-ban");
  }
}

test("direct mode names each failure", () => namesEachFailure("direct"));
test.for(["pi", "native"])("%s mode names each failure", SLOW, namesEachFailure);

test.for(ACCOUNT_REFUSALS)(
  "on Code Assist, %s gets the CLI's own reason and its fix",
  SLOW,
  async ([, options, says]) => {
    const env = { ...options.env, PI_GEMINI_ACP_NO_PREWARM: "1" };
    const { pi, box } = await openPi({ ...options, env, signIn: "code-assist" });
    for (const tools of ["pi", "native"]) {
      write(box.settingsFile, chatSettings({ tools }));
      expect(errorOf(await pi.ask("hello")), tools).toMatch(says);
    }
  },
);

test("direct mode names the endpoint and the reason when it cannot connect", async () => {
  const { pi, api } = await open("direct");
  api.close();
  const host = new URL(api.url).host;
  expect(errorOf(await pi.ask("hello"))).toContain(`${host}: The connection failed (connect ECONNREFUSED`);
});

test("on a licence, where Google's reason is not known, a reply that used the whole output limit is marked", async () => {
  const usage = { promptTokenCount: 9, candidatesTokenCount: 60_000, thoughtsTokenCount: 5_530 };
  const script = () => ({ ...finish("MAX_TOKENS", "Half an ans"), usage });
  const { pi } = await openPi({ signIn: "code-assist", cli: true, script });
  await pi.ask("hello");
  expect(pi.notices()).toContain("The answer was cut off at the model's output limit.");
});
