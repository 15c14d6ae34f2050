import { realpathSync } from "node:fs";
import { join } from "node:path";
import type { ToolMode } from "../../../backends/agent.ts";
import { FailureError } from "../../../core/failure.ts";
import { deniedPathsIn } from "../../../workspace/policy/denied-paths.ts";
import type { Workspace } from "../../../workspace/policy/workspace.ts";
import type { Host } from "../host.ts";
import { obtainWorktree } from "./worktree.ts";

export const trustName = (folder: string): string => `trusted:${realpathSync(folder)}`;

/** Where the user's chat works in this mode, and under which rules. */
export async function workspaceFor(host: Host, mode: ToolMode | "direct"): Promise<Workspace | undefined> {
  const { settings, store } = host.runtime;
  const { isolation, chatPolicy: policy } = settings.current;
  if (mode === "pi") {
    if (isolation === "none") return undefined;
    const message =
      "isolation is worktree, but in pi mode the tools work in Pi's folder. Run /gemini-config chat tools direct (on a key or a Cloud project), /gemini-config chat tools native, or /gemini-config set isolation none.";
    throw new FailureError({ kind: "invalid", message });
  }
  const project = host.context()?.cwd ?? process.cwd();
  const worktree = isolation === "worktree" ? await obtainWorktree(host, project) : undefined;
  const cwd = worktree ? join(worktree.path, worktree.subfolder) : project;
  const deniedPaths = [...new Set([project, cwd].flatMap((folder) => deniedPathsIn(host.runtime, folder)))];
  const isolated = worktree && { isolation: { repository: worktree.repository, path: worktree.path } };
  return { ...isolated, cwd, trusted: store.get(trustName(project)) === true, policy, deniedPaths };
}
