import type { Option } from "commander";
import type { Tool } from "../../toolbox/define.ts";
import type { ToolResult } from "../../toolbox/envelope.ts";
import type { Display } from "./display.ts";

export const EXIT = { ok: 0, failed: 1, usage: 2, needsAttention: 3, tryLater: 4, findings: 5 };

/** What was typed after a command's name, and the terminal that it was typed at. */
export interface Typed {
  words: string[];
  /** By commander's names for them, such as `maxResults` for `--max-results`. */
  options: Record<string, unknown>;
  /** What was piped in, or `undefined` if nothing was. It waits for the pipe to close. */
  stdin(): Promise<string | undefined>;
  signal: AbortSignal;
  display: Display;
}

/** Calls a tool, leaving out the arguments that are `undefined`. The tool checks the values. */
export type UseTool = (tool: Tool, args: object) => Promise<ToolResult>;

/** A shell command whose work a tool does. */
export interface ToolCommand {
  name: string;
  summary: string;
  /** What follows the command's name and options. */
  usage: string;
  /** What follows the command's name, for the help. */
  examples: string[];
  options: Option[];
  /** At a terminal, the answer is shown as it is written. */
  streams?: boolean;
  /** Throws a `UsageError` for a wrong command line. */
  run(typed: Typed, use: UseTool): Promise<ToolResult>;
  /** The result in a format that the options ask for, if they ask for one. */
  formatted?(result: ToolResult, options: Typed["options"]): Promise<string | undefined>;
  /** An exit code that goes before the usual ones. */
  exitCodeOf?(result: ToolResult, options: Typed["options"]): number | undefined;
}
