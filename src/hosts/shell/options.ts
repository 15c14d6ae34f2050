// The options that several commands share.
import { Option } from "commander";
import { THINKING_LEVELS } from "../../core/tool-request.ts";
import type { Typed } from "./command.ts";

/** An option that may be given several times. */
export const repeated = (flags: string, help: string): Option =>
  new Option(flags, `${help}; may be repeated`).argParser((value, earlier: string[] = []) => [...earlier, value]);

export const FRESH = new Option("--fresh", "Do not reuse a stored answer");

export const MODEL_OPTIONS = [
  new Option("--model <name>", "pro, flash, lite or a model's id"),
  new Option("--thinking <level>", THINKING_LEVELS.join(", ")),
  new Option("--follow-up <id>", "Continue from the result with this id, or its first 8 characters"),
];

/** For a command that can send the project's files. */
export const FILE_OPTIONS = [
  new Option("--dry-run", "List what would be sent, and its price, and send nothing"),
  new Option("--allow-read", "Let this run send the project's files, without asking"),
];

export const modelArguments = ({ model, thinking, followUp, dryRun }: Typed["options"]) => ({
  model,
  thinking,
  followUp,
  dryRun,
});

export const SEARCH_OPTIONS = [
  repeated("--domain <name>", "Keep to this domain"),
  repeated("--exclude <name>", "Leave this domain out"),
  new Option("--recency <period>", "day, week, month or year"),
  new Option("--max-results <n>", "How many sources to list, from 1 to 20"),
  FRESH,
];

export function searchArguments(options: Typed["options"]): object {
  const { domain = [], exclude = [] } = options as Record<string, string[]>;
  const domains = [...domain, ...exclude.map((name) => `-${name}`)];
  const { recency, maxResults, fresh: bypassCache } = options;
  return { domains: domains.length > 0 ? domains : undefined, recency, maxResults, bypassCache };
}
