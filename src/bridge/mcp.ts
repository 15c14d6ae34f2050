import type { Server } from "@modelcontextprotocol/server";
import { BRIDGE_NAME } from "../core/agent.ts";
import { type Offer, toolError } from "../core/bridge.ts";

/** An MCP server for one agent session's tools. Pi's schemas pass through as they are. */
export async function mcpServerFor(offer: Offer, onListed: () => void): Promise<Server> {
  const { Server } = await import("@modelcontextprotocol/server");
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
  return server;
}
