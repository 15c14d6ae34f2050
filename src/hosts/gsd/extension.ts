// The tools in GSD-2. It is a fork of an early Pi, so Pi's types describe the part of its API that is used here, and
// the files of Pi's host that import none of Pi's packages serve it too.

import { explain } from "../../core/failure.ts";
import { printable } from "../../core/text.ts";
import { TOOLS } from "../../features/tools.ts";
import { createToolService, type ToolService } from "../../tool-service.ts";
import { declarationOf, type Tool } from "../../toolbox/define.ts";
import { runSlashAdmin } from "../pi/commands/slash-admin.ts";
import type { Level } from "../pi/host.ts";
import type { ExtensionAPI, ExtensionCommandContext, ExtensionContext } from "../pi/sdk.ts";
import { callerOf } from "../pi/tools/caller.ts";
import { runGcsCommand } from "../pi/tools/gcs-command.ts";
import { manageVisibility } from "../pi/tools/visibility.ts";
import { plainUiOf, slashCommandFor } from "../pi/ui.ts";

const NO_CHAT = "Chat: not offered in GSD-2. The gemini-acp and antigravity models need Pi 1.10 or later.";

/** Registers everything and starts nothing. */
export function register(gsd: ExtensionAPI): void {
  let context: ExtensionContext | undefined;
  const say = (text: string, level: Level = "info"): void => {
    if (context?.hasUI) context.ui.notify(printable(text), level);
    else console.error(printable(text));
  };
  const service = createToolService(process.env, (text) => say(text, "warning"), slashCommandFor);
  const { runtime, toolbox } = service;
  gsd.on("session_start", (_event, ctx) => {
    context = ctx;
  });
  gsd.on("session_shutdown", service.close);

  for (const tool of TOOLS) registerTool(gsd, service, tool);
  // Those who come from gemini-cli-search expect its tool, with the override or without.
  const refreshVisibility = manageVisibility({ pi: gsd, runtime }, { offersOptInTools: true });

  const addCommand = (
    name: string,
    description: string,
    run: (args: string, ctx: ExtensionCommandContext) => Promise<string>,
  ): void =>
    gsd.registerCommand(name, {
      description,
      handler: (args, ctx) =>
        run(args.trim(), ctx).then(say, (error) => say(explain(error, runtime.commandFor), "error")),
    });
  const gcs = (args: string, ctx: ExtensionCommandContext): Promise<string> =>
    runGcsCommand({ runtime, say }, toolbox, args, ctx).finally(() => refreshVisibility(ctx));

  addCommand("gcs", "Gemini search: status, override and the A2A server", gcs);
  addCommand("gemini-config", "Set up Gemini, or see its settings, status, accounts and spend", async (args, ctx) => {
    if (/^(status)?$/i.test(args)) return `${await gcs("status", ctx)}\n${NO_CHAT}`;
    const user = { ui: plainUiOf(ctx, say), cwd: ctx.cwd, sessionId: ctx.sessionManager.getSessionId() };
    return (await runSlashAdmin(await service.admin(user), args))?.text ?? "Nothing was changed.";
  });
}

function registerTool(gsd: ExtensionAPI, service: ToolService, tool: Tool): void {
  const { name, description, parameters } = declarationOf(tool);
  gsd.registerTool({
    name,
    label: name,
    description,
    // Plain JSON Schema, without the marks of a TypeBox that is not GSD-2's own.
    parameters: JSON.parse(JSON.stringify(parameters)),
    async execute(_id, args, signal, onUpdate, ctx) {
      const { content, details, isError } = await service.run(tool, args, callerOf(ctx, signal, onUpdate));
      // GSD-2 shows every result that is returned as a success.
      if (isError) throw new Error(content[0].text);
      return { content, details };
    },
  });
}
