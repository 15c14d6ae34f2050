// An MCP server for Pi to connect to, with one tool.
import { fromJsonSchema, McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";

const server = new McpServer({ name: "shout", version: "1" });
const inputSchema = fromJsonSchema({ type: "object", properties: { text: { type: "string" } }, required: ["text"] });
server.registerTool("shout", { description: "Shouts.", inputSchema }, ({ text }) => ({
  content: [{ type: "text", text: `${text.toUpperCase()}${process.env.SHOUT_SUFFIX ?? ""}` }],
}));
await server.connect(new StdioServerTransport());
