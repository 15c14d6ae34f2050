// Installs the oldest accepted Pi and Gemini CLI, or those that `PI_VERSION` and `GEMINI_CLI_VERSION` name, for every sandbox.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { OLDEST_CLI } from "../../src/backends/gemini-cli/profile.ts";
import { PACKAGE } from "../support/sandbox.ts";

const OLDEST_PI = "1.10.0";

/** Resolves to the node_modules folder that holds it. */
async function install(name: string, version: string): Promise<string> {
  const folder = join(PACKAGE, "node_modules/.cache", `${name}@${version}`);
  const flags = ["--ignore-scripts", "--omit=optional", "--no-audit", "--no-fund"];
  // npm writes this last, so an install that was cut short is done again.
  if (!existsSync(join(folder, "package-lock.json")))
    await execa("npm", ["install", "--prefix", folder, ...flags, `${name}@${version}`]);
  return join(folder, "node_modules");
}

export async function setup(): Promise<void> {
  const { env } = process;
  env.PI_VERSION ??= OLDEST_PI;
  env.GEMINI_CLI_VERSION ??= OLDEST_CLI;
  const pi = "@earendil-works/pi-coding-agent";
  const [withPi, withCli] = await Promise.all([
    install(pi, env.PI_VERSION),
    install("@google/gemini-cli", env.GEMINI_CLI_VERSION),
  ]);
  env.TESTED_PI = join(withPi, pi);
  env.GEMINI_CLI_BIN = join(withCli, ".bin");
}
