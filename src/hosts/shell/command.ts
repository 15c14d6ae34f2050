import type { Option } from "commander";
import type { Tool } from "../../toolbox/define.ts";

export const EXIT = { ok: 0, failed: 1, usage: 2, needsAttention: 3, tryLater: 4 };

/** What was typed after a command's name. */
export interface Typed {
  words: string[];
  /** By commander's names for them, such as `maxResults` for `--max-results`. */
  options: Record<string, unknown>;
  /** What was piped in, or `undefined` if nothing was. It waits for the pipe to close. */
  stdin(): Promise<string | undefined>;
}

/** A shell command that is one call to a tool. The tool checks the values. */
export interface ToolCommand {
  name: string;
  summary: string;
  /** What follows the command's name and options. */
  usage: string;
  /** What follows the command's name, for the help. */
  examples: string[];
  options: Option[];
  tool: Tool;
  /** Throws a `UsageError` for a wrong command line. */
  argumentsOf(typed: Typed): Promise<object>;
}
