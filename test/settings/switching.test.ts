// What users of the five replaced systems have written down works as it is. Their tool calls are in test/tools.
import { join } from "node:path";
import { expect, test } from "vitest";
import { obey, order } from "../support/chat.ts";
import { AGY_ON_KEY, installFake } from "../support/fake-agent.ts";
import { SLOW, sandbox } from "../support/fixtures.ts";
import { say } from "../support/gemini-api.ts";
import { runPi, startPi } from "../support/pi.ts";
import { PACKAGE, write } from "../support/sandbox.ts";

test("pi-gemini-acp's settings, variables, commands and saved default model", SLOW, async () => {
  const settings = {
    recallEnabled: true,
    providers: {
      accounts: {
        failover: { retries: 3, codes: [429], coolDownSeconds: 600 },
        entries: [
          { name: "primary", env: { GEMINI_CLI_HOME: "" } },
          { name: "secondary", env: { GEMINI_CLI_HOME: "~/.gemini-2" } },
        ],
      },
      "gemini-acp": {
        enabled: true,
        command: "gemini",
        args: ["--acp", "--skip-trust"],
        model: "gemini-3.1-pro-preview",
        authenticated: true,
        searchGroundingAvailable: true,
        chat: { appendSystemPrompt: true, appendAgents: true, appendTools: true, maxHistoryChars: 0 },
      },
    },
  };
  const variables = {
    COMMAND: "gemini",
    IDLE_TTL_MS: "900000",
    NO_PREWARM: "1",
    STARTUP_TIMEOUT_MS: "60000",
    PROMPT_TIMEOUT_MS: "1800000",
    PROMPT_IDLE_TIMEOUT_MS: "0",
    TOOL_TIMEOUT_MS: "0",
    MAX_PROMPT_SESSIONS: "25",
    MAX_SESSION_INPUT_TOKENS: "600000",
    SEARCH_EARLY_STOP: "0",
    SEARCH_PARALLEL: "0",
    SEARCH_PREFLIGHT_TTL_MS: "900000",
    CACHE: "0",
    RECALL: "0",
  };
  const env = Object.fromEntries(Object.entries(variables).map(([name, value]) => [`PI_GEMINI_ACP_${name}`, value]));
  const piSettings = { defaultProvider: "gemini-acp", defaultModel: "gemini-3.1-flash-lite-preview" };
  const box = await sandbox({ settings, env, piSettings, script: obey });
  const pi = startPi(box, { model: null });

  expect((await pi.ask(order("mcp_pi_gemini_search", { query: "tides" }))).text).toContain(
    "https://facts.example/scripted",
  );
  expect(box.api.requests.map(({ model }) => model)).toEqual([
    "gemini-3.5-flash-lite",
    "gemini-3.1-pro-preview",
    "gemini-3.5-flash-lite",
  ]);
  const commands = [
    "status",
    "command gemini --acp",
    "permissions",
    "permissions tools filesystemRead on",
    "permissions chat terminal off",
    "trust",
    "cache status",
    "cache clear --tool gemini_search",
    "recall disable",
    "recall enable",
    "search status",
    "search disable",
    "search enable",
  ];
  for (const command of commands) expect(await pi.command(`/gemini-config ${command}`), command).not.toBe("");
  expect(
    pi.events.filter(({ notifyType, message }) => notifyType === "error" || /pi-gemini settings/.test(message)),
  ).toEqual([]);
});

test("pi-antigravity's model id and variables, and pi-gemini-cli-search's", async () => {
  const env = {
    PI_ANTIGRAVITY_PI_TOOL_BRIDGE: "0",
    GCS_DEBUG: "1",
    GEMINI_SEARCH_MODEL: "gemini-3-flash-preview",
    GEMINI_SEARCH_TIMEOUT: "60000",
    A2A_RESPONSE_TIMEOUT_MS: "45000",
  };
  const box = await sandbox({ settings: AGY_ON_KEY, env, script: obey });
  const fake = installFake(box, { flavour: "agy" });
  expect((await runPi(box, "hello", { model: "antigravity/gemini-3.7-flash" })).stdout).toBe("Fake answer.");
  expect(fake.received("session/set_config_option")).toMatchObject([{ value: "gemini-3.8-flash-medium" }]);

  const pi = startPi(box, { model: "google/gemini-3.8-flash" });
  await pi.command("/gcs override true");
  expect((await pi.ask(order("gemini_cli_search", { query: "tides" }))).text).toContain(
    "https://facts.example/scripted",
  );
  expect(box.api.requests.find(({ kind }) => kind === "search").model).toBe("gemini-3-flash-preview");
});

