// The command line. To add a command, add it to `TOOL_COMMANDS`, or to `ADMIN_COMMANDS` if Pi should have it too.
import { Command } from "commander";
import { printable } from "../../core/text.ts";
import { ADMIN_COMMANDS, type AdminCommand } from "../../features/admin/commands.ts";
import { packageVersion } from "../../runtime/version.ts";
import { EXIT, type ToolCommand, type Typed } from "./command.ts";
import { TOOL_COMMANDS } from "./tool-commands.ts";

const EXIT_CODES = `
For a command's options and examples, run pi-gemini <command> --help.

Exit codes:
  ${EXIT.ok}  It worked
  ${EXIT.failed}  It failed
  ${EXIT.usage}  The command line or its input is wrong
  ${EXIT.needsAttention}  The result needs attention: part of it is missing, or no route is ready
  ${EXIT.tryLater}  It failed, and may work if tried again
  ${EXIT.findings}  A review found what --fail-on names`;

export type CommandLine = Pick<Typed, "words" | "options"> & ({ tool: ToolCommand } | { admin: AdminCommand });

/** Throws a `CommanderError` once it has printed the help, the version or what is wrong. */
export function parseCommandLine(argv: string[]): CommandLine {
  const program = new Command("pi-gemini")
    .usage("<command> [options]")
    .version(packageVersion())
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: (text, write) => write(printable(text)) })
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .showHelpAfterError("See pi-gemini --help.")
    .addHelpText("after", EXIT_CODES);
  let parsed: CommandLine | undefined;

  program.commandsGroup("Tools:");
  for (const tool of TOOL_COMMANDS) {
    const command = addCommand(program, tool);
    for (const option of tool.options) command.addOption(option);
    command.action((words, options) => {
      parsed = { tool, words, options };
    });
  }
  // The executable starts the server itself, so only `mcp` with arguments comes here.
  program
    .command("mcp")
    .description("Serve the tools to an MCP client, on stdin and stdout")
    .addHelpText("after", "\nExamples:\n  claude mcp add gemini -- pi-gemini mcp");

  program.commandsGroup("Setup and upkeep:").helpCommand(true);
  for (const admin of ADMIN_COMMANDS) {
    // A value such as `--acp` is one of the command's words, which it checks itself.
    addCommand(program, admin)
      .allowUnknownOption()
      .action((words, options) => {
        parsed = { admin, words, options };
      });
  }
  program.parse(argv, { from: "user" });
  return parsed ?? program.help({ error: true });
}

function addCommand(
  program: Command,
  {
    name,
    summary,
    usage = "",
    examples = [""],
    values,
  }: Pick<AdminCommand, "name" | "summary" | "usage" | "examples" | "values">,
): Command {
  const lines = examples.map((example) => `  pi-gemini ${name} ${example}`.trimEnd());
  return program
    .command(name)
    .summary(summary)
    .description([summary, values].filter(Boolean).join("\n\n"))
    .usage(`[options] ${usage}`.trimEnd())
    .argument("[words...]")
    .option("--json", "Print the result as JSON")
    .showHelpAfterError(`See pi-gemini ${name} --help.`)
    .addHelpText("after", ["\nExamples:", ...lines].join("\n"));
}
