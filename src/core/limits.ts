import type { Policy } from "./policy.ts";
import type { Settings } from "./settings.ts";

/** An entry of `deniedPaths` that has wildcards. It covers what it matches, and everything below that. */
export interface PathPattern {
  /** Absolute, and taken literally. */
  folder: string;
  /** Matched against a path relative to `folder`, with forward slashes. */
  glob: string;
  /** A pattern with no folder in it, such as `*.key`, also holds outside the project. */
  isAnywhere: boolean;
}

/** An absolute path, or a pattern. */
export type DeniedPath = string | PathPattern;

/** What the user has set for one session, in place of the settings. */
export interface SessionControls {
  toolMode?: Settings["toolMode"];
  policy?: Partial<Policy>;
}

/** What a session may do, and where. Pi's tools and an agent's own are both held to it. Paths are absolute. */
export interface Limits {
  /** Where the tools work. */
  cwd: string;
  /** Set when the worktree at `path` stands in for the user's `repository`. */
  worktree?: { repository: string; path: string };
  /** The user has let Gemini CLI load this folder's own configuration. */
  trusted: boolean;
  /** For Pi's tools. */
  policy: Policy;
  /** The part of `policy` that was set for this session alone. */
  ownPolicy?: Partial<Policy>;
  /** For an agent's own tools: `policy`, less whatever none of Pi's active tools could do. */
  nativePolicy: Policy;
  deniedPaths: DeniedPath[];
  /** Those that could cover something in `cwd`, now or later. */
  deniedInReach: DeniedPath[];
  isDenied(path: string): boolean;
  /** Why the files in `folder` may not all be read, if so. */
  whyNotSearchable(folder: string): Promise<string | undefined>;
  /** Whether the path is in the user's own tree, while the session is to work in a worktree. */
  escapesWorktree(path: string): boolean;
  /** Whether the path is one of the files in which Pi keeps this project's sessions, and so their own limits. */
  isSessionFile(path: string): boolean;
}