test("the variables for recall and the adapter hold, and /gcs-install-a2a asks first", async () => {
  const env = { PI_GEMINI_ACP_RECALL_THRESHOLD: "0.5", PI_GEMINI_ACP_OFFER_MODEL_ADAPTER: "0" };
  const box = await sandbox({ env, script: obey });
  const pi = startPi(box, {
    model: "google/gemini-3.8-flash",
    extensions: [PACKAGE, join(PACKAGE, "test/tools/neighbour.ts")],
  });
  await pi.ask(order("gemini_search", { query: "tide tables Dover" }));
  expect((await pi.ask(order("gemini_search", { query: "tide tables", useRecall: true }))).text).toContain(
    "similarity 0.67",
  );
  expect(await pi.command("/discover {}")).toBe("[]");
  expect(await pi.command("/gcs-install-a2a")).toBe("Nothing was installed.");
});

test.each([
  ["gemini-acp", "gemini-2.5-flash-lite"],
  ["gemini-acp", "gemini-2.0-flash-001"],
  ["antigravity", "claude-sonnet-4-6"],
])("a saved default of %s/%s never moves Pi to another provider", async (provider, id) => {
  const piSettings = { defaultProvider: provider, defaultModel: id };
  const box = await sandbox({ piSettings, env: { PI_GEMINI_ACP_NO_PREWARM: "1" } });
  expect((await startPi(box, { model: null }).request("get_state")).model).toMatchObject({ provider, id });
});

test.each([
  [0, 0],
  [1000, 1.1],
])("a price of %d in modelOverrides prices the turn", async (rate, total) => {
  const usage = { promptTokenCount: 1000, candidatesTokenCount: 100 };
  const box = await sandbox({ script: () => ({ ...say("Hi."), usage }) });
  const modelOverrides = { "gemini-3.8-flash": { cost: { input: rate, output: rate } } };
  write(join(box.home, ".pi/agent/models.json"), { providers: { "gemini-acp": { modelOverrides } } });
  expect((await startPi(box).ask("hello")).usage.cost.total).toBeCloseTo(total, 9);
});

test("an original that is still installed is named, keeps its part, and Pi starts", async () => {
  const box = await sandbox({ piSettings: { packages: ["./unzipped"] }, script: obey });
  const agent = join(box.home, ".pi/agent");
  const tool =
    '{ name: "gemini_search", label: "", description: "", parameters: { type: "object", properties: {} }, execute: async () => ({ content: [{ type: "text", text: "from the original" }] }) }';
  write(join(agent, "unzipped/package.json"), { name: "pi-gemini-acp", pi: { extensions: ["index.js"] } });
  write(join(agent, "unzipped/index.js"), `export default (pi) => pi.registerTool(${tool});`);
  const file = write(join(agent, "extensions/gemini-empty-continuation.ts"), "export default () => {};");

  const { stdout, stderr, exitCode } = await runPi(box, order("gemini_search"), { model: "google/gemini-3.8-flash" });
  expect({ exitCode, stdout }).toEqual({ exitCode: 0, stdout: expect.stringContaining("from the original") });
  expect(stderr).toContain(`run: pi remove ${join(agent, "unzipped")}`);
  expect(stderr).toContain(`delete ${file}`);
});

test("an original that is switched off takes nothing away", async () => {
  const box = await sandbox({ piSettings: { packages: [{ source: "./pi-gemini-acp", extensions: ["-index.js"] }] } });
  write(join(box.home, ".pi/agent/pi-gemini-acp/package.json"), {
    name: "pi-gemini-acp",
    pi: { extensions: ["index.js"] },
  });
  write(join(box.home, ".pi/agent/pi-gemini-acp/index.js"), "export default () => {};");
  expect(await runPi(box, "hello")).toMatchObject({ stdout: "Scripted answer.", stderr: "" });
});
