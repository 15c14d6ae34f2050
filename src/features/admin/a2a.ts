import {
  a2aFolder,
  install,
  isInstalled,
  NOT_INSTALLED,
  SERVER_PACKAGE,
  SERVER_VERSION,
} from "../../backends/gemini-cli/a2a/install.ts";
import type { Address } from "../../backends/gemini-cli/a2a/loopback.ts";
import { A2aServer } from "../../backends/gemini-cli/a2a/server.ts";
import { withFix } from "../../core/fix.ts";
import type { Admin } from "./admin.ts";
import { keywords, UsageError } from "./words.ts";

type A2aAdmin = Pick<Admin, "runtime" | "ui">;

const running = ({ port, pid }: Address): string => `The A2A server is running on 127.0.0.1:${port} (process ${pid}).`;

export async function runA2a(admin: A2aAdmin, words: string[]): Promise<string> {
  const { runtime } = admin;
  const server = new A2aServer(runtime);
  const [action = "status"] = keywords(words, 1);
  switch (action) {
    case "install":
      return installWithConsent(admin, server);
    case "start":
      return running(await server.start());
    case "stop":
      return (await server.stop()) ? "The A2A server has stopped." : "The A2A server was not running.";
    case "restart":
      await server.stop();
      return running(await server.start());
    case "status": {
      if (!isInstalled(runtime)) return withFix(NOT_INSTALLED, runtime.commandFor);
      const address = await server.find();
      return address ? running(address) : "The A2A server is installed, and starts when a search needs it.";
    }
    default:
      throw new UsageError(`The A2A server takes install, or start|stop|restart|status, and not "${action}".`);
  }
}

async function installWithConsent({ runtime, ui }: A2aAdmin, server: A2aServer): Promise<string> {
  if (!ui.confirm) throw new Error("Installing the A2A server needs your yes, so run this in a terminal.");
  const folder = a2aFolder(runtime);
  const question = `npm will put ${SERVER_PACKAGE} ${SERVER_VERSION}, about 450 MB, in ${folder}. While it runs, the server sends usage statistics to Google, and has no setting to stop that.`;
  if (!(await ui.confirm("Install Google's A2A server?", question))) return "Nothing was installed.";
  ui.say("Installing the A2A server. This can take a few minutes.");
  await server.stop();
  await install(runtime);
  return `The A2A server is installed in ${folder}. It starts when a search needs it.`;
}
