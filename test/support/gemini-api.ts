// A scripted stand-in for the Gemini API, Vertex and Code Assist, on one loopback port.
// The tests, the demo and the benchmark all use it.
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { type ApiRequest, parseRequest } from "./api-request.ts";
import { type ApiRules, refusalOf } from "./api-rules.ts";
import { accountOfToken, accountReply } from "./code-assist.ts";
import { FilesApi } from "./files-api.ts";
import { InteractionsApi } from "./interactions-api.ts";

export type { ApiRequest };

export interface Reply {
  /** Each entry is the parts of one streamed chunk. */
  chunks?: object[][];
  /** Whole events, such as recorded ones, in place of those that are made from the other fields. */
  events?: object[];
  finishReason?: string | null;
  finishMessage?: string;
  groundingMetadata?: object;
  /** Sent in the first chunk only, as Google may. */
  urlContextMetadata?: object;
  usage?: object;
  status?: number;
  json?: unknown;
  html?: string;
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

/** Ends the texts for one of Google's reasons, such as `SAFETY`. With no text, the candidate has no parts. */
export const finish = (finishReason: string, ...texts: string[]): Reply => ({
  chunks: texts.length > 0 ? say(...texts).chunks : [[]],
  finishReason,
});
/** What a proxy or a captive portal sends in place of Google's reply. */
export const webPage = (status: number): Reply => ({
  status,
  html: "<!DOCTYPE html>\n<html><head><style>body { margin: 0 }</style></head><body><h1>Gateway</h1></body></html>\n",
});

const STATUS_NAMES = {
  400: "INVALID_ARGUMENT",
  401: "UNAUTHENTICATED",
  403: "PERMISSION_DENIED",
  404: "NOT_FOUND",
  429: "RESOURCE_EXHAUSTED",
  499: "CANCELLED",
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

/** An answer with URL context. Google answers with HTTP 200 whatever became of the address. */
export const retrieved = (
  retrievedUrl: string,
  status: "SUCCESS" | "ERROR" | "PAYWALL" | "UNSAFE",
  ...texts: string[]
): Reply => ({
  ...say(...texts),
  groundingMetadata: status === "SUCCESS" ? { groundingChunks: [{ web: { uri: retrievedUrl } }] } : undefined,
  urlContextMetadata: { urlMetadata: [{ retrievedUrl, urlRetrievalStatus: `URL_RETRIEVAL_STATUS_${status}` }] },
});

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

/** Each endpoint names the tier that served a request in its own way. */
function tierOf({ endpoint, body, headers }: ApiRequest): object {
  if (endpoint === "gemini-api") return { serviceTier: body.serviceTier ?? "standard" };
  return { trafficType: headers["x-vertex-ai-llm-shared-request-type"] === "flex" ? "ON_DEMAND_FLEX" : "ON_DEMAND" };
}

function candidates(reply: Reply, request: ApiRequest): object[] {
  if (reply.events) return reply.events;
  const { chunks = [], finishReason = "STOP", finishMessage, groundingMetadata } = reply;
  const promptTokenCount = Math.ceil(request.bytes / 4);
  let charactersSent = 1;
  return chunks.map((parts, index) => {
    const content = parts.length > 0 ? { role: "model", parts } : { role: "model" };
    const urlContextMetadata = index === 0 ? reply.urlContextMetadata : undefined;
    const isLast = index === chunks.length - 1 && finishReason;
    const ending = isLast && { finishReason, finishMessage, groundingMetadata };
    charactersSent += JSON.stringify(parts).length + 1;
    const candidatesTokenCount = Math.ceil(charactersSent / 4);
    const soFar = { promptTokenCount, candidatesTokenCount, totalTokenCount: promptTokenCount + candidatesTokenCount };
    // The Gemini API counts in every chunk, and Vertex only in the last.
    const counts = isLast || request.endpoint === "gemini-api" ? (reply.usage ?? soFar) : {};
    return {
      candidates: [{ content, urlContextMetadata, ...ending }],
      usageMetadata: { ...tierOf(request), ...counts },
    };
  });
}

async function send(reply: Reply, request: ApiRequest, response: ServerResponse): Promise<void> {
  const wrap = (event: object) => (request.endpoint === "code-assist" ? { response: event, traceId: "trace" } : event);
  if (reply.delayMs) await sleep(reply.delayMs);
  if (reply.html !== undefined) {
    response.writeHead(reply.status ?? 200, { "content-type": "text/html" }).end(reply.html);
    return;
  }
  if (reply.json !== undefined || !request.path.includes("stream")) {
    const [whole] = candidates({ ...reply, chunks: [reply.chunks?.flat() ?? []] }, request);
    if (reply.ending === "hang") return;
    response.writeHead(reply.status ?? 200, { "content-type": "application/json" });
    response.end(JSON.stringify(reply.json ?? wrap(whole)));
    return;
  }
  response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
  for (const event of candidates(reply, request)) {
    // Gemini CLI cannot read these two unescaped.
    const json = JSON.stringify(wrap(event)).replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029");
    response.write(`data: ${json}\n\n`);
    if (reply.gapMs) await sleep(reply.gapMs);
  }
  if (reply.ending === "cut") setTimeout(() => response.destroy(), 100);
  else if (reply.ending !== "hang") response.end();
}

export async function startGeminiApi(script?: Script, rules: ApiRules = {}) {
  const api = {
    url: "",
    /** Replace it at any time. Where it returns nothing, a plain default answers. It sees no refused request. */
    script,
    /** Change them at any time. */
    rules,
    requests: [] as ApiRequest[],
    interactions: new InteractionsApi(),
    files: new FilesApi(),
    /** Code Assist's calls about the account, which reach no model and are not among `requests`. */
    accountRequests: [] as ApiRequest[],
    /** Each `host:port` that a program wanted to reach with the stand-in as its proxy. All are refused. */
    blockedHosts: [] as string[],
    get chats(): ApiRequest[] {
      return api.requests.filter(({ kind }) => kind === "chat");
    },
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
  const answer = async (request: ApiRequest): Promise<Reply> => {
    const isAboutAccount = request.endpoint === "code-assist" && !request.model;
    (isAboutAccount ? api.accountRequests : api.requests).push(request);
    const refusal = refusalOf(request, api.rules) ?? api.files.refusalOf(request);
    request.refusal = refusal?.message;
    // Gemini CLI 0.72.0 can repeat a search that got 404 without end, which would fill our memory if answered at once.
    if (refusal) return { ...refuse(refusal.code, refusal.message, refusal.details), delayMs: 50 };
    if (InteractionsApi.serves(request.path)) {
      const reply = api.interactions.answer(request);
      return "code" in reply ? refuse(reply.code, reply.message) : reply;
    }
    if (isAboutAccount) return { json: accountReply(request.method, accountOfToken(request.token)) };
    return (await api.script?.(request)) ?? defaultReply(request);
  };
  const server = createServer(async (incoming, response) => {
    if (FilesApi.serves(incoming.url)) {
      // It rejects if the client hangs up in mid-chunk.
      const refusal = await api.files.serve(incoming, response).catch(() => void response.destroy());
      if (refusal)
        await send(refuse(refusal.code, refusal.message), parseRequest(incoming.url, {}, Buffer.of()), response);
      return;
    }
    const raw = await buffer(incoming).catch(() => undefined);
    if (!raw) return;
    const request = parseRequest(incoming.url ?? "", incoming.headers, raw);
    response.on("close", () => {
      request.abandoned = !response.writableEnded;
    });
    await send(await answer(request), request, response);
  });
  server.on("connect", ({ url }, socket) => {
    api.blockedHosts.push(url);
    socket.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  api.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return api;
}
