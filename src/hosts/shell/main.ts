// Runs one shell command: reads its command line, calls its tool and prints the result.
import { randomUUID } from "node:crypto";
import { parseArgs } from "node:util";
import { anyOf } from "../../core/abort.ts";
import { messageOf } from "../../core/failure.ts";
import { printableJson } from "../../core/text.ts";
import { packageVersion } from "../../runtime/version.ts";
import type { Tool } from "../../toolbox/define.ts";
import type { Details, ToolResult } from "../../toolbox/envelope.ts";
import { runProgram } from "../program.ts";
import { createToolService } from "../tool-service.ts";
import { type Command, UsageError } from "./command.ts";
import { COMMANDS } from "./commands.ts";
import { COMMON_OPTIONS, commandHelp, EXIT, generalHelp } from "./help.ts";
import { clearProgress, print, printNote, readStdin, showProgress, terminalDialogs } from "./terminal.ts";

export const main = (argv: string[]): Promise<void> => runProgram((stop) => runCommand(argv, stop));

/** Resolves to the exit code. */
async function runCommand([name, ...rest]: string[], signal: AbortSignal): Promise<number> {
  // A reader such as `head` may close the pipe early.
  process.stdout.on("error", (error) => {
    if (error.code !== "EPIPE") throw error;
  });
  const command = COMMANDS.get(name ?? "");
  if (!name || !command) return runWithoutCommand(name, rest);
  try {
    const { values: options, positionals: words } = parse(command, rest);
    if (options.help) {
      print(commandHelp(name, command));
      return EXIT.ok;
    }
    const args = await command.argumentsOf({ words, options, stdin: () => readStdin(signal) });
    return await callTool(command.tool, args, signal, options.json ? printJson : printReadable);
  } catch (error) {
    if (signal.aborted) return EXIT.failed;
    if (!(error instanceof UsageError)) throw error;
    printNote(`pi-gemini ${name}: ${error.message}\nSee pi-gemini ${name} --help.`);
    return EXIT.usage;
  }
}

function runWithoutCommand(first: string | undefined, rest: string[]): number {
  const wantsHelp = [first, ...rest].some((word) => ["--help", "-h", "help"].includes(word ?? ""));
  if (wantsHelp || first === "--version") {
    print(wantsHelp ? generalHelp() : packageVersion());
    return EXIT.ok;
  }
  if (first) printNote(first === "mcp" ? "pi-gemini mcp takes no arguments.\n" : `There is no command "${first}".\n`);
  printNote(generalHelp());
  return EXIT.usage;
}

function parse({ options }: Command, args: string[]) {
  try {
    return parseArgs({ args, options: { ...options, ...COMMON_OPTIONS }, allowPositionals: true });
  } catch (error) {
    throw new UsageError(messageOf(error));
  }
}

async function callTool(
  tool: Tool,
  args: object,
  signal: AbortSignal,
  printResult: (result: ToolResult) => void,
): Promise<number> {
  const service = createToolService(process.env, printNote);
  const given = Object.fromEntries(Object.entries(args).filter(([, value]) => value !== undefined));
  const unanswered = new AbortController();
  try {
    const result = await service.run(tool, given, {
      cwd: process.cwd(),
      sessionId: randomUUID(),
      signal: anyOf(signal, unanswered.signal),
      wantsWholeAnswer: true,
      onProgress: showProgress,
      ...terminalDialogs(signal, () => unanswered.abort()),
    });
    clearProgress();
    printResult(result);
    return exitCodeOf(result.details);
  } finally {
    await service.close();
  }
}

const printJson = ({ structuredContent }: ToolResult): void => print(printableJson(structuredContent));

/** The warnings before the answer, and the lines after it that say where it came from, go to stderr. */
function printReadable({ content: [{ text }], details: { answerSpan } }: ToolResult): void {
  const [start, end] = answerSpan ?? [0, 0];
  const [before, answer, after] = [text.slice(0, start).trim(), text.slice(start, end), text.slice(end).trim()];
  if (before) printNote(`${before}\n`);
  if (answer) print(answer);
  if (after) printNote(answer ? `\n${after}` : after);
}

function exitCodeOf({ status, error }: Details): number {
  if (!error) return status === "ok" ? EXIT.ok : EXIT.needsAttention;
  if (error.phase === "input_validation") return EXIT.usage;
  return error.retryable ? EXIT.tryLater : EXIT.failed;
}
