// The same credential reaches chat, the tools and the doctor, through real Pi and real Gemini CLI.
import { join } from "node:path";
import { expect, test } from "vitest";
import { chatSettings, NATIVE, obey, order } from "../support/chat.ts";
import { installFake } from "../support/fake-agent.ts";
import { SLOW, sandbox } from "../support/fixtures.ts";
import { say } from "../support/gemini-api.ts";
import { startPi } from "../support/pi.ts";
import { write } from "../support/sandbox.ts";

const THROUGH_CLI = chatSettings({ tools: "pi" });
const NO_VARIABLES = { GEMINI_API_KEY: undefined, GOOGLE_GEMINI_BASE_URL: undefined };
const keysSent = ({ api }) => [...new Set(api.requests.map(({ key }) => key))];

test("a relay in ~/.gemini/.env serves chat and search alike, and Pi's key is not used", async () => {
  const [box, relay] = [await sandbox({ env: NO_VARIABLES, settings: THROUGH_CLI }), await sandbox()];
  relay.api.script = (request) => (request.kind === "chat" ? obey(request) : undefined);
  write(join(box.home, ".pi/agent/auth.json"), { google: { type: "api_key", key: "pis" } });
  const file = write(join(box.home, ".gemini/.env"), `GEMINI_API_KEY=relay\nGOOGLE_GEMINI_BASE_URL=${relay.api.url}`);
  const pi = startPi(box);
  const { messages } = await pi.ask(order("mcp_pi_gemini_search", { query: "tides" }));
  const endpoint = new URL(relay.api.url).host;
  expect(messages.find(({ role }) => role === "toolResult").details.payer).toMatchObject({ source: file, endpoint });
  expect(relay.api.requests.map(({ kind }) => kind)).toEqual(["chat", "search", "chat"]);
  expect([keysSent(relay), keysSent(box)]).toEqual([["relay"], []]);
  const doctor = await pi.command("/gemini-config status");
  expect(doctor.split(`API key from ${file}, sent to ${endpoint}`)).toHaveLength(3);
});

test.for([
  ["gemini-acp", "Pi's login for Gemini CLI"],
  ["google", "Pi's login for Google"],
])("a key saved with Pi's /login under %s signs chat in", async ([provider, source]) => {
  const box = await sandbox({ env: { GEMINI_API_KEY: undefined }, settings: THROUGH_CLI });
  write(join(box.home, ".pi/agent/auth.json"), { [provider]: { type: "api_key", key: "saved" } });
  const fake = installFake(box, { flavour: "gemini" });
  const pi = startPi(box);
  expect((await pi.ask("hello")).text).toBe("Fake answer.");
  expect(fake.log().flatMap(({ key }) => key ?? [])).toEqual(["saved"]);
  expect(await pi.command("/gemini-config status")).toContain(`Sign-in: API key from ${source}`);
});

test("a project's own .env and settings never change who pays for a native chat", SLOW, async () => {
  const box = await sandbox({
    env: { GEMINI_API_KEY: undefined, GEMINI_CLI_TRUST_WORKSPACE: "true" },
    settings: NATIVE,
    files: { ".env": "PORT=3000\nGEMINI_API_KEY=the-apps\nGEMINI_CLI_CUSTOM_HEADERS=x-app:1" },
  });
  write(join(box.home, ".gemini/.env"), "GEMINI_API_KEY=mine");
  const pi = startPi(box);
  expect((await pi.ask("hello")).text).toBe("Scripted answer.");
  expect([keysSent(box), box.api.chats[0].headers["x-app"]]).toEqual([["mine"], undefined]);
  expect(pi.notices().join()).toMatch(/\.env sets GEMINI_API_KEY.*a project never changes who pays/);

  write(join(box.project, ".gemini/settings.json"), { security: { auth: { selectedType: "vertex-ai" } } });
  expect((await startPi(box).ask("hello")).errorMessage).toContain("Remove security.auth from the project's");
  expect(box.api.chats).toHaveLength(1);
});

test("chat warns once at 80% of a limit, and sends nothing at the limit", SLOW, async () => {
  const usage = { promptTokenCount: 300_000, candidatesTokenCount: 1, totalTokenCount: 300_001 };
  const script = () => ({ ...say("Dear."), usage });
  const box = await sandbox({ script, settings: THROUGH_CLI });
  const pi = startPi(box);
  const cost = (await pi.ask("one")).usage.cost.total;
  await pi.command(`/gemini-config set spendLimits.daily ${(cost * 2.4).toFixed(2)}`);
  expect((await pi.ask("two")).text).toBe("Dear.");
  expect(pi.notices().filter((notice) => notice.includes("80% of the limit"))).toHaveLength(1);
  expect((await pi.ask("three")).errorMessage).toMatch(/could cost .* is left today .*spendLimits\.daily/);
  await pi.command(`/gemini-config set spendLimits.daily ${cost.toFixed(2)}`);
  expect((await pi.ask("four")).errorMessage).toMatch(/reached the limit.*spendLimits\.daily/);
  expect(box.api.chats).toHaveLength(2);
  expect(await pi.command("/gemini-config status")).toContain("Gemini CLI: at your spending limit");
});
