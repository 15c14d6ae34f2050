import { once } from "node:events";
import { request } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { startBridge } from "../../src/backends/bridge/server.ts";
import { bridgeError } from "../../src/core/bridge.ts";

test("the bridge wants its token, keeps each session on its own offer, and refuses an unknown tool", async () => {
  const bridge = await startBridge();
  onTestFinished(bridge.close);
  const post = (method: string, params: object, headers: object) =>
    fetch(bridge.address.url, {
      method: "POST",
      headers: { "content-type": "application/json", accept: "application/json, text/event-stream", ...headers },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
    });
  const hello = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } };
  const authorization = `Bearer ${bridge.address.token}`;
  const connect = async (text: string) => {
    const tools = [{ name: "echo", description: "", parameters: {} }];
    bridge.serve({ tools, call: async () => ({ content: [{ type: "text", text }], isError: false }) });
    const id = (await post("initialize", hello, { authorization })).headers.get("mcp-session-id");
    return async (name: string) => (await post("tools/call", { name }, { authorization, "mcp-session-id": id })).text();
  };

  const [older, newer] = [await connect("from the older offer"), await connect("from the newer offer")];
  expect(await older("echo")).toContain("from the older offer");
  expect(await newer("echo")).toContain("from the newer offer");
  expect(await newer("other")).toContain("There is no tool other.");
  expect(new URL(bridge.address.url).hostname).toBe("127.0.0.1");
  for (const headers of [{}, { authorization: "Bearer wrong" }])
    expect((await post("initialize", hello, headers)).status).toBe(401);
});

/** A bridge whose one tool answers only when it is given `text`. */
async function openBridge() {
  const bridge = await startBridge();
  onTestFinished(bridge.close);
  const signals: AbortSignal[] = [];
  bridge.serve({
    tools: [{ name: "slow", description: "", parameters: {} }],
    call(_, { text }, signal) {
      signals.push(signal);
      return text ? Promise.resolve(bridgeError(String(text))) : new Promise(() => {});
    },
  });
  const { url, token } = bridge.address;
  return { url, authorization: `Bearer ${token}`, signals };
}
const frame = (method: string, params: object, id?: number) => JSON.stringify({ jsonrpc: "2.0", id, method, params });
const HELLO = frame(
  "initialize",
  { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "t", version: "1" } },
  1,
);
const slowCall = (id: number, args = {}) => frame("tools/call", { name: "slow", arguments: args }, id);
const cancel = (requestId: number) => frame("notifications/cancelled", { requestId });

test("over HTTP, a cancellation or a dropped request aborts that call alone, and an answered call never", async () => {
  const { url, authorization, signals } = await openBridge();
  const headers = {
    authorization,
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
  };
  const post = (body: string, signal?: AbortSignal) => fetch(url, { method: "POST", headers, body, signal });
  headers["mcp-session-id"] = (await post(HELLO)).headers.get("mcp-session-id");
  const aborted = () => signals.map((signal) => signal.aborted);

  expect(await (await post(slowCall(2, { text: "no" }))).text()).toContain('"isError":true');
  const dropped = new AbortController();
  const [cancelled] = [await post(slowCall(3)), await post(slowCall(4), dropped.signal)];
  await expect.poll(aborted).toEqual([false, false, false]);
  await post(cancel(3));
  expect(await cancelled.text()).not.toContain("result");
  expect(aborted()).toEqual([false, true, false]);
  dropped.abort();
  await expect.poll(aborted).toEqual([false, true, true]);
});

test("over stdio, a cancellation or a closed connection aborts the calls that wait", async () => {
  const { url, authorization, signals } = await openBridge();
  const headers = { authorization, connection: "upgrade", upgrade: "mcp-stdio" };
  const [, socket] = await once(request(url, { headers, agent: false }).end(), "upgrade");
  const aborted = () => signals.map((signal) => signal.aborted);
  socket.resume().write(`${[HELLO, slowCall(2, { text: "no" }), slowCall(3), slowCall(4)].join("\n")}\n`);
  await expect.poll(aborted).toEqual([false, false, false]);
  socket.write(`${cancel(3)}\n`);
  await expect.poll(aborted).toEqual([false, true, false]);
  socket.destroy();
  await expect.poll(aborted).toEqual([false, true, true]);
});

test("a request with an origin is turned away, token or not, over HTTP and stdio", async () => {
  const { url, authorization } = await openBridge();
  for (const transport of [{}, { connection: "upgrade", upgrade: "mcp-stdio" }]) {
    const headers = { authorization, origin: "https://page.example", ...transport };
    const [response] = await once(request(url, { method: "POST", headers, agent: false }).end(), "response");
    expect(response.resume().statusCode).toBe(403);
  }
});

const MCP_HEADERS = { "content-type": "application/json", accept: "application/json, text/event-stream" };
const messageIn = async (response: Response) => JSON.parse(/^data: (.+)$/m.exec(await response.text())[1]);

test("sessions, ping and protocol errors follow the MCP specification", async () => {
  const { url, authorization } = await openBridge();
  const common = { authorization, ...MCP_HEADERS };
  const send = (method: string, headers: object, body?: string) =>
    fetch(url, { method, headers: { ...common, ...headers }, body });
  const ping = frame("ping", {}, 2);

  const hello = await send("POST", {}, HELLO);
  const session = { "mcp-session-id": hello.headers.get("mcp-session-id") };
  expect((await messageIn(hello)).result.serverInfo.version).toBe(manifest.version);
  expect((await send("POST", session, frame("notifications/initialized", {}))).status).toBe(202);
  expect((await messageIn(await send("POST", session, ping))).result).toEqual({});
  const unknownTool = await send("POST", session, frame("tools/call", { name: "other" }, 3));
  expect((await messageIn(unknownTool)).error.code).toBe(-32602);
  expect((await send("POST", {}, ping)).status).toBe(400);
  expect((await send("POST", { ...session, "mcp-protocol-version": "1999-01-01" }, ping)).status).toBe(400);
  expect((await send("GET", session)).status).toBe(405);
  expect((await send("DELETE", session)).status).toBe(200);
  expect((await send("POST", session, ping)).status).toBe(404);
});

test("over stdio, a call may be as large as over HTTP", async () => {
  const { url, authorization, signals } = await openBridge();
  const headers = { authorization, connection: "upgrade", upgrade: "mcp-stdio" };
  const [, socket] = await once(request(url, { headers, agent: false }).end(), "upgrade");
  socket.on("error", () => {}).resume();
  socket.write(`${HELLO}\n${slowCall(2, { file: "x".repeat(12 * 1024 * 1024) })}\n`);
  await expect.poll(() => signals, { timeout: 10_000 }).toHaveLength(1);
});

test.for([
  [{}, { content: [{ text: "No such file." }], isError: true }],
  [{ plainResults: true }, { content: [{ text: "Error:" }, { text: "No such file." }], structuredContent: {} }],
])("over HTTP, an agent served with %j gets its errors in that form", async ([options, result]) => {
  const bridge = await startBridge();
  onTestFinished(bridge.close);
  const tools = [{ name: "read", description: "", parameters: {} }];
  bridge.serve({ tools, call: async () => bridgeError("No such file.") }, options);
  const { url, token } = bridge.address;
  const headers = { authorization: `Bearer ${token}`, ...MCP_HEADERS };
  const hello = await fetch(url, { method: "POST", headers, body: HELLO });
  headers["mcp-session-id"] = hello.headers.get("mcp-session-id");
  const response = await fetch(url, { method: "POST", headers, body: frame("tools/call", { name: "read" }, 2) });
  expect((await messageIn(response)).result).toMatchObject(result);
});
