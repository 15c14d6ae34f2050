// Where a key may go, and what follows it from one account to another.
import { describe, expect, test } from "vitest";
import { clearBans } from "../../../src/accounts/bans.ts";
import { geminiAccounts } from "../../../src/accounts/gemini-accounts.ts";
import { AccountHealth } from "../../../src/accounts/health.ts";
import { agyAccount } from "../../../src/backends/antigravity/sign-in.ts";
import { AccountOrder } from "../../../src/routing/account-order.ts";
import { home, listing, MODEL, refused, selecting, streamed } from "./support.ts";

const RELAY = { GOOGLE_GEMINI_BASE_URL: "https://relay.example" };
const RELAY_AND_KEY = { ...RELAY, GEMINI_API_KEY: "relay" };
const SAVED = { providers: { "gemini-acp": { apiKey: "saved" } } };
const withKey = (name: string, key: string, more = {}) => ({ name, env: { GEMINI_API_KEY: key, ...more } });
const outOfQuota = () => refused(429, "Your quota will reset after 9h.");
const wire = ({ sent }) => sent.map(({ key, host }) => `${key} to ${host}`);
const refusalOf = ({ runtime }, account = geminiAccounts(runtime)[0]) => new AccountHealth(runtime).refusal(account);

describe("a key and an endpoint", () => {
  const failingOver = () => {
    const world = home({ env: RELAY_AND_KEY, settings: listing({ name: "first" }, withKey("second", "google")) });
    world.reply = (key) => (key === "relay" ? outOfQuota() : streamed({}));
    return world;
  };

  test("with nobody to ask, failover skips the account, and the fix that it names works", async () => {
    const world = failingOver();
    const { message } = await world.send().catch((error) => error);
    expect(wire(world)).toEqual(["relay to relay.example"]);
    const [, pair] = /pi-gemini config set pairedEndpoints (relay\.example\/\w+)\./.exec(message);
    await world.runtime.settings.save({ pairedEndpoints: [pair] });
    await world.send();
    expect(wire(world).at(-1)).toBe("google to relay.example");
  });

  test.for([true, false, undefined])(
    "the answer %s is asked for once, however many routes there are",
    async (answer) => {
      const world = failingOver();
      let questions = 0;
      const confirm = async () => {
        questions++;
        return answer;
      };
      await world.send("answer", { confirm }).catch(() => {});
      expect([questions, wire(world).includes("google to relay.example")]).toEqual([1, answer === true]);
      await world.send("answer", { confirm }).catch(() => {});
      expect(questions).toBe(answer === undefined ? 2 : 1);
      expect(world.runtime.settings.current.pairedEndpoints).toHaveLength(answer ? 1 : 0);
    },
  );

  test("a yes covers no other key and no other address", async () => {
    const world = home({ env: RELAY, settings: SAVED });
    await world.send("answer", { confirm: async () => true });
    const { pairedEndpoints } = world.runtime.settings.current;
    const otherKey = home({ env: RELAY, hostKeys: { own: "login" }, settings: { pairedEndpoints } });
    const env = { GOOGLE_GEMINI_BASE_URL: "https://relay.example/other-tenant" };
    const otherAddress = home({ env, settings: { ...SAVED, pairedEndpoints } });
    expect([world, otherKey, otherAddress].map((each) => refusalOf(each)?.code)).toEqual([
      undefined,
      "unpaired",
      "unpaired",
    ]);
  });

  const STORED = { ".gemini/settings.json": selecting("gemini-api-key"), ".gemini/gemini-credentials.json": "x" };
  const VERTEX = {
    GOOGLE_GENAI_USE_VERTEXAI: "true",
    GOOGLE_VERTEX_BASE_URL: "https://relay.example",
    GOOGLE_API_KEY: "relay",
  };
  const PROJECT = { GOOGLE_API_KEY: "", GOOGLE_CLOUD_PROJECT: "mine", GOOGLE_CLOUD_LOCATION: "global" };
  const savedKeyFor = (url: string) => ({ env: { GOOGLE_GEMINI_BASE_URL: url }, settings: SAVED });
  test.for([
    ["the apiKey setting", { env: RELAY, settings: SAVED }],
    ["Pi's login", { env: RELAY, hostKeys: { own: "login" } }],
    ["Pi's Google key", { env: RELAY, hostKeys: { google: { apiKey: "pis" } } }],
    ["a .env file", { env: RELAY, files: { ".gemini/.env": "GEMINI_API_KEY=file" } }],
    ["the CLI's own store", { env: RELAY, files: STORED }],
    ["a Cloud project beside a relay's key", { env: VERTEX, settings: listing({ name: "cloud", env: PROJECT }) }],
    ["a host that only starts like Google's", savedKeyFor("https://x.googleapis.com.example")],
    ["a host that only starts like this machine's", savedKeyFor("http://127.0.0.1.example")],
  ] as const)("nothing goes to an exported endpoint, or round it, from %s", async ([, options]) => {
    const world = home(options);
    await expect(world.send()).rejects.toThrow("pairedEndpoints");
    expect([world.sent, refusalOf(world).code]).toEqual([[], "unpaired"]);
  });

  test("no saved key is sent to Google in place of a key that may not go to its endpoint", async () => {
    const files = { ".gemini/.env": "GOOGLE_GEMINI_BASE_URL=https://relay.example" };
    const world = home({ files, env: { GEMINI_API_KEY: "exported" }, settings: SAVED });
    await expect(world.send()).rejects.toThrow("pairedEndpoints");
    expect(world.sent).toEqual([]);
  });

  test("agy, which inherits the endpoint, is held to the same rule", () => {
    const world = home({ env: RELAY_AND_KEY, settings: SAVED });
    expect(refusalOf(world, agyAccount(world.runtime)).code).toBe("unpaired");
  });

  test.for([
    ["exported together", { env: RELAY_AND_KEY }],
    ["in one entry", { settings: listing(withKey("work", "work", RELAY)) }],
    ["an entry's copy of the exported key", { env: RELAY_AND_KEY, settings: listing(withKey("a", "$GEMINI_API_KEY")) }],
    ["together in Pi", { hostKeys: { google: { apiKey: "pis", baseUrl: "https://relay.example/v1beta" } } }],
    ["on this machine", savedKeyFor("http://localhost:4000")],
    ["on this machine, as a relay prints its own address", savedKeyFor("http://0.0.0.0:4000")],
    ["Google's", savedKeyFor("https://generativelanguage.googleapis.com/")],
  ] as const)("need no question when %s", async ([, options]) => {
    const world = home(options);
    await world.send();
    expect(world.sent).toHaveLength(1);
  });
});

