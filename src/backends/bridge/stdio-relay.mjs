// Started by an agent that takes MCP servers only over stdio. It joins its stdio to the bridge, byte for byte.
import { request } from "node:http";

const { PI_BRIDGE_URL, PI_BRIDGE_TOKEN } = process.env;
const headers = { authorization: `Bearer ${PI_BRIDGE_TOKEN}`, connection: "upgrade", upgrade: "mcp-stdio" };

request(PI_BRIDGE_URL, { headers, agent: false })
  .on("upgrade", (_response, socket) => {
    socket.on("close", () => process.exit());
    process.stdin.pipe(socket.setNoDelay()).pipe(process.stdout);
  })
  .end();
