import { basename, dirname } from "node:path";

export interface ScriptCommand {
  command: string;
  args: string[];
  env: Record<string, string>;
}

/** The command that runs one of this package's scripts. Users of Pi's standalone binary may have no Node. */
export function commandForScript(path: string): ScriptCommand {
  if (process.versions.bun) {
    // With this variable a compiled program acts as Bun itself, which would run what a project's bunfig.toml preloads.
    return { command: process.execPath, args: [`--cwd=${dirname(path)}`, path], env: { BUN_BE_BUN: "1" } };
  }
  const isNode = /^node(\.exe)?$/.test(basename(process.execPath));
  return { command: isNode ? process.execPath : "node", args: [path], env: {} };
}
