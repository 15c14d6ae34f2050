import { randomBytes, randomUUID, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse, STATUS_CODES } from "node:http";
import type { AddressInfo } from "node:net";
import type { Duplex } from "node:stream";
import type { NodeStreamableHTTPServerTransport } from "@modelcontextprotocol/node";
import type { Server } from "@modelcontextprotocol/server";
import type { Bridge, BridgeAddress } from "../../core/bridge.ts";
import { MEBIBYTE } from "../../core/numbers.ts";
import { packagePath } from "../../runtime/package-files.ts";
import { commandForScript } from "../../runtime/processes/own-script.ts";
import { type McpOptions, mcpServerFor } from "./mcp.ts";

type NewServer = (options: McpOptions) => Promise<Server>;

/** Room for a tool call that writes a large file. */
const MAX_REQUEST_BYTES = 64 * MEBIBYTE;
/** The SDK loads while the agent starts, but not so soon as to delay its spawning. */
const PRELOAD_AFTER_MS = 400;

/**
 * An MCP server on loopback, behind a bearer token, through which one agent process calls Pi's tools. An agent
 * speaks HTTP to it, or stdio through a relay that upgrades the connection.
 */
export async function startBridge(): Promise<Bridge> {
  const token = randomBytes(24).toString("hex");
  const transports = new Map<string, NodeStreamableHTTPServerTransport>();
  const relays = new Set<Duplex>();
  let newServer: NewServer | undefined;

  /** The transport answers as SSE at once and sends keep-alives, which lets a call outlast the CLI's HTTP timeouts. */
  async function connect(create: NewServer): Promise<NodeStreamableHTTPServerTransport> {
    const { NodeStreamableHTTPServerTransport } = await import("@modelcontextprotocol/node");
    const transport: NodeStreamableHTTPServerTransport = new NodeStreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void transports.set(id, transport),
      onsessionclosed: (id) => void transports.delete(id),
      maxRequestBodySize: MAX_REQUEST_BYTES,
    });
    const server = await create({ onCancelled: (id) => transport.closeSSEStream(id) });
    await server.connect(transport);
    return transport;
  }

  async function onRequest(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const refusal = refusalOf(request, token);
    if (refusal) return response.writeHead(refusal).end();
    // We never push, and an open GET stream would keep Gemini CLI alive after its input closes.
    if (request.method === "GET") return response.writeHead(405, { allow: "POST, DELETE" }).end();
    const sessionId = request.headers["mcp-session-id"];
    const transport = sessionId ? transports.get(String(sessionId)) : newServer && (await connect(newServer));
    return transport ? transport.handleRequest(request, response) : response.writeHead(404).end();
  }

  async function onUpgrade(request: IncomingMessage, socket: Duplex): Promise<unknown> {
    socket.on("error", () => {}).on("end", () => socket.destroy());
    const refusal = refusalOf(request, token);
    if (refusal || !newServer) return socket.end(`HTTP/1.1 ${refusal ?? 404} ${STATUS_CODES[refusal ?? 404]}\r\n\r\n`);
    const [server, { StdioServerTransport }] = await Promise.all([
      newServer({}),
      import("@modelcontextprotocol/server/stdio"),
    ]);
    if (socket.destroyed) return undefined;
    relays.add(socket);
    socket.on("close", () => {
      relays.delete(socket);
      void server.close();
    });
    socket.write("HTTP/1.1 101 Switching Protocols\r\nConnection: upgrade\r\nUpgrade: mcp-stdio\r\n\r\n");
    return server.connect(new StdioServerTransport(socket, socket, { maxBufferSize: MAX_REQUEST_BYTES }));
  }

  const http = createServer((request, response) => onRequest(request, response).catch(() => response.destroy()));
  http.on("upgrade", (request, socket) => onUpgrade(request, socket).catch(() => socket.destroy()));
  await once(http.listen(0, "127.0.0.1").unref(), "listening");
  setTimeout(() => import("@modelcontextprotocol/node").catch(() => {}), PRELOAD_AFTER_MS).unref();
  return {
    address: addressOf(`http://127.0.0.1:${(http.address() as AddressInfo).port}/mcp`, token),
    serve: (offer, forAgent) =>
      new Promise((onListed) => {
        newServer = (forTransport) => mcpServerFor(offer, onListed, { ...forAgent, ...forTransport });
      }),
    close() {
      http.close();
      http.closeAllConnections();
      for (const relay of relays) relay.destroy();
    },
  };
}

function addressOf(url: string, token: string): BridgeAddress {
  const relay = commandForScript(packagePath("src/backends/bridge/stdio-relay.mjs"));
  const variables = { ...relay.env, PI_BRIDGE_URL: url, PI_BRIDGE_TOKEN: token };
  const env = Object.entries(variables).map(([name, value]) => ({ name, value }));
  return { url, token, stdio: { ...relay, env } };
}

/** MCP requires a local server to refuse web pages. Only a browser sends an origin, so any origin is refused. */
function refusalOf(request: IncomingMessage, token: string): 401 | 403 | undefined {
  if (request.headers.origin !== undefined) return 403;
  return hasToken(request, token) ? undefined : 401;
}

function hasToken(request: IncomingMessage, token: string): boolean {
  const [sent, expected] = [Buffer.from(request.headers.authorization ?? ""), Buffer.from(`Bearer ${token}`)];
  return sent.length === expected.length && timingSafeEqual(sent, expected);
}
