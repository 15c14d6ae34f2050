// `pi-gemini mcp`. A client waits for the list of tools at every start, so the first call loads the rest.

import { Console } from "node:console";
import { randomBytes } from "node:crypto";
import { watchFile } from "node:fs";
import { homedir } from "node:os";
import { pipeline } from "node:stream";
import {
  createRequestStateCodec,
  type Tool as McpTool,
  ProtocolError,
  ProtocolErrorCode,
  Server,
} from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { MEBIBYTE } from "../../core/numbers.ts";
import type { Env, Settings } from "../../core/settings.ts";
import { TOOLS } from "../../features/tools.ts";
import { rootIn } from "../../runtime/environment.ts";
import { runProgram } from "../../runtime/processes/program.ts";
import { packageVersion } from "../../runtime/version.ts";
import { SettingsFile, settingsPathIn } from "../../settings/file.ts";
import { declarationOf, type Tool } from "../../toolbox/define.ts";
import type { McpCalls } from "./calls.ts";
import type { RequestState } from "./client-link.ts";
import { INSTRUCTIONS, PROMPTS, promptNamed } from "./guidance.ts";
import { limitMessages, MAX_MESSAGE_BYTES } from "./message-limit.ts";

/** How long a person has to answer a question. */
const STATE_TTL_SECONDS = 3600;
const SETTINGS_POLL_MS = 2000;
const TOO_LARGE = {
  code: ProtocolErrorCode.InvalidRequest,
  message: `The request is over ${MAX_MESSAGE_BYTES / MEBIBYTE} MiB, so nothing was done. Give large files by their paths.`,
};

const isOffered = ({ isHidden, optIn }: Tool, settings: Settings): boolean =>
  !isHidden?.(settings) && (optIn?.isOn(settings) ?? true);

function listingOf(tool: Tool): McpTool {
  const { parameters, ...declaration } = declarationOf(tool);
  const title = tool.name.replace("gemini", "Gemini").replace("cli", "CLI").replaceAll("_", " ");
  // No tool deletes or overwrites anything, and MCP assumes that one does unless it is read-only.
  const annotations = { ...tool.annotations, destructiveHint: false };
  return { ...declaration, title, inputSchema: parameters as unknown as McpTool["inputSchema"], annotations };
}

/** The list follows the settings, which a command in another process may change. */
function announceToolChanges(server: Server, path: string, offered: () => Tool[]): void {
  const names = (): string => String(offered().map(({ name }) => name));
  let announced = names();
  watchFile(path, { persistent: false, interval: SETTINGS_POLL_MS }, () => {
    if (names() === announced) return;
    announced = names();
    // Sending fails only when the client has gone.
    server.sendToolListChanged().catch(() => {});
  });
}

export const main = (): Promise<void> => runProgram((stop) => serve(process.env, stop).then(() => 0));

/** Serves the tools on stdin and stdout. Resolves once stdin has closed or `stop` has aborted, and no child is left. */
async function serve(env: Env, stop: AbortSignal): Promise<void> {
  // A library that logs would corrupt the protocol.
  globalThis.console = new Console(process.stderr);
  const settingsPath = settingsPathIn(rootIn(homedir()));
  const settings = new SettingsFile(settingsPath, env);
  const offered = (): Tool[] => TOOLS.filter((tool) => isOffered(tool, settings.current));
  const states = createRequestStateCodec<RequestState>({ key: randomBytes(32), ttlSeconds: STATE_TTL_SECONDS });
  let calls: Promise<McpCalls> | undefined;

  const createServer = (era: "legacy" | "modern"): Server => {
    const capabilities = { tools: { listChanged: true }, prompts: {} };
    const options = { capabilities, instructions: INSTRUCTIONS, requestState: { verify: states.verify } };
    const server = new Server({ name: "pi-gemini", title: "Gemini tools", version: packageVersion() }, options);
    announceToolChanges(server, settingsPath, offered);
    server.setRequestHandler("tools/list", () => ({ tools: offered().map(listingOf) }));
    server.setRequestHandler("prompts/list", () => ({ prompts: PROMPTS }));
    server.setRequestHandler("prompts/get", ({ params }) => promptNamed(params.name, params.arguments));
    server.setNotificationHandler("notifications/roots/list_changed", async () => (await calls)?.roots.forget());
    server.setRequestHandler("tools/call", async ({ params }, context) => {
      calls ??= import("./calls.ts").then(({ McpCalls }) => new McpCalls(env));
      const incoming = { server, era, context, sign: states.mint };
      const result = await (await calls).answer(params.name, params.arguments ?? {}, incoming);
      if (!result) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no tool ${params.name}.`);
      return result;
    });
    return server;
  };

  // Sending fails only when the client has gone.
  const messages = limitMessages((id) => void transport.send({ jsonrpc: "2.0", id, error: TOO_LARGE }).catch(() => {}));
  pipeline(process.stdin, messages, () => {});
  // The transport may be handed a few messages at once.
  const transport = new StdioServerTransport(messages, process.stdout, { maxBufferSize: 4 * MAX_MESSAGE_BYTES });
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
