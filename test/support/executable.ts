// Drives the `pi-gemini` executable, from a shell and through the official MCP client.
import { join } from "node:path";
import { Client, type ClientOptions } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { execa } from "execa";
import { PACKAGE, type Sandbox } from "./sandbox.ts";

export const EXECUTABLE = join(PACKAGE, "bin/pi-gemini.cjs");

/** Resolves to `{ stdout, stderr, exitCode }`. The options are execa's, such as `input`. */
export const runShell = (box: Sandbox, args: string[], { executable = EXECUTABLE, ...options }: any = {}) =>
  execa(executable, args, {
    cwd: box.project,
    env: box.env,
    extendEnv: false,
    reject: false,
    ...(options.input === undefined && { stdin: "ignore" }),
    ...options,
  });

export interface McpOptions extends ClientOptions {
  executable?: string;
  cwd?: string;
  /** Answers the server's requests, by method. */
  handlers?: Record<string, (request) => unknown>;
}

export async function connectMcp(box: Sandbox, options: McpOptions = {}) {
  const { executable = EXECUTABLE, cwd = box.project, handlers = {}, ...clientOptions } = options;
  const client = new Client({ name: "test", version: "1" }, clientOptions);
  for (const [method, handler] of Object.entries(handlers)) client.setRequestHandler(method, handler);
  await client.connect(new StdioClientTransport({ command: executable, args: ["mcp"], cwd, env: box.env }));
  const { tools } = await client.listTools();
  return {
    client,
    tools,
    async use(name: string, args: object = {}, requestOptions?: object): Promise<any> {
      const result = await client.callTool({ name, arguments: args }, requestOptions);
      return { ...result, text: result.content[0].text };
    },
  };
}

/** What a client sends to open a connection, as lines for the server's stdin. */
export const mcpOpening = (...requests: [method: string, params?: object][]): string =>
  [
    {
      id: 0,
      method: "initialize",
      params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } },
    },
    { method: "notifications/initialized" },
    ...requests.map(([method, params], index) => ({ id: index + 1, method, params })),
  ]
    .map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`)
    .join("");
