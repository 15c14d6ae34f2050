// Pi's own tools work in Pi's folder. Changing a call's arguments is how Pi lets an extension send one elsewhere.
import { resolve } from "node:path";
import type { Limits } from "../../../core/limits.ts";
import { capabilityOfPiTool } from "../../../core/policy.ts";
import { folderIn } from "../../../workspace/worktrees/worktrees.ts";
import { resolveAsPi } from "./pi-paths.ts";
import { SUBAGENT } from "./sub-agents.ts";

/** A call of one of Pi's tools. */
export interface PiCall {
  tool: string;
  args: Record<string, unknown>;
}

/** The arguments that point the call at the session's worktree, if it has one. */
export function redirectedArgs({ tool, args }: PiCall, { cwd, worktree }: Limits, home: string): PiCall["args"] {
  if (!worktree) return args;
  // A sub-agent on another provider passes none of our code, so it has to start in the right folder.
  if (tool === SUBAGENT && !args.action) {
    return { ...args, cwd: folderIn(worktree, resolve(cwd, String(args.cwd ?? "."))) };
  }
  const capability = capabilityOfPiTool(tool);
  if (!capability) return args;
  if (capability !== "terminal") return { ...args, path: resolveAsPi(String(args.path ?? "."), cwd, home) };
  return args.command === undefined ? args : { ...args, command: `${changeFolder(tool, cwd)}\n${args.command}` };
}

function changeFolder(shell: string, folder: string): string {
  // PowerShell also takes the typographic quotes for single quotes.
  if (shell === "powershell")
    return `Set-Location -LiteralPath '${folder.replace(/['‘-‛]/g, "$&$&")}' -ErrorAction Stop`;
  return `cd '${folder.replaceAll("'", "'\\''")}' || exit 1`;
}
