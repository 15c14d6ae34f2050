// Installs the oldest accepted Gemini CLI, or the one that `GEMINI_CLI_VERSION` names, first on every sandbox's PATH.
import { join } from "node:path";
import { execa } from "execa";
import { OLDEST_CLI } from "../../src/backends/gemini-cli/profile.ts";
import { PACKAGE } from "../support/sandbox.ts";

export default async function install(): Promise<void> {
  process.env.GEMINI_CLI_VERSION ??= OLDEST_CLI;
  const name = `@google/gemini-cli@${process.env.GEMINI_CLI_VERSION}`;
  const folder = join(PACKAGE, "node_modules/.cache", name);
  const flags = ["--ignore-scripts", "--omit=optional", "--no-audit", "--no-fund"];
  await execa("npm", ["install", "--prefix", folder, ...flags, name]);
  process.env.GEMINI_CLI_BIN = join(folder, "node_modules/.bin");
}
