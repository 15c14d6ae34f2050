import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { accountOf, createCliHome, implicitEntry, removeCliHome } from "../../../src/accounts/new-account.ts";
import { edited } from "../../../src/settings/edit.ts";
import { parseJsonc } from "../../../src/settings/jsonc.ts";
import { resolveSettings } from "../../../src/settings/resolve.ts";
import { deniedPathsIn } from "../../../src/workspace/policy/denied-paths.ts";
import { home, selecting } from "./support.ts";

const FILE = `{ "providers": { "accounts": { "entries": [
  // Mine.
  { "name": "a", "note": "kept" },
  // The team's.
  { "name": "b", "env": { "GEMINI_API_KEY": "$TEAM" } }, // Last.
] } } }`;
const added = { name: "c", enabled: true, env: { X: "1" } };

test.each([
  ["adding", (all) => [...all, added]],
  ["reordering", (all) => all.toReversed()],
  ["turning off", (all) => all.map((entry) => ({ ...entry, enabled: false }))],
])("%s accounts keeps the comments and unknown keys in the list", (_, change) => {
  const accountsIn = (text) => resolveSettings(parseJsonc(text, "file"), {}).settings.accounts;
  for (const file of [FILE, FILE.replace(", // Last.", " // Last.").replaceAll("\n", "\r\n")]) {
    const saved = edited(file, ({ accounts }) => ({ accounts: change(accounts) }), "file");
    expect(accountsIn(saved)).toEqual(change(accountsIn(file)));
    for (const kept of [/Mine\.\s+\{\s+"name": "a"/, /team's\.\s+\{\s+"name": "b"/, "Last.", '"kept"']) {
      expect(saved).toMatch(kept);
    }
  }
});

test("a new account keeps its own sign-in whatever the user's CLI selects, and its login is a denied path", async () => {
  const files = {
    ".gemini/settings.json": selecting("oauth-personal"),
    "mine/keep": "",
    ".pi/gemini-acp/accounts/work/keep": "",
  };
  const world = home({ files, env: { GOOGLE_API_KEY: "stray" } });
  const { runtime } = world;
  const variables = { GOOGLE_CLOUD_PROJECT: "p", GOOGLE_CLOUD_LOCATION: "global", GOOGLE_API_KEY: "" };
  const entry = {
    name: "cloud",
    enabled: true,
    env: { ...variables, GEMINI_CLI_HOME: createCliHome(runtime, "cloud") },
  };
  const { credential, env } = accountOf(runtime, entry);
  expect(credential).toMatchObject({ signIn: "cloud", project: "p", apiKey: undefined, isConfirmed: true });

  await runtime.settings.save({ accounts: [entry] });
  expect(deniedPathsIn(runtime, world.home)).toContain(join(env.GEMINI_CLI_HOME, ".gemini/oauth_creds.json"));
  removeCliHome(runtime, entry);
  expect(existsSync(env.GEMINI_CLI_HOME)).toBe(true);

  await runtime.settings.save({ accounts: [] });
  const usersOwn = [
    "~/mine",
    "~/.pi/gemini-acp/accounts/..",
    "~/.pi/gemini-acp/accounts/",
    "~/.pi/gemini-acp/accounts/work",
  ];
  for (const GEMINI_CLI_HOME of [env.GEMINI_CLI_HOME, ...usersOwn])
    removeCliHome(runtime, { ...entry, env: { GEMINI_CLI_HOME } });
  const left = [env.GEMINI_CLI_HOME, join(world.home, "mine/keep"), join(runtime.root, "accounts/work/keep")].map(
    existsSync,
  );
  expect(left).toEqual([false, true, true]);
});

test("the sign-in in use is listed beside a second account, unless listing would lose it", () => {
  expect(implicitEntry(home({ env: { GEMINI_API_KEY: "exported" } }).runtime)).toMatchObject([{ name: "default" }]);
  expect(implicitEntry(home({ hostKeys: { google: { apiKey: "pis" } } }).runtime)).toEqual([]);
});
