// `pi-gemini review`: its command line, the formats that it prints for other programs, and the gate.
import { appendFileSync } from "node:fs";
import { Option } from "commander";
import { printableJson } from "../../core/text.ts";
import { messagesOf } from "../../core/warning.ts";
import { UsageError } from "../../features/admin/words.ts";
import { reviewTool } from "../../features/review/definition.ts";
import { isAtLeast, type Severity } from "../../features/review/findings.ts";
import type { ReviewOutcome } from "../../features/review/formats/annotation.ts";
import type { ReviewData } from "../../features/review/report.ts";
import { DEPTHS, TOPICS } from "../../features/review/request.ts";
import type { ToolResult } from "../../toolbox/envelope.ts";
import { EXIT, type ToolCommand, type Typed } from "./command.ts";
import { FILE_OPTIONS, FRESH, MODEL_OPTIONS, modelArguments, repeated } from "./options.ts";
import { hasPipedInput, printNote } from "./terminal.ts";

export const review: ToolCommand = {
  name: "review",
  summary: "Review uncommitted work, a branch, a commit, a range of commits, files, or a diff that is piped in",
  usage: "[branch, commit or range]",
  examples: [
    "",
    "main --focus security",
    "--base origin/main --fail-on blocker --allow-read",
    "--path '!gen' --dry-run",
    "< change.diff",
  ],
  options: [
    new Option("--base <ref>", "Review all since the merge base with this, uncommitted work included"),
    new Option("--staged", "Review only what is staged"),
    repeated("--path <glob>", "Keep a change to these files, or with ! leave them out. Alone, files to review whole"),
    new Option("--cwd <folder>", "Review this worktree or nested repository"),
    repeated("--focus <topic>", TOPICS.join(", ")),
    new Option("--prompt <text>", "More instructions, or with --follow-up a question"),
    new Option("--depth <depth>", "thorough looks around and verifies; quick is one call").choices(DEPTHS),
    new Option("--max-findings <n>", "From 1 to 50"),
    new Option("--fail-on <severity>", `Exit with ${EXIT.findings} on a finding this bad or worse`).choices([
      "blocker",
      "important",
    ]),
    new Option("--format <format>", "What to print").choices(["text", "sarif", "github"]),
    ...MODEL_OPTIONS,
    ...FILE_OPTIONS,
    FRESH,
  ],
  run: async (typed, use) => use(reviewTool, await argumentsOf(typed)),
  formatted,
  exitCodeOf: (result, { failOn }) => (failOn ? gate(result, failOn as Severity) : undefined),
};

/** Without such a finding the result keeps its own code, so a partial review never passes. */
function gate(result: ToolResult, severity: Severity): number | undefined {
  const { findings = [] } = outcomeOf(result).data ?? {};
  return findings.some((finding) => isAtLeast(severity, finding)) ? EXIT.findings : undefined;
}

async function argumentsOf({ words, options, stdin }: Typed): Promise<object> {
  const { staged, base, cwd, path: paths, focus, prompt, depth, maxFindings, format = "text" } = options;
  const [git, ...extra] = staged ? ["staged", ...words] : words;
  if (extra.length > 0) {
    throw new UsageError(
      "Give one branch, commit or range, or --staged. Name files with --path, and instructions with --prompt.",
    );
  }
  if (format !== "text" && (options.json || options.dryRun)) {
    throw new UsageError(`--format ${format} cannot go with ${options.json ? "--json" : "--dry-run"}.`);
  }
  // A script's stdin may never close, and a git hook's holds no diff, so it is not read once a change is named.
  const isNamed = [git, base, cwd].some((name) => name !== undefined);
  if ([git, base, cwd, paths].flat().includes(""))
    throw new UsageError("A revision or a path is empty. Is a variable not set?");
  if (isNamed && hasPipedInput()) printNote("Note: stdin was not read, since the command line names a change.\n");
  const diff = isNamed ? undefined : await stdin();
  const isQuestion = options.followUp && prompt && !isNamed && !paths && !diff;
  if (isQuestion && (options.failOn || format !== "text")) {
    throw new UsageError(
      "A question about a review has no findings for --fail-on or --format. Name the change to review it again.",
    );
  }
  // The command before the pipe may have failed. But many scripts have an empty pipe as stdin, so that is no error.
  if (!isNamed && !diff && !isQuestion && hasPipedInput())
    printNote("Note: stdin was empty, so no piped diff is reviewed.\n");
  const how = { focus, prompt, depth, maxFindings, bypassCache: options.fresh };
  return { git, base, cwd, paths, diff, ...how, ...modelArguments(options) };
}

async function formatted(result: ToolResult, { format }: Typed["options"]): Promise<string | undefined> {
  const outcome = outcomeOf(result);
  if (format === "sarif")
    return printableJson((await import("../../features/review/formats/sarif.ts")).sarifOf(outcome));
  if (format !== "github") return undefined;
  const { annotationsOf, summaryOf } = await import("../../features/review/formats/github.ts");
  const { GITHUB_STEP_SUMMARY: summaryFile } = process.env;
  if (summaryFile) appendFileSync(summaryFile, summaryOf(outcome));
  return annotationsOf(outcome);
}

/** `details` leaves out data that is very large, so that is taken from the structured result. */
const outcomeOf = ({ structuredContent, details: { error, gaps, notes } }: ToolResult): ReviewOutcome => ({
  data: structuredContent.data as ReviewData | undefined,
  faults: error ? [error.message] : messagesOf({ gaps }),
  notes: messagesOf({ notes }),
});
