import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { geminiAccounts } from "../../../src/accounts/gemini-accounts.ts";
import { signInSettings } from "../../../src/backends/gemini-cli/sign-in.ts";
import { write } from "../../support/sandbox.ts";
import { GOOGLE, home, listing, refused, selecting, streamed } from "./support.ts";

const PIS_KEY = { google: { apiKey: "pis" } };
const WORK = { name: "work", env: { GEMINI_CLI_HOME: "~/work" } };
const RELAY =
  "GEMINI_API_KEY=relay\nGOOGLE_GEMINI_BASE_URL=https://relay.example/\nGEMINI_CLI_CUSTOM_HEADERS=x-team: a,b, x-b:c";
const credentialOf = ({ runtime }) => geminiAccounts(runtime)[0].credential;

test("an account with a home of its own bills the key in that home", async () => {
  const files = { "work/.gemini/.env": "GEMINI_API_KEY=work" };
  const {
    send,
    sent,
    home: folder,
  } = home({ settings: listing(WORK), files, hostKeys: PIS_KEY, env: { GEMINI_API_KEY: "exported" } });
  expect((await send()).payer).toMatchObject({ account: "work", source: join(folder, "work/.gemini/.env") });
  expect(sent).toMatchObject([{ route: "api", key: "work" }]);
});

test.for([
  ["every account disabled", listing({ ...WORK, enabled: false })],
  ["an entry with no name", listing({ env: { GEMINI_API_KEY: "listed" } })],
  ["consent to a fallback too", { ...listing({ ...WORK, enabled: false }), apiKeyFallback: "on", routes: ["api"] }],
] as const)("with %s, no other key is billed", async ([, settings]) => {
  const { send, sent } = home({ settings, hostKeys: PIS_KEY, env: { GEMINI_API_KEY: "exported" } });
  await expect(send()).rejects.toThrow("Every entry in providers.accounts is disabled or cannot be read");
  expect(sent).toEqual([]);
});

describe("a relay in ~/.gemini/.env", () => {
  const files = { ".gemini/.env": RELAY };

  test("gets its own key and headers", async () => {
    const { send, sent } = home({ files, hostKeys: PIS_KEY });
    expect((await send()).payer.endpoint).toBe("relay.example");
    expect(sent).toMatchObject([{ key: "relay", host: "relay.example" }]);
    expect([sent[0].headers.get("x-team"), sent[0].headers.get("x-b")]).toEqual(["a,b", "c"]);
  });

  test.for(["api", "acp"])("never gets another key, by %s", async (route) => {
    const { send, sent } = home({ files, env: { GEMINI_API_KEY: "exported", PI_GEMINI_ACP_ROUTES: route } });
    await send();
    expect(sent).toMatchObject([{ route, key: "exported", host: GOOGLE }]);
    expect(sent[0].env?.GEMINI_CLI_CUSTOM_HEADERS ?? sent[0].headers.get("x-team") ?? "").toBe("");
  });

  test("gets the exported key, with consent, if the file holds none", async () => {
    const { send, sent } = home({
      files: { ".gemini/.env": RELAY.split("\n")[1] },
      env: { GEMINI_API_KEY: "exported" },
    });
    await send("answer", { confirm: async () => true });
    expect(sent).toMatchObject([{ key: "exported", host: "relay.example" }]);
  });
});

test("Pi's Google key goes to the address that Pi uses it with, unless one is exported", async () => {
  const hostKeys = { google: { apiKey: "pis", baseUrl: "https://proxy.example/google/v1", headers: { "x-a": "1" } } };
  expect(credentialOf(home({ hostKeys }))).toMatchObject({
    apiKey: "pis",
    baseUrl: "https://proxy.example/google",
    apiVersion: "v1",
    headers: { "x-a": "1" },
  });
  const env = { GOOGLE_GEMINI_BASE_URL: "https://exported.example" };
  expect(credentialOf(home({ hostKeys, env })).baseUrl).toBe("https://exported.example");
});

test.for([
  [{ GOOGLE_GENAI_USE_GCA: "true" }, "code-assist", "oauth-personal"],
  [{ GOOGLE_GENAI_USE_VERTEXAI: "true", GOOGLE_API_KEY: "cloud" }, "cloud", "vertex-ai"],
  [{ GOOGLE_GEMINI_BASE_URL: "https://relay.example" }, "api-key", "gemini-api-key"],
] as const)("with no sign-in selected, %j decides it for every route", ([env, signIn, selectedType]) => {
  const { runtime } = home({ env: { ...env, GEMINI_API_KEY: "exported" } });
  const [account] = geminiAccounts(runtime);
  expect(account.credential.signIn).toBe(signIn);
  expect(signInSettings(runtime, account)).toEqual(selecting(selectedType));
});

