export const DEPTHS = ["quick", "thorough"] as const;
export type Depth = (typeof DEPTHS)[number];

export const TOPICS = [
  "correctness",
  "security",
  "performance",
  "maintainability",
  "tests",
  "api",
  "documentation",
] as const;

/** What to review, and how. `gemini_review` and the `code_review` task of `gemini_ask` both come to this. */
export interface ReviewRequest {
  /** The tool under which the result is stored. */
  tool: string;
  /** A change in git, which `paths` narrow. With neither name, it is the work in hand. */
  change?: { git?: string; base?: string; cwd?: string; paths: string[] };
  /** A pasted diff, which `paths` narrow. */
  diff?: { text: string; paths: string[] };
  /** Files to review as they stand. */
  files?: { cwd?: string; paths: string[] };
  code?: { text: string; filename?: string };
  depth: Depth;
  focus?: string[];
  /** The caller's own words, which follow ours. */
  instructions: (string | false | undefined)[];
  maxFindings?: number;
  dryRun?: boolean;
  bypassCache?: boolean;
}
