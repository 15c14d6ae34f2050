import { Agent, type IncomingMessage, request } from "node:http";
import { Readable } from "node:stream";

/** The contents of the address file that the launcher writes. */
export interface Address {
  pid: number;
  port: number;
  token: string;
  /** A digest of the sign-in that the server started with. */
  fingerprint: string;
}

/**
 * One caller's own connections to the server. The global `fetch` will not do: it may go through a proxy, and it shares
 * and closes sockets, while the server ties a task's life to the socket that began it.
 */
export class Loopback {
  readonly url: string;
  readonly #token: string;
  readonly #agent = new Agent({ keepAlive: true });

  constructor({ port, token }: Address) {
    this.url = `http://127.0.0.1:${port}/`;
    this.#token = token;
  }

  readonly fetch: typeof fetch = async (url, { method, headers, body, signal } = {}) => {
    const sent = { ...Object.fromEntries(new Headers(headers)), authorization: `Bearer ${this.#token}` };
    const reply = await new Promise<IncomingMessage>((resolve, reject) => {
      const options = { method, headers: sent, agent: this.#agent, signal: signal ?? undefined };
      request(String(url), options, resolve).on("error", reject).end(body);
    });
    const init = { status: reply.statusCode, headers: { "content-type": reply.headers["content-type"] ?? "" } };
    return new Response(Readable.toWeb(reply) as ReadableStream, init);
  };

  close(): void {
    this.#agent.destroy();
  }
}
