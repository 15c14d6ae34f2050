import type { ParseArgsOptionDescriptor } from "node:util";
import type { Tool } from "../../toolbox/define.ts";

export interface Option extends ParseArgsOptionDescriptor {
  help: string;
  /** Stands for a string option's value in the help. */
  placeholder?: string;
}

/** What was typed after a command's name. */
export interface Typed {
  words: string[];
  options: Record<string, unknown>;
  /** What was piped in, or `undefined` if nothing was. It waits for the pipe to close. */
  stdin(): Promise<string | undefined>;
}

/** A shell command, which is one call to a tool. The tool checks the values. */
export interface Command {
  summary: string;
  /** What follows the command's name and options. */
  usage: string;
  examples: string[];
  options: Record<string, Option>;
  tool: Tool;
  argumentsOf(typed: Typed): Promise<object>;
}

/** The command line is wrong, and nothing was sent. */
export class UsageError extends Error {}
