// The end-to-end tests run what users run, which is the bundle.
import { globSync, statSync } from "node:fs";
import { packagePath } from "../../src/runtime/package-files.ts";

const changedAt = (path: string): number => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

export async function setup(): Promise<void> {
  const builtAt = changedAt(packagePath("dist/pi.cjs"));
  const inputs = globSync(["src/**/*", "scripts/*.mjs", "package-lock.json"].map(packagePath));
  if (inputs.some((path) => changedAt(path) > builtAt)) await import("../../scripts/build.mjs");
}
