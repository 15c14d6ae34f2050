// Hosts Google's A2A server, unpatched, on loopback and behind a token. Its own entry point listens on every
// interface, asks for nothing and lets a caller approve any tool. This is JavaScript because Node strips no types
// under node_modules.
import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

const { entry, addressFile, fingerprint, idleMs, searchTool } = JSON.parse(process.argv[2]);
const { createApp } = await import(pathToFileURL(entry).href);
const app = await createApp();
const token = randomBytes(32).toString("hex");
const expected = Buffer.from(`Bearer ${token}`);
/** The tool behind each call that awaits approval. */
const awaiting = new Map();
let openRequests = 0;
const idle = setTimeout(() => (openRequests > 0 ? idle.refresh() : shutDown()), idleMs);

function shutDown() {
  try {
    if (readFileSync(addressFile, "utf8").includes(token)) rmSync(addressFile);
  } finally {
    process.exit(0);
  }
}

/** The server writes each event whole, so its requests for approval can be read as they are sent. */
function recordAwaitedApprovals(event) {
  const { taskId, status } = JSON.parse(/^data: ([^\n]*)/m.exec(event)?.[1] ?? "{}").result ?? {};
  for (const { data } of status?.message?.parts ?? []) {
    if (data?.status === "awaiting_approval") awaiting.set(`${taskId} ${data.request.callId}`, data.request.name);
  }
}

/** Whatever a caller sends, only a search is approved, and only once. */
function restrictApprovals(message) {
  // A caller's own settings could turn approvals off.
  message.metadata = { coderAgent: { kind: "agent-settings" } };
  for (const { data } of message.parts.filter((part) => part.data)) {
    const call = `${message.taskId} ${data.callId}`;
    if (data.outcome !== "proceed_once" || awaiting.get(call) !== searchTool) data.outcome = "cancel";
    awaiting.delete(call);
  }
}

async function relay(request, response) {
  try {
    // Express leaves alone a body that has been read.
    request.body = await json(request);
    restrictApprovals(request.body.params.message);
  } catch {
    return response.writeHead(400).end();
  }
  const { write } = response;
  response.write = (event, ...rest) => {
    recordAwaitedApprovals(event);
    return write.call(response, event, ...rest);
  };
  app(request, response);
}

const server = createServer((request, response) => {
  const given = Buffer.from(request.headers.authorization ?? "");
  if (given.length !== expected.length || !timingSafeEqual(given, expected)) return response.writeHead(401).end();
  switch (`${request.method} ${request.url}`) {
    case "GET /alive":
      return response.end();
    case "POST /stop":
      return shutDown();
    case "POST /":
      openRequests++;
      response.on("close", () => {
        openRequests--;
        idle.refresh();
      });
      return relay(request, response);
    default:
      return response.writeHead(404).end();
  }
});
// The server abandons a task when the socket that began it closes, so closing is left to the client.
server.keepAliveTimeout = 0;
// A task that is abandoned mid-call leaves a rejection unhandled, which must not end the other tasks.
process.on("unhandledRejection", () => {}).on("SIGTERM", shutDown);

await once(server.listen(0, "127.0.0.1"), "listening");
// The log is for a start that fails. From here on the server would write queries to it, and errors that quote the key.
for (const stream of [process.stdout, process.stderr]) stream.write = () => true;
const address = { pid: process.pid, port: server.address().port, token, fingerprint };
writeFileSync(`${addressFile}.new`, JSON.stringify(address), { mode: 0o600 });
renameSync(`${addressFile}.new`, addressFile);
