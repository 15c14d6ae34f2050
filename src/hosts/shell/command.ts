import type { Option } from "commander";
import type { Tool } from "../../toolbox/define.ts";
import type { ToolResult } from "../../toolbox/envelope.ts";

export const EXIT = { ok: 0, failed: 1, usage: 2, needsAttention: 3, tryLater: 4, findings: 5 };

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
  /** The result in a format that the options ask for, if they ask for one. */
  formatted?(result: ToolResult, options: Typed["options"]): Promise<string | undefined>;
  /** An exit code that goes before the usual ones. */
  exitCodeOf?(result: ToolResult, options: Typed["options"]): number | undefined;
}
