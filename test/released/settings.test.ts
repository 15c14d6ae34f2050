// Every released key and variable: the setting that it feeds, its default, and what its values are read as.
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { uniformPolicy } from "../../src/core/policy.ts";
import { parseSettings } from "../../src/settings/parse.ts";
import { resolveSettings } from "../../src/settings/resolve.ts";
import { openPi } from "../support/fixtures.ts";
import { write } from "../support/sandbox.ts";
import firstSamples from "./0.1.0/settings.json" with { type: "json" };
import released from "./0.2.0/settings.json" with { type: "json" };
import { inputsFor } from "./observe-settings.ts";
import { isStillPromised } from "./upgrades.ts";
import singlePolicy from "./version-1/single-policy.json" with { type: "json" };

/** A setting's name in the source is private. After you rename one, map its name in 0.2.0 to the new one here. */
const RENAMED: Record<string, string> = {};

const open = (file: unknown, env = {}) => resolveSettings(parseSettings(JSON.stringify(file), "file").file, env);

test("0.2.0 has every key and variable of 0.1.0", () => {
  expect(Object.keys(released)).toEqual(expect.arrayContaining(Object.keys(firstSamples)));
});

describe.each(Object.entries<any>(released).filter(([source]) => isStillPromised(source)))("%s", (source, promise) => {
  const setting = RENAMED[promise.setting] ?? promise.setting;

  test("has its released default", () => {
    expect(resolveSettings({}, {}).settings[setting]).toEqual(promise.default);
  });

  test("is read as it was released, into the same setting", () => {
    const samples = promise.samples ?? firstSamples[source];
    expect(samples.length).toBeGreaterThan(1);
    for (const { given, read } of samples) {
      const { settings, problems } = open(...inputsFor(source, given));
      expect([settings[setting], problems]).toEqual([read, []]);
    }
  });
});

test("an older single policy is written out for chat once, and then the two are separate", async () => {
  const { pi, api, box } = await openPi({ settings: singlePolicy });
  await pi.ask("hello");
  const saved = JSON.parse(readFileSync(box.settingsFile, "utf8"));
  const gemini = saved.providers["gemini-acp"];
  expect(gemini.chat.permissionPolicy).toEqual({ ...uniformPolicy(false), filesystemRead: true });
  expect(gemini.permissionPolicy).toEqual(singlePolicy.providers["gemini-acp"].permissionPolicy);

  gemini.permissionPolicy = { filesystemRead: false };
  write(box.settingsFile, saved);
  await pi.ask("hello");
  const offered = api.chats.map(({ tools }) => tools.filter((name) => !name.startsWith("gemini_")));
  expect(offered).toEqual([["read"], ["read"]]);
});

test.each([true, false, "ask"])("the tools' filesystemRead alone, set to %s, leaves chat as it is", (grant) => {
  const file = { providers: { "gemini-acp": { permissionPolicy: { filesystemRead: grant } } } };
  const { settings } = open(file);
  expect([settings.chatPolicy, settings.toolsPolicy]).toEqual([uniformPolicy(true), { filesystemRead: grant }]);
});

const TOOLS_POLICY = "providers.gemini-acp.permissionPolicy";

test.each(firstSamples[TOOLS_POLICY])(
  "the single policy $given still governs chat and the tools",
  ({ given, read }) => {
    const { settings, problems } = open(...inputsFor(TOOLS_POLICY, given));
    expect([settings.chatPolicy, settings.toolsPolicy, problems]).toEqual([
      read,
      { filesystemRead: read.filesystemRead },
      [],
    ]);
  },
);
