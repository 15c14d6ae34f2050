// `pi-gemini mcp`. A client waits for the list of tools at every start, so this is a bundle of its own, and
// the first call loads the rest.
import { Console } from "node:console";
import { homedir } from "node:os";
import { type Tool as McpTool, ProtocolError, ProtocolErrorCode, Server } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import type { Env, Settings } from "../../core/settings.ts";
import { TOOLS } from "../../features/tools.ts";
import { rootIn } from "../../runtime/environment.ts";
import { packageVersion } from "../../runtime/version.ts";
import { SettingsFile, settingsPathIn } from "../../settings/file.ts";
import { declarationOf, type Tool } from "../../toolbox/define.ts";
import { runProgram } from "../program.ts";
import type { McpCalls } from "./calls.ts";

type ImportCalls = () => Promise<{ McpCalls: typeof McpCalls }>;

const isOffered = ({ isHidden, optIn }: Tool, settings: Settings): boolean =>
  !isHidden?.(settings) && (optIn?.isOn(settings) ?? true);

function listingOf(tool: Tool): McpTool {
  const { parameters, ...declaration } = declarationOf(tool);
  const { annotations } = tool;
  const properties = { ...tool.outputSchema.properties, text: { type: "string" } };
  const outputSchema = { ...tool.outputSchema, properties };
  return { ...declaration, inputSchema: parameters, outputSchema, annotations } as unknown as McpTool;
}

export const main = (importCalls: ImportCalls): Promise<void> =>
  runProgram((stop) => serve(process.env, importCalls, stop).then(() => 0));

/** Serves the tools on stdin and stdout. Resolves once stdin has closed or `stop` has aborted, and no child is left. */
async function serve(env: Env, importCalls: ImportCalls, stop: AbortSignal): Promise<void> {
  // A library that logs would corrupt the protocol.
  globalThis.console = new Console(process.stderr);
  const settings = new SettingsFile(settingsPathIn(rootIn(homedir())), env);
  let calls: Promise<McpCalls> | undefined;

  const createServer = (era: "legacy" | "modern"): Server => {
    const server = new Server({ name: "pi-gemini", version: packageVersion() }, { capabilities: { tools: {} } });
    server.setRequestHandler("tools/list", () => ({
      tools: TOOLS.filter((tool) => isOffered(tool, settings.current)).map(listingOf),
    }));
    server.setRequestHandler("tools/call", async ({ params }, context) => {
      calls ??= importCalls().then(({ McpCalls }) => new McpCalls(env));
      const result = await (await calls).answer(params.name, params.arguments ?? {}, { server, era, context });
      if (!result) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no tool ${params.name}.`);
      return result;
    });
    return server;
  };

  const transport = new StdioServerTransport(process.stdin, process.stdout);
  serveStdio(({ era }) => createServer(era), { transport, onerror: ({ message }) => console.error(message) });
  await new Promise<void>((resolve) => {
    const { onclose } = transport;
    transport.onclose = () => {
      onclose?.();
      resolve();
    };
    stop.addEventListener("abort", () => void transport.close());
  });
  await (await calls)?.close();
}
