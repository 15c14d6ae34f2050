import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { oneLine, tail } from "../../../core/text.ts";
import type { Runtime } from "../../../runtime/runtime.ts";

export const SERVER_PACKAGE = "@google/gemini-cli-a2a-server";
/** Pinned, since the limits on its tools have been checked for this version alone. */
export const SERVER_VERSION = "0.25.2";
export const NOT_INSTALLED = { message: "The A2A server is not installed.", fix: { command: "a2a install" } };

export const a2aFolder = (runtime: Runtime): string => join(runtime.root, "a2a");

const installFolder = (runtime: Runtime): string => join(a2aFolder(runtime), SERVER_VERSION);

export const serverEntry = (runtime: Runtime): string =>
  join(installFolder(runtime), "node_modules", SERVER_PACKAGE, "dist", "index.js");

export const isInstalled = (runtime: Runtime): boolean => existsSync(serverEntry(runtime));

/** Installs with the user's own npm. An install that fails or is interrupted never counts as one. */
export async function install(runtime: Runtime): Promise<void> {
  const npm = runtime.children.find("npm");
  if (!npm) throw new Error("npm was not found, and the A2A server is installed with it. Install Node.js, with npm.");
  mkdirSync(a2aFolder(runtime), { recursive: true, mode: 0o700 });
  const staging = runtime.children.privateFolder();
  try {
    const folder = join(staging.path, "install");
    mkdirSync(folder);
    // The server imports the last two without declaring them.
    const dependencies = { [SERVER_PACKAGE]: SERVER_VERSION, dotenv: "16", "strip-json-comments": "3" };
    writeFileSync(join(folder, "package.json"), JSON.stringify({ private: true, dependencies }));
    const args = ["install", "--ignore-scripts", "--omit=optional", "--no-audit", "--no-fund", "--loglevel=error"];
    const child = await runtime.children.spawn({ file: npm, args, cwd: folder, env: {} });
    child.stdin.end();
    const exit = await child.exited;
    if (exit.code !== 0) {
      const said = tail(oneLine(child.stderrTail()), 400);
      throw new Error(`npm could not install the A2A server (${exit.description}): ${said} Fix that, then try again.`);
    }
    rmSync(installFolder(runtime), { recursive: true, force: true });
    renameSync(folder, installFolder(runtime));
  } finally {
    staging.remove();
  }
}