describe("one key in two accounts", () => {
  const second = withKey("two", "same", { GEMINI_CLI_CUSTOM_HEADERS: "x-team: b" });
  const settings = listing(withKey("one", "same"), second, withKey("three", "other"));

  test("is banned in both, even once the first is removed", async () => {
    const world = home({ settings });
    world.reply = () => refused(403, "Disabled for violation of Terms of Service.");
    await expect(world.send()).rejects.toThrow("pi-gemini clear-ban");
    await world.runtime.settings.save(({ accounts }) => ({ accounts: accounts.slice(1) }));
    await expect(world.send()).rejects.toThrow("pi-gemini clear-ban");
    expect(world.sent).toHaveLength(1);
    clearBans(world.runtime);
    expect(refusalOf(world)).toBeUndefined();
  });

  test("is out of quota in both, for the tools and for chat", async () => {
    const world = home({ settings });
    world.reply = (key) => (key === "same" ? outOfQuota() : streamed({}));
    for (const _ of [1, 2]) await world.send();
    expect(world.sent.map(({ key }) => key)).toEqual(["same", "other", "other"]);
    const order = new AccountOrder(world.runtime, { accounts: () => geminiAccounts(world.runtime) }, MODEL);
    expect(order.current.name).toBe("three");
  });

  test("is held by a ban and a cooldown as version 0.2 stored them", () => {
    const { runtime } = home({
      settings: listing(withKey("one", "same"), withKey("two", "same"), withKey("three", "x")),
    });
    const [accounts, health] = [geminiAccounts(runtime), new AccountHealth(runtime)];
    const cooldown = { until: Date.now() + 60_000, failure: { kind: "quota", message: "Used up." } };
    runtime.store.set(`cooldown-${accounts[0].credential.id}:["quota","gemini-acp","one","${MODEL}"]`, cooldown);
    runtime.store.set("ban:gemini-acp/one", true);
    expect(accounts.map((account) => health.isBanned(account))).toEqual([true, true, false]);
    expect(accounts.map((account) => Boolean(health.cooldown(account, { model: MODEL })))).toEqual([true, true, false]);
  });
});

test("one Google user who is signed in twice is banned in both homes", () => {
  const signedIn = (name: string, active: string) => ({
    [`${name}/.gemini/settings.json`]: selecting("oauth-personal"),
    [`${name}/.gemini/google_accounts.json`]: { active },
  });
  const files = {
    ...signedIn("a", "x@corp.example"),
    ...signedIn("b", "x@corp.example"),
    ...signedIn("c", "y@corp.example"),
  };
  const entries = ["a", "b", "c"].map((name) => ({ name, env: { GEMINI_CLI_HOME: `~/${name}` } }));
  const { runtime } = home({ files, settings: listing(...entries) });
  const [accounts, health] = [geminiAccounts(runtime), new AccountHealth(runtime)];
  health.recordBan(accounts[0]);
  expect(accounts.map((account) => health.isBanned(account))).toEqual([true, true, false]);
});
