// The tools and the routes together, through real Pi.
import { join } from "node:path";
import { expect, test } from "vitest";
import { searching } from "../routes/rig.ts";
import { obey, order } from "../support/chat.ts";
import { AGY_ON_KEY, type FakeConfig, installFake } from "../support/fake-agent.ts";
import { openOnCli, SLOW, sandbox } from "../support/fixtures.ts";
import type { Script } from "../support/gemini-api.ts";
import { runPi, startPi, textOf } from "../support/pi.ts";
import { write } from "../support/sandbox.ts";
import { OTHER_MODEL, openTools } from "./support.ts";

const SEARCH = order("gemini_search", { query: "tides" });
/** Pi's model makes the call that it is told to, and a worker's model searches. */
const script: Script = (request) => (request.tools.join().includes("gemini_") ? obey(request) : searching(request));

test("status tells missing, too old, hung, silent and signed out apart, and starts no session", async () => {
  const { use, box, toolRequests } = await openTools({ env: { PI_GEMINI_ACP_STARTUP_TIMEOUT_MS: "2000" } });
  const fake = installFake(box, { flavour: "gemini" });
  const statusOf = async (config: Partial<FakeConfig>, command = fake.command) => {
    fake.configure({ version: "0.72.0", start: {}, ...config });
    // This account has no key, while Pi keeps its own.
    const accounts = { entries: [{ name: "work", env: { GEMINI_API_KEY: "" } }] };
    write(box.settingsFile, { routes: ["acp"], providers: { "gemini-acp": { command }, accounts } });
    const { text, details } = await use("gemini_status");
    expect(details.status).toBe("needs_attention");
    return text;
  };
  write(join(box.home, ".gemini/settings.json"), {});

  expect(await statusOf({}, "absent")).toMatch(/missing\..*npm install/);
  expect(await statusOf({ version: "0.20.0" })).toMatch(/too old \(version 0\.20\.0\).*@latest/);
  expect(await statusOf({ start: { hang: true } })).toMatch(/hung\..*no version in/);
  expect(await statusOf({ start: { exit: 0 } })).toMatch(/silent\..*printed no version/);
  expect(await statusOf({})).toMatch(/signed out.*\/gemini-config setup/);
  expect([fake.starts(), toolRequests()]).toEqual([[], []]);
  await expect.poll(fake.running).toEqual([]);
});

test("on a Google sign-in, a stray key is billed only after a yes, and the login is left as it was", async () => {
  const geminiSettings = { security: { auth: { selectedType: "oauth-personal" } } };
  const box = await sandbox({ script, geminiSettings });
  // A fake, since the real CLI would go to Google to sign in.
  installFake(box, { flavour: "gemini", start: { exit: 41 } });
  const login = () => box.read(join(box.home, ".gemini/settings.json"));
  const before = login();
  const searches = () => box.api.requests.filter(({ kind }) => kind === "search");

  const unattended = await runPi(box, SEARCH, { model: OTHER_MODEL });
  expect([unattended.stdout, searches()]).toEqual([expect.stringContaining("apiKeyFallback on"), []]);

  const pi = startPi(box, { model: OTHER_MODEL });
  expect(await pi.command("/gcs status")).toMatch(/^Not ready.*api: unconfirmed.*apiKeyFallback on/s);
  const questions: string[] = [];
  pi.onDialog = ({ title }) => ({ confirmed: questions.push(title) > 0 });
  for (const query of ["tides", "winds"]) {
    const { messages } = await pi.ask(order("gemini_search", { query }));
    expect(textOf(messages.find(({ role }) => role === "toolResult"))).toMatch(/^Note: Switched from acp to api/);
  }
  expect([questions, searches().length, login()]).toEqual([["Use your Gemini API key?"], 2, before]);
});

test.for(["api", "acp", "agy", "cli"])("pi -p exits by itself after a search by %s", SLOW, async (route) => {
  const box = await sandbox({ script, settings: { ...AGY_ON_KEY, routes: [route] } });
  if (route === "agy") installFake(box, { flavour: "agy" });
  const { exitCode, stdout, stderr } = await runPi(box, SEARCH, { model: OTHER_MODEL, ownProcess: true });
  expect([exitCode, stdout, stderr]).toEqual([0, expect.stringContaining(`route: ${route}`), ""]);
  await expect.poll(() => box.processes()).toEqual([]);
});

test("a Gemini CLI chat searches through a worker of its own, and hears of a bad argument", SLOW, async () => {
  const { pi, box } = await openOnCli({ script, settings: { routes: ["acp"] } });
  const found = await pi.ask(order("mcp_pi_gemini_search", { query: "tides" }));
  expect(found.text).toMatch(/tides\.\[1\].*https:\/\/facts\.example\/a.*route: acp/s);
  expect(box.clis()).toHaveLength(2);
  const refused = await pi.ask(order("mcp_pi_gemini_search", { query: "tides", maxResults: 99 }));
  expect(refused.text).toContain("GEMINI_SEARCH_INVALID_PARAMETER: maxResults must be");
});
