import * as fc from "fast-check";
import { expect, test } from "vitest";
import { CAPABILITIES } from "../../src/core/policy.ts";
import { edited } from "../../src/settings/edit.ts";
import { SettingsFile } from "../../src/settings/file.ts";
import { parseSettings } from "../../src/settings/parse.ts";
import { resolveSettings } from "../../src/settings/resolve.ts";
import { sandbox } from "../support/fixtures.ts";
import { write } from "../support/sandbox.ts";

const gemini = (values: object) => ({ providers: { "gemini-acp": values } });
const accounts = (values: unknown) => ({ providers: { accounts: values } });
const read = (file: unknown, env = {}) =>
  resolveSettings(parseSettings(JSON.stringify(file), "file").file, env).settings;

test.each([
  ["deniedPaths", (deniedPaths) => gemini({ chat: { deniedPaths } }), ["~/clients", "*.key", "a/**"]],
  ["routes", (routes) => ({ routes }), ["api", "agy", "cli"]],
  ["fetchAllowRanges", (allowRanges) => ({ fetch: { allowRanges } }), ["10.0.0.0/8", "::1"]],
  ["failoverCodes", (codes) => accounts({ failover: { codes } }), [500, 503]],
])("bad items in %s are each named, and the good ones hold", async (name, fileWith, items: unknown[]) => {
  const bad = fc.subarray([null, "", "!x", {}, true], { minLength: 1 });
  const property = fc.property(fc.subarray(items, { minLength: 1 }), bad, fc.nat(3), (good, wrong, at) => {
    const { settings, problems } = resolveSettings(fileWith(good.toSpliced(at, 0, ...wrong)), {});
    expect(settings[name]).toEqual(good);
    expect(problems).toEqual(wrong.map((item) => expect.stringContaining(`cannot hold ${JSON.stringify(item)}`)));
  });
  await fc.assert(property, { seed: 3 });
});

test.each([
  [{ spendLimits: { daily: "$5", monthly: 20.5 } }, {}, { dailyLimit: 5, monthlyLimit: 20.5 }],
  [{ spendLimits: { daily: "5,50", monthly: "" } }, {}, { dailyLimit: 0, monthlyLimit: 0 }],
  [{ spendLimits: { dayly: 5 } }, {}, { dailyLimit: 0 }],
  [{ spendLimits: 5 }, {}, { dailyLimit: 0, monthlyLimit: 0 }],
  [gemini({ enabled: "flase" }), {}, { enabled: false }],
  [{ searchEnabled: true }, { PI_GEMINI_ACP_SEARCH: "of" }, { searchEnabled: false }],
  [{ routes: ["api"] }, { PI_GEMINI_ACP_ROUTES: "agy,apc" }, { routes: ["agy"] }],
  [accounts({ entries: {} }), {}, { accounts: [{ enabled: false }] }],
  [accounts([{ name: "a" }]), {}, { accounts: [{ enabled: false }] }],
  [
    accounts({ entries: [{ name: "a" }, {}] }),
    {},
    { accounts: [{ enabled: true }, { name: "entry 2", enabled: false }] },
  ],
  [accounts({ entries: [{ name: "a" }, { name: "a" }] }), {}, { accounts: [{ enabled: false }, { enabled: false }] }],
])("%j with %j", (file, env, expected) => expect(read(file, env)).toMatchObject(expected));

test("a file in windows-1252 is named, and is not guessed at", async () => {
  const file = { providers: { "gemini-acp": { chat: { deniedPaths: ["Verträge"] } }, accounts: {} }, spendLimits: {} };
  const path = write((await sandbox()).settingsFile, Buffer.from(JSON.stringify(file), "latin1"));
  expect(new SettingsFile(path, {}).fault).toMatch(/is not UTF-8.*nothing is sent/);
});

test("saving one capability changes no other, and rewrites no policy that it was not asked to", async () => {
  const grant = fc.constantFrom(true, false, "ask", "nevr");
  const fields = {
    ...Object.fromEntries([...CAPABILITIES, "termnal"].map((name) => [name, grant])),
    mode: fc.constantFrom("file-read", "raed"),
  };
  const policy = fc.option(fc.oneof(fc.record(fields, { requiredKeys: [] }), fc.constant("off")), { nil: undefined });
  const property = fc.property(policy, policy, (chat, tools) => {
    const file = gemini({ permissionPolicy: tools, chat: { permissionPolicy: chat, deniedPaths: ["a", 1] } });
    let saved: any;
    try {
      saved = JSON.parse(edited(JSON.stringify(file), { toolsPolicy: { filesystemRead: true } }, "file"));
    } catch (error) {
      expect(resolveSettings(gemini({ permissionPolicy: tools }), {}).problems).not.toEqual([]);
      return void expect(error.message).toContain("Correct it in file");
    }
    const before = read(file);
    const toolsPolicy = { filesystemRead: true };
    expect(read(saved)).toEqual({ ...before, toolsPolicy });
    expect(saved.providers["gemini-acp"].chat).toMatchObject({
      deniedPaths: ["a", 1],
      ...(chat && !Object.hasOwn(Object(chat), "mode") && { permissionPolicy: chat }),
    });
  });
  await fc.assert(property, { seed: 6, numRuns: 500 });
});

test.each([
  [gemini({ apiKeyFallback: "off" }), { apiKeyFallback: "off" }],
  [gemini({ searchEnabled: false }), { searchEnabled: false }],
  [gemini({ toolVisibility: "gemini" }), { toolVisibility: "gemini" }],
  [{ signIn: "google" }, { agySignIn: "google" }],
  [{ urlContext: false }, { fetchUrlContext: false }],
])("the misplaced restriction in %j is named, and fails closed", (file, expected) => {
  const { settings, problems } = resolveSettings(file, {});
  expect(settings).toMatchObject(expected);
  expect(problems).toEqual([expect.stringContaining("is not a setting there")]);
});
