import { lstatSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { uniformPolicy } from "../../src/core/policy.ts";
import { parseJsonc } from "../../src/settings/jsonc.ts";
import { withValue } from "../../src/settings/jsonc-edit.ts";
import { resolveSettings } from "../../src/settings/resolve.ts";
import { saveGrant } from "../../src/workspace/policy/grants.ts";
import { runtimeOn, SLOW, sandbox } from "../support/fixtures.ts";
import { PACKAGE, write } from "../support/sandbox.ts";
import { toolboxOn } from "../support/toolbox.ts";

async function withFile(content: string | Uint8Array | object) {
  const box = await sandbox();
  write(box.settingsFile, content);
  const runtime = runtimeOn(box);
  return { box, runtime, settings: runtime.settings, text: () => readFileSync(box.settingsFile, "utf8") };
}
const gemini = (values: object) => ({ providers: { "gemini-acp": values } });

test("a file as people save it works, and a save keeps its comments, spelling and unknown keys", async () => {
  const source =
    '\ufeff{\r\n  // mine\r\n  "Providers": { "Gemini-ACP": { "chat": { "tools": "Native", }, "theirs": 1, /* too */ } },\r\n  "recallEnabled": "OFF",\r\n}\r\n';
  const { settings, text, box } = await withFile(source);
  expect(settings.problems).toEqual([]);
  expect(settings.current).toMatchObject({ toolMode: "native", recallEnabled: false });

  await settings.save({ toolMode: "pi", continuationRetries: 5 });
  expect(settings.current).toMatchObject({ toolMode: "pi", continuationRetries: 5, recallEnabled: false });
  expect(text()).toMatch(/\/\/ mine\r\n.*"theirs": 1.*\/\* too \*\//s);
  expect(text()).not.toMatch(/"providers"|[^\r]\n/);
  expect(statSync(box.settingsFile).mode & 0o777).toBe(0o600);
});

test("a file that PowerShell saved as UTF-16 works, and a save keeps its text", async () => {
  const { settings, text } = await withFile(
    Buffer.from('\ufeff{\r\n  // für mich\r\n  "recallEnabled": false\r\n}', "utf16le"),
  );
  expect(settings.problems).toEqual([]);
  await settings.save({ toolMode: "pi" });
  expect(settings.current).toMatchObject({ toolMode: "pi", recallEnabled: false });
  expect(text()).toContain("// für mich\r\n");
});

test.each([
  ['{\n  "routes": ["api"]\n  "isolation": "none"\n}', /settings\.json, line 3, column 3: comma expected/],
  ['{ “isolation”: "none" }', /line 1, column 3: invalid symbol/],
  [Buffer.from("{}", "utf16le"), /is not UTF-8 text/],
  ['{ "routes": ["api"],\n"routes": [] }', /line 2: "routes" appears again/],
  ["[]", /must hold one object/],
])("a broken file is reported, fails closed and is never overwritten: %#", async (source, words) => {
  const { settings, box } = await withFile(source);
  expect(settings.problems).toEqual([expect.stringMatching(words)]);
  expect(settings.current).toMatchObject({
    chatPolicy: uniformPolicy(false),
    toolsPolicy: { filesystemRead: false },
  });
  expect(settings.fault).toMatch(words);
  await expect(settings.save({ toolMode: "pi" })).rejects.toThrow(words);
  expect(readFileSync(box.settingsFile)).toEqual(Buffer.from(source));
});

test("while the file is broken, no tool sends or reads anything, and each names the line", async () => {
  const { box } = await withFile('{\n  "spendLimits": { "daily": 1 }\n  "routes": ["api"]\n}');
  write(join(box.project, "notes.txt"), "private");
  const { use, api } = toolboxOn(box);
  const calls = {
    gemini_search: { query: "tides" },
    gemini_ask: { task: "prompt", prompt: "hello" },
    gemini_analyze: { kind: "file", paths: ["notes.txt"], instructions: "Read it" },
    gemini_deep_research: { query: "tides" },
  };
  for (const [name, args] of Object.entries(calls)) {
    expect((await use(name, args, { confirm: async () => true })).text, name).toMatch(
      /line 3, column 3: comma expected/,
    );
  }
  expect(api.requests).toEqual([]);
});

test("a wrong value names its key and what is allowed, and the rest still holds", () => {
  const file = {
    ...gemini({ command: "mine", chat: { tools: "nativ", permissionPolicy: { terminal: "never" } } }),
    continuation: 3,
  };
  const { settings, problems } = resolveSettings(file, { PI_GEMINI_ACP_IDLE_TTL_MS: "soon" });
  expect(problems).toEqual([
    "providers.gemini-acp.chat.tools must be one of auto, direct, pi, native.",
    'providers.gemini-acp.chat.permissionPolicy: terminal must be true, false or "ask".',
    "continuation must be an object.",
    expect.stringMatching(/^PI_GEMINI_ACP_IDLE_TTL_MS must be a whole number/),
  ]);
  expect(settings).toMatchObject({
    command: "mine",
    toolMode: "auto",
    chatPolicy: uniformPolicy("ask"),
    idleTtlMs: 900_000,
  });
});

test("variables win over the file", () => {
  const env = { PI_GEMINI_ACP_COMMAND: "theirs", PI_GEMINI_ACP_ROUTES: "API, cli", PI_GEMINI_ACP_SEARCH: "0" };
  const { settings } = resolveSettings({ ...gemini({ command: "mine" }), routes: ["acp"], searchEnabled: true }, env);
  expect(settings).toMatchObject({ command: "theirs", routes: ["api", "cli"], searchEnabled: false });
});

test("an older single policy applies to chat, and saving either policy leaves the other as it was", async () => {
  const older = { mode: "file-read-write", terminal: true, reason: "kept" };
  const { settings, runtime, text } = await withFile(gemini({ permissionPolicy: older }));
  const readWrite = { ...uniformPolicy(false), filesystemRead: true, filesystemWrite: true };
  expect(settings.current).toMatchObject({ chatPolicy: readWrite, toolsPolicy: { filesystemRead: true } });

  await saveGrant(runtime, "toolsPolicy", "filesystemRead", false);
  expect(settings.current).toMatchObject({
    chatPolicy: readWrite,
    toolsPolicy: { filesystemRead: false },
  });
  expect(text()).toContain('"reason": "kept"');
  expect(text()).not.toContain("mode");

  const fresh = await withFile("");
  await saveGrant(fresh.runtime, "toolsPolicy", "filesystemRead", true);
  expect(fresh.settings.current.chatPolicy).toEqual(uniformPolicy(true));
});

test("a settings file that is a link stays one", async () => {
  const box = await sandbox();
  const real = write(join(box.root, "dotfiles/settings.json"), "// only a comment\n");
  write(join(box.settingsFile, "../other"), "");
  symlinkSync(real, box.settingsFile);
  const { settings } = runtimeOn(box);
  await settings.save({ isolation: "worktree" });
  expect(lstatSync(box.settingsFile).isSymbolicLink()).toBe(true);
  expect(settings.current.isolation).toBe("worktree");
  expect(readFileSync(real, "utf8")).toContain("// only a comment");
});

test("twenty processes saving at once lose nothing", SLOW, async () => {
  const { box, settings } = await withFile({ providers: { "gemini-acp": { chat: { deniedPaths: [] } } } });
  const program = `const { SettingsFile } = await import(${JSON.stringify(join(PACKAGE, "src/settings/file.ts"))});
    await new SettingsFile(process.argv[1], {}).save(({ deniedPaths }) => ({ deniedPaths: [...deniedPaths, process.argv[2]] }));`;
  const names = Array.from({ length: 20 }, (_, index) => `path-${index}`);
  await Promise.all(
    names.map((name) => execa(process.execPath, ["--input-type=module", "-e", program, box.settingsFile, name])),
  );
  expect(settings.current.deniedPaths.toSorted()).toEqual(names.toSorted());
});

test.each([
  [gemini({ chat: { permissionPolicy: { shell: false } } }), /permissionPolicy: "shell" is not one of/],
  [gemini({ chat: { permissions: { terminal: false } } }), /chat.permissions is not a setting/],
  [gemini({ chat: { isolation: "worktree" } }), /chat.isolation is not a setting/],
  [gemini({ chat: { deniedPaths: ["!a.pem"] } }), /cannot hold "!a.pem"/],
  [{ chat: { tools: "native" } }, /^chat is not a setting/],
  [{ "continuation.enabled": false }, /^continuation.enabled is not a setting/],
])("a restriction that would have no effect is reported: %j", (file, words) => {
  expect(resolveSettings(file, {}).problems).toEqual([expect.stringMatching(words)]);
});

test("an edit changes one key and keeps every comment, however the file is laid out", async () => {
  const gap = fc.constantFrom("", " ", "\n  ", "\r\n\t", " /* note */ ", " // note\n", "\n  // note, too\n  ");
  const layout = fc.array(gap, { minLength: 8, maxLength: 8 });
  const edit = fc.tuple(fc.constantFrom(..."abcd"), fc.constantFrom(undefined, 2, ["x"]));
  const property = fc.property(
    fc.subarray([..."abc"]),
    layout,
    fc.boolean(),
    edit,
    (keys, gaps, trails, [key, value]) => {
      const entries = keys.map((name, index) => `${gaps[2 * index]}"${name}": 1${gaps[2 * index + 1]}`);
      const source = `{${entries.join(",")}${trails && keys.length > 0 ? "," : ""}${gaps[7]}}`;
      const edited = withValue(source, [key], value);
      expect(parseJsonc(edited, "edited")).toEqual({ ...parseJsonc(source, "source"), [key]: value });
      expect(edited.match(/note/g)).toEqual(source.match(/note/g));
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 2000 });
  expect(withValue('{\n  "a": 1,\n  "b": 2\n}\n', ["b"], undefined)).toBe('{\n  "a": 1\n}\n');
});

test("a save goes through a section that is null", async () => {
  const { settings } = await withFile(gemini({ chat: null }));
  await settings.save({ toolMode: "native", appendTools: undefined });
  expect(settings.current.toolMode).toBe("native");
});

test("a key that is there twice is reported, and the file is not saved to", async () => {
  const accounts = { entries: [{ name: "a", env: { no_proxy: "*", NO_PROXY: "*" } }, { name: "b" }] };
  const { settings } = await withFile(
    `{ "//": "one", "//": "two", "providers": ${JSON.stringify({ accounts })},\n"Providers": {} }`,
  );
  expect(settings.problems).toEqual([expect.stringContaining('settings.json, line 2: "Providers" appears again')]);
  const twice = '{ "providers": { "accounts": { "entries": [{ "name": "a", "enabled": false, "enabled": true }] } } }';
  expect((await withFile(twice)).settings.problems).toEqual([expect.stringContaining('"enabled" appears again')]);
  await expect(settings.save({ toolMode: "pi" })).rejects.toThrow(/Nothing was saved.*appears again/);
});
