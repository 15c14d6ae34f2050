import type { Policy } from "../../core/policy.ts";
import type { DeniedPath } from "./path-pattern.ts";

/** The folder of a `native` chat, and what the agent's tools may do there. */
export interface Workspace {
  cwd: string;
  /** The user has let Gemini CLI load this folder's own configuration. */
  trusted: boolean;
  policy: Policy;
  deniedPaths: DeniedPath[];
  /** Set when `cwd` is in the worktree at `path`, which stands in for `repository`. */
  isolation?: { repository: string; path: string };
}
