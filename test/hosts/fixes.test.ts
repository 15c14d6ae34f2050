// What a user with no Pi is told to do. The import check keeps slash commands out of the source below the hosts.
import { join } from "node:path";
import { expect, test } from "vitest";
import { ADMIN_COMMANDS } from "../../src/features/admin/commands.ts";
import { write } from "../support/sandbox.ts";
import { openToolbox } from "../support/toolbox.ts";

const SEARCH = ["gemini_search", { query: "tides" }] as const;
const DEEP = ["gemini_deep_research", { query: "tides" }] as const;
const NO_KEY = { env: { GEMINI_API_KEY: "" } };
const withSettings = (settings: object) => ({ settings });

test.each([
  ["setup", SEARCH, NO_KEY],
  ["setup", DEEP, NO_KEY],
  ["a2a install", SEARCH, withSettings({ routes: ["a2a"] })],
  ["config set searchEnabled on", SEARCH, withSettings({ searchEnabled: false })],
  ["config set spendLimits.daily", SEARCH, withSettings({ spendLimits: { daily: 0 } })],
  ["config set spendLimits.daily", DEEP, withSettings({ spendLimits: { daily: 1 } })],
  ["config set deepResearch.monthlyBudget", DEEP, {}],
  [
    "config set providers.gemini-acp.enabled on",
    SEARCH,
    withSettings({ routes: ["acp"], providers: { "gemini-acp": { enabled: false } } }),
  ],
  [
    "config set recallEnabled on",
    ["gemini_results", { action: "recall", query: "x" }],
    withSettings({ recallEnabled: false }),
  ],
  [
    "permissions tools filesystemRead on",
    ["gemini_analyze", { kind: "file", paths: ["a.txt"], instructions: "Read" }],
    {},
  ],
] as const)("the fix is pi-gemini %s: %j", async (command, [tool, args], options) => {
  const { use, box } = await openToolbox(options);
  write(join(box.project, "a.txt"), "text");
  const { text, details } = await use(tool, args);
  expect(text).toContain(`pi-gemini ${command}`);
  expect(ADMIN_COMMANDS.map(({ name }) => name)).toContain(command.split(" ")[0]);
  expect(`${text} ${JSON.stringify(details.error)}`).not.toMatch(/\s\/(gemini|gcs|login)|\bPi\b/);
});
