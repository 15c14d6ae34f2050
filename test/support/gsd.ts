import { join } from "node:path";
import { execa } from "execa";
import { installLines } from "./manual.ts";
import type { Sandbox } from "./sandbox.ts";

const GSD = join(import.meta.dirname, "gsd-host.ts");

/** Runs the manual's line for GSD-2 in a copy of the package. */
export async function installInGsd(box: Sandbox, folder: string): Promise<void> {
  const script = `gsd() { "$0" "${GSD}" "$@"; }\n${installLines("GSD-2")}`;
  await execa("sh", ["-ec", script, process.execPath], { cwd: folder, env: box.env, extendEnv: false });
}

/** Starts the stand-in for GSD-2, and resolves to what came of each step. gsd-host.ts lists the steps. */
export async function runGsd(box: Sandbox, ...steps: [step: string, ...args: unknown[]][]): Promise<any[]> {
  const args = [GSD, JSON.stringify(steps)];
  const { stdout, stderr } = await execa(process.execPath, args, { cwd: box.project, env: box.env, extendEnv: false });
  if (stderr) throw new Error(`Something wrote over GSD-2's screen: ${stderr}`);
  return JSON.parse(stdout);
}