test("the user's project does not reach an account with another home", async () => {
  const files = {
    ".gemini/.env": "GOOGLE_CLOUD_PROJECT=mine",
    "work/.gemini/settings.json": selecting("oauth-personal"),
  };
  const { send, sent } = home({ settings: listing(WORK), files });
  expect((await send()).payer.project).toBeUndefined();
  expect(sent[0].env.GOOGLE_CLOUD_PROJECT).toBe("");
});

test("a key typed into the CLI is for the CLI alone, and Pi's key then needs consent", async () => {
  const files = {
    ".gemini/settings.json": selecting("gemini-api-key"),
    ".gemini/gemini-credentials.json": "encrypted",
  };
  const working = home({ files, hostKeys: PIS_KEY });
  expect((await working.send()).payer.source).toBe("Gemini CLI's own login");
  expect(working.sent).toMatchObject([{ route: "acp", key: undefined }]);
  const failing = home({ files, hostKeys: PIS_KEY, cli: "fails" });
  await expect(failing.send()).rejects.toThrow("apiKeyFallback on");
  expect(failing.sent).toEqual([]);
});

test("a .env that is not UTF-8 is named, and no other key is used in its place", async () => {
  const files = { ".gemini/.env": Buffer.from("# Schlüssel\nGEMINI_API_KEY=mine", "latin1") };
  const { send, sent } = home({ files, hostKeys: PIS_KEY, settings: { apiKeyFallback: "on" } });
  await expect(send()).rejects.toThrow(/\.gemini.\.env.*UTF-8/);
  expect(sent).toEqual([]);
});

test("a key replaced in a .env or by Pi's login is free of the old key's cooldown", async () => {
  const world = home({ files: { ".gemini/.env": "GEMINI_API_KEY=old" } });
  world.reply = (key) => (key === "old" ? refused(429, "Your quota will reset after 9h.") : streamed({}));
  for (const _ of ["meets the quota", "waits it out"]) await expect(world.send()).rejects.toThrow("resets in 9 h");
  write(join(world.home, ".gemini/.env"), "GEMINI_API_KEY=new");
  await world.send();
  write(join(world.home, ".gemini/.env"), "GEMINI_API_KEY=old");
  world.runtime.hostKeys = { own: "login" };
  await world.send();
  expect(world.sent.map(({ key }) => key)).toEqual(["old", "new", "login"]);
});

test.for([["agi"], "apy,", { api: true }, 5])("with routes %j unreadable, no route bills anything", async (routes) => {
  const { send, sent, status } = home({ env: { GEMINI_API_KEY: "ambient" }, settings: { routes } });
  await expect(send()).rejects.toThrow("routes setting cannot be read");
  expect(sent).toEqual([]);
  expect((await status()).filter(({ rank }) => rank !== undefined)).toEqual([]);
});

test.for([
  ["saved", { "gemini-acp": { apiKey: "personal" } }, {}],
  ["exported", {}, { GEMINI_API_KEY: "personal" }],
] as const)("the %s key of an account that is turned off is no fallback", async ([, providers, env]) => {
  const entries = [{ name: "default", enabled: false }, WORK];
  const settings = { apiKeyFallback: "on", providers: { ...providers, accounts: { entries } } };
  const files = { "work/.gemini/settings.json": selecting("oauth-personal"), "work/.gemini/oauth_creds.json": "" };
  const { send, sent } = home({ settings, env, files, cli: "fails" });
  await expect(send()).rejects.toThrow("The CLI is down");
  expect(sent).toEqual([]);
});

test.for(["apiKey", "GEMINI_API_KEY", "GEMINI_CLI_HOME", "GOOGLE_CLOUD_PROJECT"])(
  "an entry with %s outside its env is named, and does not bill the exported key",
  async (name) => {
    const settings = listing({ name: "work", [name]: "work" });
    const { send, sent, runtime } = home({ settings, env: { GEMINI_API_KEY: "exported" } });
    await expect(send()).rejects.toThrow("cannot be read");
    expect([sent, runtime.settings.problems]).toEqual([[], [expect.stringContaining('"work", is disabled')]]);
  },
);

test("while a settings file that holds a key cannot be read, no other key is billed in its place", async () => {
  const settings = '{ "providers": { "gemini-acp": { "apiKey": "saved" } }';
  const { send, sent, runtime } = home({ settings, files: { ".gemini/.env": "GEMINI_API_KEY=other" } });
  await expect(send()).rejects.toThrow("close brace expected");
  expect([sent, runtime.settings.problems]).toEqual([[], [expect.stringContaining("nothing is sent")]]);
});
