// The rules about keys and consent, by each host's own way in.
import { join } from "node:path";
import { expect, test } from "vitest";
import { chatSettings, obey, order } from "../support/chat.ts";
import { runShell } from "../support/executable.ts";
import { installFake } from "../support/fake-agent.ts";
import { openPi, sandbox } from "../support/fixtures.ts";
import { runPi, startPi } from "../support/pi.ts";
import { startProxy } from "../support/proxy.ts";
import { write } from "../support/sandbox.ts";
import { openToolbox, toolboxOn } from "../support/toolbox.ts";

const SAVED_KEY = { providers: { "gemini-acp": { apiKey: "saved-key" } } };

/** An exported relay that is not on this machine by its name. A proxy leads it to the stand-in. */
async function onRelay(options: object = {}) {
  const proxy = await startProxy();
  const relay = { GOOGLE_GEMINI_BASE_URL: "http://relay.example", HTTP_PROXY: proxy.url, NO_PROXY: "127.0.0.1" };
  const env = { ...relay, GEMINI_API_KEY: undefined };
  const box = await sandbox({ settings: SAVED_KEY, env, ...options });
  proxy.port = Number(new URL(box.api.url).port);
  return { box, proxy };
}

test("a direct chat sends a saved key to an exported relay only after a yes", async () => {
  const { box } = await onRelay();
  expect((await runPi(box, "hello")).stderr).toContain("/gemini-config set pairedEndpoints relay.example/");
  expect(box.api.requests).toEqual([]);

  const pi = startPi(box);
  const titles: string[] = [];
  pi.onDialog = ({ title }) => ({ confirmed: titles.push(title) > 0 });
  for (const _ of [1, 2]) expect((await pi.ask("hello")).text).toBe("Scripted answer.");
  expect(titles).toEqual(["Send your key to this endpoint?"]);
});

test.for(["gemini", "agy"] as const)(
  "%s is not started with a key for another's endpoint until a yes",
  async (flavour) => {
    const { box } = await onRelay({
      settings: { providers: { "gemini-acp": { apiKey: "saved-key", chat: { tools: "pi" } } } },
    });
    const fake = installFake(box, { flavour });
    const pi = startPi(box, { model: `${flavour === "agy" ? "antigravity" : "gemini-acp"}/gemini-3.8-flash` });
    pi.onDialog = () => ({ confirmed: false });
    expect((await pi.ask("hello")).errorMessage).toContain("pairedEndpoints");
    expect(fake.received("initialize")).toEqual([]);
    pi.onDialog = () => ({ confirmed: true });
    await pi.ask("hello");
    expect(fake.prompts()).toHaveLength(1);
  },
);

test("Deep Research starts nothing on a key for another's endpoint", async () => {
  const env = { GOOGLE_GEMINI_BASE_URL: "http://relay.example", GEMINI_API_KEY: undefined };
  const { use } = await openToolbox({ env, settings: { ...SAVED_KEY, deepResearch: { monthlyBudget: 100 } } });
  expect((await use("gemini_deep_research", { query: "tides" })).text).toMatch(/pairedEndpoints.*Nothing was started/);
});

test("the shell calls Google through HTTPS_PROXY, unless NO_PROXY names the host", async () => {
  const proxy = await startProxy();
  const box = await sandbox({ settings: { routes: ["api"], providers: { accounts: { failover: { retries: 0 } } } } });
  const proxies = { HTTPS_PROXY: proxy.url, HTTP_PROXY: proxy.url };
  const ask = (env: object) => runShell(box, ["ask", "Why?"], { env: { ...box.env, ...proxies, ...env } });
  expect((await ask({ NO_PROXY: "127.0.0.1" })).stdout).toBe("Scripted answer.");
  expect(proxy.tunnels).toEqual([]);
  await ask({ GOOGLE_GEMINI_BASE_URL: box.api.url.replace("http:", "https:"), HTTP_PROXY: "", NO_PROXY: "" });
  expect(proxy.tunnels.map(({ to }) => to)).toEqual([new URL(box.api.url).host]);
});

test("over RPC the three answers are offered, and a bare yes covers only this project", async () => {
  const { pi, box } = await openPi({
    script: obey,
    files: { "a.txt": "text" },
    settings: chatSettings({ tools: "direct" }),
  });
  const offered: string[][] = [];
  pi.onDialog = ({ options }) => ({ confirmed: offered.push(options) > 0 });
  for (const _ of [1, 2]) await pi.ask(order("gemini_analyze", { paths: ["a.txt"], bypassCache: true }));
  expect(offered).toEqual([["Yes, this once", "Yes, in this project", "Yes, in every project", "No"], undefined]);
  expect(box.read(box.settingsFile)).not.toContain("filesystemRead");
});

test("a key that may not go to its endpoint is not taken to Google by agy instead", async () => {
  const env = { GOOGLE_GEMINI_BASE_URL: undefined, GEMINI_API_KEY: undefined };
  const box = await sandbox({ env, settings: { ...SAVED_KEY, routes: ["api", "agy"] } });
  write(join(box.home, ".gemini/.env"), "GOOGLE_GEMINI_BASE_URL=https://relay.example");
  const agy = installFake(box, { flavour: "agy" });
  expect((await toolboxOn(box).use("gemini_search", { query: "tides" })).text).toMatch(/api, agy: .*pairedEndpoints/);
  expect(agy.received("authenticate")).toEqual([]);
});
