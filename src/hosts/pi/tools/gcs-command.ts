import { messageOf } from "../../../core/failure.ts";
import { statusTool } from "../../../features/admin/status-tool/definition.ts";
import { flag } from "../../../settings/value-types.ts";
import type { Toolbox } from "../../../toolbox/toolbox.ts";
import type { Host } from "../host.ts";
import type { ExtensionCommandContext } from "../sdk.ts";
import { plainUiOf } from "../ui.ts";
import { callerOf } from "./caller.ts";

const USAGE = "Use /gcs status, override true|false, install-a2a or server status|start|stop|restart.";

export async function runGcsCommand(
  host: Pick<Host, "runtime" | "say">,
  toolbox: Toolbox,
  args: string,
  ctx: ExtensionCommandContext,
): Promise<string> {
  const { settings } = host.runtime;
  const [action, ...rest] = args.toLowerCase().split(/\s+/);
  const admin = { runtime: host.runtime, ui: plainUiOf(ctx, host.say) };
  const a2a = async (...words: string[]): Promise<string> =>
    (await import("../../../features/admin/a2a.ts")).runA2a(admin, words);

  switch (action || "status") {
    case "status": {
      const [{ content }, server] = await Promise.all([
        toolbox.run(statusTool, {}, callerOf(ctx)),
        a2a("status").catch(messageOf),
      ]);
      return [content[0].text, overrideStatus(settings.current.searchOverride), server].join("\n");
    }
    case "override": {
      if (rest.length === 0) return overrideStatus(settings.current.searchOverride);
      const searchOverride = flag.parse(rest.join(" "));
      if (searchOverride === undefined) throw new Error("Use /gcs override true or /gcs override false.");
      await settings.save({ searchOverride });
      return overrideStatus(searchOverride);
    }
    case "install-a2a":
      return a2a("install", ...rest);
    case "server":
      return a2a(...rest);
    default:
      throw new Error(`/gcs has no "${action}". ${USAGE}`);
  }
}

const overrideStatus = (isOn: boolean): string =>
  isOn
    ? "Override is on: gemini_cli_search is offered, and other extensions' search tools are hidden."
    : "Override is off: other extensions' search tools are left alone.";
