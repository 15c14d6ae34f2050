import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { TOOL_NAMES } from "../../src/features/tools.ts";
import { INSTRUCTIONS } from "../../src/hosts/mcp/guidance.ts";
import { packagePath } from "../../src/runtime/package-files.ts";

const read = (path: string): string => readFileSync(packagePath(path), "utf8");

test.for([
  "extension-manifest.json",
  "server.json",
  "plugin/.claude-plugin/plugin.json",
  "plugin/.codex-plugin/plugin.json",
  "plugin/gemini-extension.json",
])("%s has the package's version", (path) => {
  expect(new Set(read(path).match(/"version": ".*"/g))).toEqual(new Set([`"version": "${manifest.version}"`]));
});

test("the registry's entry names this package, which names it back", () => {
  const { name, packages, description } = JSON.parse(read("server.json"));
  expect([name, packages[0].identifier]).toEqual([manifest.mcpName, manifest.name]);
  expect(description.length).toBeLessThanOrEqual(100);
});

test("Gemini CLI's extension passes on each variable that Codex's plugin does and the CLI would withhold", () => {
  const { env_vars: needed } = JSON.parse(read("plugin/codex.mcp.json")).mcpServers.gemini;
  // Gemini CLI 0.72 goes by these words in a name, and withholds a proxy whose address holds a password.
  const withheld = needed.filter((name) => /KEY|TOKEN|AUTH|CREDENTIAL|CERT|PROJECT$|^HTTPS?_PROXY/i.test(name));
  expect(JSON.parse(read("plugin/gemini-extension.json")).mcpServers["pi-gemini"].env).toEqual(
    Object.fromEntries(withheld.map((name) => [name, `$${name}`])),
  );
});

test("the instructions and the skills name only real tools", () => {
  const skills = ["review", "research", "read"].map((name) => read(`plugin/skills/${name}/SKILL.md`));
  for (const text of [INSTRUCTIONS, ...skills])
    expect(TOOL_NAMES).toEqual(expect.arrayContaining(text.match(/gemini_\w+/g)));
});
