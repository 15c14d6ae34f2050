// Hosts Google's A2A server, unpatched, on loopback and behind a token. Its own entry point listens on every
// interface and asks for nothing. This is JavaScript because Node strips no types under node_modules.
import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { pathToFileURL } from "node:url";

const { entry, addressFile, fingerprint, idleMs } = JSON.parse(process.argv[2]);
const { createApp } = await import(pathToFileURL(entry).href);
const app = await createApp();
const token = randomBytes(32).toString("hex");
const expected = Buffer.from(`Bearer ${token}`);
let openRequests = 0;
const idle = setTimeout(() => (openRequests > 0 ? idle.refresh() : leave()), idleMs);

function leave() {
  try {
    if (readFileSync(addressFile, "utf8").includes(token)) rmSync(addressFile);
  } finally {
    process.exit(0);
  }
}

const server = createServer((request, response) => {
  const given = Buffer.from(request.headers.authorization ?? "");
  if (given.length !== expected.length || !timingSafeEqual(given, expected)) return response.writeHead(401).end();
  switch (`${request.method} ${request.url}`) {
    case "GET /alive":
      return response.end();
    case "POST /stop":
      return leave();
    case "POST /":
      openRequests++;
      response.on("close", () => {
        openRequests--;
        idle.refresh();
      });
      return app(request, response);
    default:
      return response.writeHead(404).end();
  }
});
// The server abandons a task when the socket that began it closes, so closing is left to the client.
server.keepAliveTimeout = 0;
// A task that is abandoned mid-call leaves a rejection unhandled, which must not end the other tasks.
process.on("unhandledRejection", () => {}).on("SIGTERM", leave);

await once(server.listen(0, "127.0.0.1"), "listening");
const address = { pid: process.pid, port: server.address().port, token, fingerprint };
writeFileSync(`${addressFile}.new`, JSON.stringify(address), { mode: 0o600 });
renameSync(`${addressFile}.new`, addressFile);
