// Real Gemini CLI against each endpoint and kind of account of the stand-in, with none of our code between them.
/** @module-tag slow */
import { execa } from "execa";
import { expect, test } from "vitest";
import { tokenFor } from "../support/code-assist.ts";
import { sandbox } from "../support/fixtures.ts";
import { call, finish, grounded, webPage } from "../support/gemini-api.ts";
import type { SandboxOptions } from "../support/sandbox.ts";

async function runCli(options: SandboxOptions, model = "flash") {
  const box = await sandbox(options);
  const env = { ...box.env, GEMINI_CLI_TRUST_WORKSPACE: "true", GEMINI_CLI_NO_RELAUNCH: "true" };
  const settings = { cwd: box.project, env, extendEnv: false, reject: false, all: true, stdin: "ignore" } as const;
  const { all: output } = await execa("gemini", ["--model", model, "-p", "hello"], { ...settings, timeout: 60_000 });
  return { output, api: box.api };
}

test("a licensed account chats and searches on Code Assist, and its profile request stays on this machine", async () => {
  const { output, api } = await runCli({
    signIn: "code-assist",
    script({ kind, results }) {
      if (kind === "search") return grounded([["High tide.", "https://tides.example/"]]);
      if (results.length === 0) return call("google_web_search", { query: "tides" });
    },
  });
  expect(output).toContain("Done.");
  expect(api.chats[0]).toMatchObject({
    endpoint: "code-assist",
    path: "/v1internal:streamGenerateContent?alt=sse",
    token: tokenFor("licensed"),
    key: undefined,
    project: "licensed-project",
    model: "gemini-3.8-flash",
  });
  expect(api.chats[1].results[0].response.output).toContain("https://tides.example/");
  expect(api.accountRequests.map(({ method }) => method)).toContain("loadCodeAssist");
  expect([...new Set(api.blockedHosts)]).toEqual(["www.googleapis.com:443"]);
});

test("an account without the latest-Flash flag is served an older Flash", async () => {
  const { output, api } = await runCli({ signIn: "code-assist", account: "licensed-older-models" });
  expect(output).toContain("Scripted answer.");
  expect(api.chats.map(({ model }) => model)).toEqual(["gemini-3-flash"]);
});

test("a model that the account lacks is not found", async () => {
  const rules = { models: { [tokenFor("licensed")]: [] } };
  expect((await runCli({ signIn: "code-assist", rules })).output).toContain("Requested entity was not found");
});

test.each([
  ["turned-away", "no longer supported"],
  ["no-project", "GOOGLE_CLOUD_PROJECT"],
  ["ineligible-workspace", "Workspace account is not eligible"],
  ["verify-account", "Verify your account"],
] as const)("the %s account reaches no model", async (account, reason) => {
  const { output, api } = await runCli({ signIn: "code-assist", account });
  expect(output).toContain(reason);
  expect(api.requests).toEqual([]);
});

test("Vertex is reached with its own key, and a finish reason gets through", async () => {
  const { output, api } = await runCli({ signIn: "vertex", script: () => finish("MAX_TOKENS", "Half an ans") });
  expect(output).toContain("Half an ans");
  expect(api.chats[0]).toMatchObject({ endpoint: "vertex", key: "scripted-vertex-key", model: "gemini-3.8-flash" });
  expect(api.blockedHosts).toEqual([]);
});

test("a key that is not known is refused", async () => {
  expect((await runCli({ rules: { keys: ["another-key"] } })).output).toContain("API key not valid");
});

test("a web page arrives in place of a reply", async () => {
  expect((await runCli({ script: () => webPage(403) })).output).toContain("<h1>Gateway</h1>");
});
