// Pi's own tools work in Pi's folder. Changing a call's arguments is how Pi lets an extension send one elsewhere.
import { resolve } from "node:path";
import { capabilityOfPiTool } from "../../../workspace/policy/capabilities.ts";
import { asPiReadsIt, escapesWorktree } from "../../../workspace/policy/denied-paths.ts";
import type { Workspace } from "../../../workspace/policy/workspace.ts";
import type { ToolCallEvent } from "../sdk.ts";

/** Points one of Pi's built-in calls at the worktree. Returns the reason if the call must not run. */
export function redirectToWorktree(
  { toolName, input }: ToolCallEvent,
  workspace: Workspace,
  home: string,
): string | undefined {
  const args: { path?: string; command?: string } = input;
  const capability = capabilityOfPiTool(toolName);
  if (capability === "terminal") {
    args.command = `${changeFolder(toolName, workspace.cwd)}\n${args.command}`;
    return undefined;
  }
  args.path = resolve(workspace.cwd, asPiReadsIt(args.path ?? ".", home));
  const isStray = capability === "filesystemWrite" && escapesWorktree(args.path, workspace);
  return isStray ? `${args.path} is outside this chat's worktree. Work in ${workspace.cwd}.` : undefined;
}

function changeFolder(shell: string, folder: string): string {
  // PowerShell also takes the typographic quotes for single quotes.
  if (shell === "powershell")
    return `Set-Location -LiteralPath '${folder.replace(/['‘-‛]/g, "$&$&")}' -ErrorAction Stop`;
  return `cd '${folder.replaceAll("'", "'\\''")}' || exit 1`;
}
