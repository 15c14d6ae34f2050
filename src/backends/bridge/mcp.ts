import type { CallToolResult, RequestId, Server, Tool } from "@modelcontextprotocol/server";
import { BRIDGE_NAME, type BridgeOffer, type BridgeResult, bridgeError, type ServeOptions } from "../../core/bridge.ts";
import { packageVersion } from "../../runtime/version.ts";

export interface McpOptions extends ServeOptions {
  /** A cancelled call gets no response, so the transport must free whatever was waiting for one. */
  onCancelled?(id: RequestId): void;
}

/** An MCP server for one agent session's tools. */
export async function mcpServerFor(offer: BridgeOffer, onListed: () => void, options: McpOptions): Promise<Server> {
  const { ProtocolError, ProtocolErrorCode, Server } = await import("@modelcontextprotocol/server");
  const server = new Server({ name: BRIDGE_NAME, version: packageVersion() }, { capabilities: { tools: {} } });
  server.setRequestHandler("tools/list", () => {
    onListed();
    const tools = offer.tools.map(({ name, description, parameters }) => ({
      name,
      description,
      inputSchema: inputSchemaOf(parameters),
      _meta: { "antigravity/alwaysLoad": true },
    }));
    return { tools };
  });
  server.setRequestHandler("tools/call", async ({ params }, { mcpReq, http }) => {
    // Gemini CLI adds this parameter to every schema, and forwards it.
    const { wait_for_previous: _, ...args } = params.arguments ?? {};
    if (!offer.tools.some(({ name }) => name === params.name)) {
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no tool ${params.name}.`);
    }
    const cancelled = AbortSignal.any([mcpReq.signal, ...(http?.req ? [http.req.signal] : [])]);
    const result = await unlessCancelled(cancelled, (signal) => offer.call(params.name, args, signal));
    if (cancelled.aborted) options.onCancelled?.(mcpReq.id);
    return options.plainResults ? asPlainResult(result) : { ...result };
  });
  return server;
}

/** The call gets a signal of its own, since `cancelled` also aborts when a connection closes after the result. */
async function unlessCancelled(
  cancelled: AbortSignal,
  call: (signal: AbortSignal) => Promise<BridgeResult>,
): Promise<BridgeResult> {
  const refusal = bridgeError("The call was cancelled.");
  if (cancelled.aborted) return refusal;
  const controller = new AbortController();
  const { promise: refused, resolve } = Promise.withResolvers<BridgeResult>();
  const cancel = (): void => {
    controller.abort();
    resolve(refusal);
  };
  cancelled.addEventListener("abort", cancel);
  try {
    return await Promise.race([call(controller.signal), refused]);
  } finally {
    cancelled.removeEventListener("abort", cancel);
  }
}

/** JSON Schema lets a property's schema be `true` or `false`. MCP does not, and a client then drops every tool. */
function inputSchemaOf(parameters: { properties?: object }): Tool["inputSchema"] {
  const allowed = Object.entries(parameters.properties ?? {}).filter(([, schema]) => schema !== false);
  const properties = Object.fromEntries(allowed.map(([name, schema]) => [name, schema === true ? {} : schema]));
  return { ...parameters, properties, type: "object" };
}

/** The empty structured content stops a client from parsing text that happens to be JSON, such as `42`. */
function asPlainResult({ content, isError }: BridgeResult): CallToolResult {
  return { content: isError ? [{ type: "text", text: "Error:" }, ...content] : content, structuredContent: {} };
}
