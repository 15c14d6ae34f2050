// `/gemini-config X` over the table of admin commands. It needs none of Pi's packages, and so serves GSD-2 too.
import type { Admin, CommandOutput } from "../../../features/admin/admin.ts";
import {
  ADMIN_COMMANDS,
  type AdminCommand,
  runAdminCommand,
  SHORTHANDS,
  synopsisOf,
} from "../../../features/admin/commands.ts";
import { wordsOf } from "./words.ts";

/** `own` are the commands that only this host has. */
export async function runSlashAdmin(
  admin: Admin,
  args: string,
  own: AdminCommand[] = [],
): Promise<CommandOutput | undefined> {
  const commands = [...ADMIN_COMMANDS, ...SHORTHANDS, ...own];
  const [name = "help", ...words] = wordsOf(args);
  const command = commands.find((command) => command.name === name.toLowerCase());
  if (command) return runAdminCommand(command, admin, words, args.replace(/^\S+\s*/, ""));
  const help = ["/gemini-config takes:", ...commands.map((each) => `- ${synopsisOf(each)}: ${each.summary}`)].join(
    "\n",
  );
  if (name.toLowerCase() === "help") return { text: help };
  throw new Error(`/gemini-config has no "${name}".\n${help}`);
}
