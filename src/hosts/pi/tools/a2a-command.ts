import {
  a2aFolder,
  install,
  isInstalled,
  NOT_INSTALLED,
  SERVER_PACKAGE,
  SERVER_VERSION,
} from "../../../backends/gemini-cli/a2a/install.ts";
import type { Address } from "../../../backends/gemini-cli/a2a/loopback.ts";
import { A2aServer } from "../../../backends/gemini-cli/a2a/server.ts";
import { withFix } from "../../../core/fix.ts";
import type { Host } from "../host.ts";
import type { ExtensionCommandContext } from "../sdk.ts";

const running = ({ port, pid }: Address): string => `The A2A server is running on 127.0.0.1:${port} (process ${pid}).`;

/** `/gcs install-a2a` and `/gcs server …`. Resolves to what the user is told. */
export async function runA2aCommand(
  host: Pick<Host, "runtime" | "say">,
  args: string,
  ctx: ExtensionCommandContext,
): Promise<string> {
  const server = new A2aServer(host.runtime);
  switch (args) {
    case "install-a2a":
      return installWithConsent(host, server, ctx);
    case "server start":
      return running(await server.start());
    case "server stop":
      return (await server.stop()) ? "The A2A server has stopped." : "The A2A server was not running.";
    case "server restart":
      await server.stop();
      return running(await server.start());
    case "server":
    case "server status": {
      if (!isInstalled(host.runtime)) return withFix(NOT_INSTALLED, host.runtime.commandFor);
      const address = await server.find();
      return address ? running(address) : "The A2A server is installed, and starts when a search needs it.";
    }
    default:
      throw new Error(
        `"${args}" is not an A2A command. Use /gcs install-a2a, or /gcs server start|stop|restart|status.`,
      );
  }
}

async function installWithConsent(
  host: Pick<Host, "runtime" | "say">,
  server: A2aServer,
  ctx: ExtensionCommandContext,
): Promise<string> {
  if (!ctx.hasUI) {
    throw new Error("Installing the A2A server needs your yes. Run /gcs install-a2a in Pi's terminal UI.");
  }
  const folder = a2aFolder(host.runtime);
  const question = `npm will put ${SERVER_PACKAGE} ${SERVER_VERSION}, about 450 MB, in ${folder}. While it runs, the server sends usage statistics to Google, and has no setting to stop that.`;
  if (!(await ctx.ui.confirm("Install Google's A2A server?", question))) return "Nothing was installed.";
  host.say("Installing the A2A server. This can take a few minutes.");
  await server.stop();
  await install(host.runtime);
  return `The A2A server is installed in ${folder}. It starts when a search needs it, or with /gcs server start.`;
}
