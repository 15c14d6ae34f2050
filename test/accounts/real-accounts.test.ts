// Real Pi and real Gemini CLI on the stand-in's Code Assist and Vertex endpoints.
/** @module-tag slow */
import { describe, expect, test } from "vitest";
import { runnerOn, searching } from "../routes/rig.ts";
import { chatSettings, obey, order } from "../support/chat.ts";
import { tokenFor } from "../support/code-assist.ts";
import { openPi, sandbox } from "../support/fixtures.ts";
import { type ApiRequest, refuse } from "../support/gemini-api.ts";
import { startPi } from "../support/pi.ts";
import { write } from "../support/sandbox.ts";

const ERROR_INFO = "type.googleapis.com/google.rpc.ErrorInfo";
const DOMAIN = "cloudcode-pa.googleapis.com";

const usedUpQuota = () =>
  refuse(429, "You have exhausted your capacity on this model. Your quota will reset after 3h0m0s.", [
    { "@type": ERROR_INFO, reason: "QUOTA_EXHAUSTED", domain: DOMAIN },
    { "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: "10800s" },
  ]);

const noLicence = () =>
  refuse(
    403,
    "You do not have a valid license of this product. Please contact your administrator to request a license.",
    [{ "@type": ERROR_INFO, reason: "SUBSCRIPTION_REQUIRED", domain: "cloudaicompanion.googleapis.com" }],
  );

describe.each([
  ["code-assist", "Google sign-in (Code Assist)"],
  ["vertex", "Google Cloud project"],
] as const)("on %s", (signIn, label) => {
  test.for([
    ["pi", order("mcp_pi_read", { path: "note.txt" })],
    ["native", order("read_file", { file_path: "note.txt" })],
  ])("a turn in %s mode uses a tool, and the doctor then says ready", async ([tools, prompt]) => {
    const files = { "note.txt": "High tide at noon." };
    const { pi, api } = await openPi({ signIn, settings: chatSettings({ tools }), script: obey, files });
    const reply = await pi.ask(prompt);
    expect(reply.text).toContain("High tide at noon.");
    expect(reply.usage.totalTokens).toBeGreaterThan(0);
    expect(api.requests.map(({ endpoint, refusal }) => [endpoint, refusal])).toEqual(
      Array(2).fill([signIn, undefined]),
    );
    if (tools === "pi") return;
    const report = await pi.command("/gemini-config status");
    expect(report).toContain("Gemini CLI: ready");
    expect(report).toContain(label);
    expect(api.requests).toHaveLength(2);
  });
});

/** A licence with the latest models that is out of quota, and then another account. */
async function withSecondAccount(signIn: "code-assist" | "vertex", settings: object) {
  const script = (request: ApiRequest) => (request.token === tokenFor("licensed") ? usedUpQuota() : searching(request));
  const box = await sandbox({ signIn: "code-assist", script });
  const entries = [box.accountEntry("work", "code-assist"), box.accountEntry("spare", signIn, "licensed-older-models")];
  write(box.settingsFile, { ...settings, providers: { ...settings.providers, accounts: { entries } } });
  return box;
}

describe.each([
  ["code-assist", "gemini-3.5-flash"],
  ["vertex", "gemini-3.8-flash"],
] as const)("a licence that is out of quota fails over to %s", (signIn, model) => {
  test("in chat, on that account's own model", async () => {
    const box = await withSecondAccount(signIn, chatSettings({ tools: "pi" }));
    const pi = startPi(box);
    expect((await pi.ask("Hello")).text).toBe("Scripted answer.");
    expect(box.api.chats.map(({ endpoint, refusal }) => [endpoint, refusal])).toEqual([
      ["code-assist", undefined],
      [signIn, undefined],
    ]);
    expect(pi.notices().join("\n")).toContain("spare");
  });

  test("in a search, and is not asked again", async () => {
    const box = await withSecondAccount(signIn, { routes: ["acp"] });
    const { search } = await runnerOn(box);
    for (const query of ["tides", "moons"]) {
      expect(await search(query)).toMatchObject({ payer: { account: "spare" }, usage: [{ model }] });
    }
    expect(box.api.requests.filter(({ token }) => token === tokenFor("licensed"))).toHaveLength(1);
  });
});

test("an account that Google turns away reaches no model, and the doctor says so", async () => {
  const { pi, api } = await openPi({ signIn: "code-assist", account: "turned-away" });
  expect((await pi.ask("Hello")).errorMessage).toContain("no longer serves");
  expect(await pi.command("/gemini-config status")).toContain(
    "Gemini CLI: signed in, but Google turns the account away",
  );
  expect(api.requests).toEqual([]);
});

test("the doctor tells a licence that refuses model calls from one that works", async () => {
  const { pi, api } = await openPi({ signIn: "code-assist", script: noLicence });
  expect((await pi.ask("Hello")).errorMessage).toMatch(/licen[cs]e/);
  const refused = await pi.command("/gemini-config status");
  expect(refused).toContain("Gemini CLI: signed in, but Google turns the account away");
  expect(refused).toMatch(/The last request was refused\..*licen[cs]e/);

  api.script = undefined;
  expect((await pi.ask("Hello")).text).toBe("Scripted answer.");
  expect(await pi.command("/gemini-config status")).toContain("Gemini CLI: ready");
});

test("a tool's result names the licence's own Flash", async () => {
  const script = (request: ApiRequest) => (request.tools.includes("mcp_pi_read") ? obey(request) : searching(request));
  const options = { signIn: "code-assist", account: "licensed-older-models", script } as const;
  const { pi } = await openPi({ ...options, settings: chatSettings({ tools: "pi" }) });
  const { messages } = await pi.ask(order("mcp_pi_gemini_search", { query: "tides" }));
  expect(messages.find(({ role }) => role === "toolResult").details.data.model).toBe("gemini-3.5-flash");
  expect(await pi.command("/gemini-model pro")).toContain("now use gemini-2.5-pro.");
});
