// Runs one shell command: reads its command line, does its work and prints the result.
import { randomUUID } from "node:crypto";
import { CommanderError } from "commander";
import { anyOf } from "../../core/abort.ts";
import { explain } from "../../core/failure.ts";
import { shellCommandFor } from "../../core/fix.ts";
import { oneLine, printable, printableJson } from "../../core/text.ts";
import { type AdminCommand, runAdminCommand } from "../../features/admin/commands.ts";
import { UsageError } from "../../features/admin/words.ts";
import { wholeId } from "../../features/results/manage.ts";
import { runProgram } from "../../runtime/processes/program.ts";
import { createToolService, type ToolService } from "../../tool-service.ts";
import type { Details, ToolResult } from "../../toolbox/envelope.ts";
import type { Caller } from "../../toolbox/host.ts";
import { parseCommandLine } from "./cli.ts";
import { EXIT, type ToolCommand, type Typed } from "./command.ts";
import { Display } from "./display.ts";
import { terminalUi } from "./questions.ts";
import { print, printNote, readStdin } from "./terminal.ts";

export const main = (argv: string[]): Promise<void> => runProgram((stop) => runCommand(argv, stop));

/** Resolves to the exit code. */
async function runCommand(argv: string[], signal: AbortSignal): Promise<number> {
  let service: ToolService | undefined;
  const display = new Display();
  try {
    const line = parseCommandLine(argv);
    const stdin = (): Promise<string | undefined> => {
      if (!process.stdin.isTTY)
        display.progress("Waiting for stdin to close. With nothing to pipe in, add < /dev/null");
      return readStdin(signal).finally(() => display.endProgress());
    };
    const typed = { ...line, stdin, signal, display };
    service = createToolService(process.env, (text) => display.note(text));
    return await ("tool" in line ? runTool(service, line.tool, typed) : runAdmin(service, line.admin, typed));
  } catch (error) {
    display.endProgress();
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.usage;
    if (signal.aborted) return EXIT.failed;
    printNote(`pi-gemini ${argv[0]}: ${explain(error, shellCommandFor)}`);
    if (!(error instanceof UsageError)) return EXIT.failed;
    printNote(`See pi-gemini ${argv[0]} --help.`);
    return EXIT.usage;
  } finally {
    await service?.close();
  }
}

async function runTool(service: ToolService, command: ToolCommand, typed: Typed): Promise<number> {
  const { display } = typed;
  const options = withWholeId(service, typed.options);
  const caller = callerOf(typed, Boolean(command.streams));
  const result = await command.run({ ...typed, options }, (tool, args) => {
    const given = Object.entries(args).filter(([, value]) => value !== undefined);
    return service.run(tool, Object.fromEntries(given), caller);
  });
  display.endProgress();
  const formatted = await command.formatted?.(result, options);
  if (formatted !== undefined) printFormatted(formatted, result);
  else if (options.json) printJson(result);
  else printReadable(result, display);
  const hasFlag = command.options.some(({ long }) => long === "--allow-read");
  // While the settings are broken no file is read, whatever the flag says.
  if (hasFlag && lacksReadPermission(result.details) && !service.runtime.settings.fault)
    printNote("To allow it for one run, add --allow-read.");
  return command.exitCodeOf?.(result, options) ?? exitCodeOf(result.details);
}

/** A person may give the start of an id, as the list of results shows it. */
const withWholeId = ({ runtime }: ToolService, options: Typed["options"]): Typed["options"] =>
  typeof options.followUp === "string" ? { ...options, followUp: wholeId(runtime, options.followUp.trim()) } : options;

function callerOf({ options, signal, display }: Typed, mayStream: boolean): Caller {
  const unanswered = new AbortController();
  const { confirm, choose } = terminalUi(display, signal, () => unanswered.abort());
  // A program that reads the answer could not tell one that broke off from the one after it.
  const streams = mayStream && process.stdout.isTTY && !options.json;
  return {
    cwd: process.cwd(),
    sessionId: randomUUID(),
    signal: anyOf(signal, unanswered.signal),
    wantsWholeAnswer: true,
    // A dry run reads files only to list them.
    mayReadFiles: Boolean(options.allowRead || options.dryRun),
    onProgress: (line) => display.progress(line),
    listener: streams ? { text: (piece) => display.stream(piece), retract: () => display.retract() } : undefined,
    confirm,
    choose,
  };
}

async function runAdmin(
  service: ToolService,
  command: AdminCommand,
  { words, options, signal, display }: Typed,
): Promise<number> {
  const admin = await service.admin({ ui: terminalUi(display, signal), cwd: process.cwd() });
  const outcome = await runAdminCommand(command, admin, words).catch((error: unknown) => {
    const text = explain(error, shellCommandFor);
    if (options.json && !(error instanceof UsageError))
      print(printableJson({ status: "error", error: { message: text }, text }));
    throw error;
  });
  const { text = "", data, needsAttention } = outcome ?? {};
  const status = needsAttention ? "needs_attention" : "ok";
  if (options.json) print(printableJson({ status, warnings: admin.runtime.settings.problems, data, text }));
  else if (text) print(printable(text));
  return needsAttention ? EXIT.needsAttention : EXIT.ok;
}

const printJson = ({ structuredContent }: ToolResult): void => print(printableJson(structuredContent));

const lacksReadPermission = ({ error }: Details): boolean => error?.code === "GEMINI_ACP_PERMISSION_POLICY_DENIED";

/** The example that ends a wrong argument's error is a tool call, which nobody types in a shell. */
function textOf({ content: [{ text }], details: { error } }: ToolResult): string {
  const { message = "", reason } = error ?? {};
  return reason ? text.replace(printable(message), () => printable(reason)) : text;
}

/** The warnings are in the format. What follows the answer is a footer, or else why there is none. */
function printFormatted(formatted: string, result: ToolResult): void {
  print(formatted);
  const after = oneLine(textOf(result).slice(result.details.answerSpan?.[1] ?? 0));
  // A CI runner reads commands from stderr too.
  if (after) printNote(after.replaceAll("##[", "## ["));
}

/** The warnings before the answer, and the lines after it that say where it came from, go to stderr. */
function printReadable(result: ToolResult, display: Display): void {
  const text = textOf(result);
  const [start, end] = result.details.answerSpan ?? [0, 0];
  const [before, answer, after] = [text.slice(0, start).trim(), text.slice(start, end), text.slice(end).trim()];
  if (display.finish(answer)) {
    for (const note of [before, after].filter(Boolean)) printNote(`\n${note}`);
    return;
  }
  if (before) printNote(`${before}\n`);
  if (answer) print(answer);
  if (after) printNote(answer ? `\n${after}` : after);
}

function exitCodeOf({ status, error }: Details): number {
  if (!error) return status === "ok" ? EXIT.ok : EXIT.needsAttention;
  if (error.phase === "input_validation") return EXIT.usage;
  return error.retryable ? EXIT.tryLater : EXIT.failed;
}
