// A scripted stand-in for the Gemini API, on loopback. The tests, the demo and the benchmark all use it.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

export interface ApiRequest {
  /** `chat` is any streamed call, `search` any call with Google Search on, `side` the CLI's own helper calls. */
  kind: "chat" | "search" | "count" | "side";
  model: string;
  body: any;
  bytes: number;
  headers: Record<string, unknown>;
  system: string;
  /** The text of the newest message. */
  prompt: string;
  /** All messages as JSON, for counting what the model can see. */
  history: string;
  /** The tool results in the newest message. */
  results: { name: string; response: any }[];
  tools: string[];
  /** Set when the client hung up before the reply was complete. */
  abandoned?: boolean;
}

export interface Reply {
  /** Each entry is the parts of one streamed chunk. */
  chunks?: object[][];
  finishReason?: string | null;
  groundingMetadata?: object;
  usage?: object;
  status?: number;
  json?: unknown;
  delayMs?: number;
  gapMs?: number;
  /** After the chunks, `cut` drops the connection and `hang` leaves it open. */
  ending?: "cut" | "hang";
}

export type Script = (request: ApiRequest) => Reply | undefined | Promise<Reply | undefined>;

export const say = (...texts: string[]): Reply => ({ chunks: texts.map((text) => [{ text }]) });
export const think = (text: string): Reply => ({ chunks: [[{ text, thought: true }]] });
export const callPart = (name: string, args: object = {}) => ({
  functionCall: { name, args },
  thoughtSignature: "c2lnbmVk",
});
export const call = (name: string, args: object = {}): Reply => ({ chunks: [[callPart(name, args)]] });
/** Streams the texts and then goes quiet, or drops the connection. */
export const unfinished = (ending: "cut" | "hang", ...texts: string[]): Reply => ({
  ...say(...texts),
  finishReason: null,
  ending,
});

const STATUS_NAMES = {
  400: "INVALID_ARGUMENT",
  401: "UNAUTHENTICATED",
  403: "PERMISSION_DENIED",
  404: "NOT_FOUND",
  429: "RESOURCE_EXHAUSTED",
  500: "INTERNAL",
  503: "UNAVAILABLE",
};

export const refuse = (code: number, message: string, details?: object[]): Reply => ({
  status: code,
  json: { error: { code, message, status: STATUS_NAMES[code], details } },
});

export const dailyQuota = (): Reply =>
  refuse(429, "You exceeded your current quota.", [
    {
      "@type": "type.googleapis.com/google.rpc.QuotaFailure",
      violations: [{ quotaId: "GenerateRequestsPerDayPerProjectPerModel-FreeTier", quotaValue: "20" }],
    },
    { "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: "36s" },
  ]);

/** A grounded answer in which each claim is backed by its own source. */
export function grounded(claims: [claim: string, url: string][], queries = ["scripted query"]): Reply {
  let offset = 0;
  const groundingSupports = claims.map(([text], index) => {
    const segment = { startIndex: offset, endIndex: offset + Buffer.byteLength(text), text };
    offset = segment.endIndex + 1;
    return { segment, groundingChunkIndices: [index] };
  });
  const groundingChunks = claims.map(([, uri]) => ({ web: { uri, title: new URL(uri).hostname } }));
  return {
    ...say(claims.map(([text]) => text).join(" ")),
    groundingMetadata: { webSearchQueries: queries, groundingChunks, groundingSupports },
  };
}

function defaultReply(request: ApiRequest): Reply {
  switch (request.kind) {
    case "count":
      return { json: { totalTokens: Math.ceil(request.bytes / 4) } };
    case "search":
      return grounded([["A scripted fact.", "https://facts.example/scripted"]]);
    case "side":
      return say(
        JSON.stringify({
          complexity_reasoning: "scripted",
          complexity_score: 1,
          unproductive_state_analysis: "scripted",
          unproductive_state_confidence: 0,
        }),
      );
    case "chat":
      return say(request.results.length > 0 ? "Done." : "Scripted answer.");
  }
}

function parseRequest(url: string, headers: ApiRequest["headers"], raw: Buffer): ApiRequest {
  const [, model = "", method] = /models\/([^:]+):(\w+)/.exec(url) ?? [];
  const body = JSON.parse(raw.toString() || "{}");
  const textOf = (parts = []) => parts.flatMap((part) => part.text ?? []).join("\n");
  const newest = body.contents?.at(-1)?.parts ?? [];
  const isSearch = body.tools?.some((tool) => tool.googleSearch);
  return {
    kind: isSearch ? "search" : ({ streamGenerateContent: "chat", countTokens: "count" }[method] ?? "side"),
    model,
    body,
    bytes: raw.length,
    headers,
    system: textOf(body.systemInstruction?.parts),
    prompt: textOf(newest),
    history: JSON.stringify(body.contents ?? []),
    results: newest.flatMap((part) => part.functionResponse ?? []),
    tools: (body.tools ?? []).flatMap((tool) => tool.functionDeclarations ?? []).map(({ name }) => name),
  };
}

function candidates(reply: Reply, request: ApiRequest): object[] {
  const { chunks = [], finishReason = "STOP", groundingMetadata } = reply;
  const promptTokenCount = Math.ceil(request.bytes / 4);
  const candidatesTokenCount = Math.ceil(JSON.stringify(chunks).length / 4);
  const usageMetadata = reply.usage ?? {
    promptTokenCount,
    candidatesTokenCount,
    totalTokenCount: promptTokenCount + candidatesTokenCount,
  };
  return chunks.map((parts, index) => {
    const content = { role: "model", parts };
    const isLast = index === chunks.length - 1 && finishReason;
    return isLast
      ? { candidates: [{ content, finishReason, groundingMetadata }], usageMetadata }
      : { candidates: [{ content }] };
  });
}

export async function startGeminiApi(script?: Script) {
  const api = {
    url: "",
    /** Replace it at any time. Where it returns nothing, a plain default answers. */
    script,
    requests: [] as ApiRequest[],
    get chats(): ApiRequest[] {
      return api.requests.filter(({ kind }) => kind === "chat");
    },
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
  const server = createServer(async (incoming, response) => {
    const raw = await buffer(incoming).catch(() => undefined);
    if (!raw) return;
    const request = parseRequest(incoming.url ?? "", incoming.headers, raw);
    api.requests.push(request);
    response.on("close", () => {
      request.abandoned = !response.writableEnded;
    });
    const reply = (await api.script?.(request)) ?? defaultReply(request);
    if (reply.delayMs) await sleep(reply.delayMs);

    if (reply.json !== undefined || !incoming.url?.includes("stream")) {
      const [whole] = candidates({ ...reply, chunks: [reply.chunks?.flat() ?? []] }, request);
      if (reply.ending === "hang") return;
      response.writeHead(reply.status ?? 200, { "content-type": "application/json" });
      response.end(JSON.stringify(reply.json ?? whole));
      return;
    }
    response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
    for (const event of candidates(reply, request)) {
      // Gemini CLI cannot read these two unescaped.
      const json = JSON.stringify(event).replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029");
      response.write(`data: ${json}\n\n`);
      if (reply.gapMs) await sleep(reply.gapMs);
    }
    if (reply.ending === "cut") setTimeout(() => response.destroy(), 100);
    else if (reply.ending !== "hang") response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  api.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return api;
}
