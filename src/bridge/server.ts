import { randomBytes, randomUUID, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { NodeStreamableHTTPServerTransport } from "@modelcontextprotocol/node";
import { BRIDGE_NAME } from "../core/agent.ts";
import { type Bridge, type Offer, toolError } from "../core/bridge.ts";

/** Room for a tool call that writes a large file. */
const MAX_REQUEST_BYTES = 64 * 1024 * 1024;

const loadSdk = () => Promise.all([import("@modelcontextprotocol/server"), import("@modelcontextprotocol/node")]);

/** An MCP server on loopback, behind a bearer token, through which one agent process calls Pi's tools. */
export async function startBridge(): Promise<Bridge> {
  const token = randomBytes(24).toString("hex");
  const transports = new Map<string, NodeStreamableHTTPServerTransport>();
  let current: { offer: Offer; onListed(): void } | undefined;

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    if (!hasToken(request, token)) return response.writeHead(401).end();
    // We never push, and an open GET stream would keep Gemini CLI alive after its input closes.
    if (request.method === "GET") return response.writeHead(405).end();
    const sessionId = request.headers["mcp-session-id"];
    const transport = sessionId ? transports.get(String(sessionId)) : current && (await connect(current, transports));
    return transport ? transport.handleRequest(request, response) : response.writeHead(404).end();
  }

  const server = createServer((request, response) => handle(request, response).catch(() => response.destroy()));
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  // Loaded while the agent starts, but only after it has been spawned.
  setTimeout(() => loadSdk().catch(() => {}), 400).unref();
  return {
    address: { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`, token },
    serve: (offer) =>
      new Promise((onListed) => {
        current = { offer, onListed };
      }),
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

function hasToken(request: IncomingMessage, token: string): boolean {
  const [sent, expected] = [Buffer.from(request.headers.authorization ?? ""), Buffer.from(`Bearer ${token}`)];
  return sent.length === expected.length && timingSafeEqual(sent, expected);
}

/** The transport answers as SSE at once and sends keep-alives, which lets a call outlast the CLI's HTTP timeouts. */
async function connect(
  { offer, onListed }: { offer: Offer; onListed(): void },
  transports: Map<string, NodeStreamableHTTPServerTransport>,
): Promise<NodeStreamableHTTPServerTransport> {
  const [{ Server }, { NodeStreamableHTTPServerTransport }] = await loadSdk();
  const server = new Server({ name: BRIDGE_NAME, version: "1" }, { capabilities: { tools: {} } });
  server.setRequestHandler("tools/list", () => {
    onListed();
    const tools = offer.tools.map(({ name, description, parameters }) => ({
      name,
      description,
      inputSchema: { ...parameters, type: "object" as const },
      _meta: { "antigravity/alwaysLoad": true },
    }));
    return { tools };
  });
  server.setRequestHandler("tools/call", async ({ params }) => {
    // Gemini CLI adds this parameter to every schema, and forwards it.
    const { wait_for_previous: _, ...args } = params.arguments ?? {};
    const isOffered = offer.tools.some(({ name }) => name === params.name);
    return { ...(isOffered ? await offer.call(params.name, args) : toolError(`There is no tool ${params.name}.`)) };
  });
  const transport: NodeStreamableHTTPServerTransport = new NodeStreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
    onsessioninitialized: (id) => void transports.set(id, transport),
    onsessionclosed: (id) => void transports.delete(id),
    maxRequestBodySize: MAX_REQUEST_BYTES,
  });
  await server.connect(transport);
  return transport;
}
