// What a request is expected to cost before it is sent, and whether a failed one may have been billed.
import type { Charge, Payer } from "../core/account.ts";
import type { Usage } from "../core/events.ts";
import type { Failure, FailureKind } from "../core/failure.ts";
import { mediaBytesOf, type RequestPart } from "../core/media.ts";
import { type ToolRequest, textOf } from "../core/tool-request.ts";
import { estimatedTokens, WINDOW_TOKENS } from "../core/window.ts";

/** An answer and the thinking before it. */
const OUTPUT_TOKENS = 2000;
export const IMAGE_TOKENS = 1120;
const PDF_PAGE = { tokens: 560, bytes: 10_000 };
/** A recording's length is not known here, so it is judged by its size at a common bit rate. */
const AUDIO_SECOND = { tokens: 32, bytes: 12_000 };
const VIDEO_SECOND = { tokens: 102, bytes: 125_000 };
const YOUTUBE_SECONDS = 1800;
const FETCHED_PAGE_TOKENS = 20_000;
const QUERIES_PER_SEARCH = 2;

export const expectedCall = (model: string, input: number): Usage => ({
  model,
  input: Math.min(Math.ceil(input), WINDOW_TOKENS),
  cached: 0,
  output: OUTPUT_TOKENS,
  estimated: true,
});

/** One model call with no search. Nothing is taken to be cached, since only Google knows what is. */
export const expectedCharge = (of: Pick<Charge, "route" | "payer" | "model">, inputTokens: number): Charge => ({
  ...of,
  usage: [expectedCall(of.model, inputTokens)],
  searches: 0,
});

export function expectedChargeFor(request: ToolRequest, route: string, payer: Payer): Charge {
  const { kind, model, content, needsUrlContext } = request;
  const media = inputTokensOf(content.filter(({ type }) => type !== "text"));
  const input = estimatedTokens(textOf(request)) + media + (needsUrlContext ? FETCHED_PAGE_TOKENS : 0);
  return { ...expectedCharge({ route, payer, model }, input), searches: kind === "search" ? QUERIES_PER_SEARCH : 0 };
}

export const inputTokensOf = (parts: RequestPart[]): number => parts.reduce((sum, part) => sum + tokensOf(part), 0);

function tokensOf(part: RequestPart): number {
  if (part.type === "text") return estimatedTokens(part.text);
  const mimeType = part.type === "youtube" ? "video/" : part.mimeType;
  if (mimeType.startsWith("image/")) return IMAGE_TOKENS;
  if (mimeType === "application/pdf") return Math.ceil(mediaBytesOf(part) / PDF_PAGE.bytes) * PDF_PAGE.tokens;
  const second = mimeType.startsWith("audio/") ? AUDIO_SECOND : VIDEO_SECOND;
  const whole = part.type === "youtube" ? YOUTUBE_SECONDS : mediaBytesOf(part) / second.bytes;
  const { start = 0, end = start + whole } = (part.type !== "image" && part.range) || {};
  return (end - start) * second.tokens;
}

const REFUSALS: FailureKind[] = [
  "quota",
  "rate-limit",
  "auth",
  "banned",
  "missing",
  "too-old",
  "unresponsive",
  "unfit",
  "overflow",
];
const GATEWAY_TIMEOUT = 504;

/** For a request that was sent and got no reply. Only a refusal, or a connection that was never made, is surely free. */
export function mayBeBilled({ kind, status, raw = "" }: Failure): boolean {
  // Gemini CLI gives a connection that was cut the status 500.
  if (kind === "transient" && /\b(terminated|ECONNRESET|other side closed|socket hang up)\b/.test(raw)) return true;
  if (REFUSALS.includes(kind) || (status !== undefined && status >= 400 && status !== GATEWAY_TIMEOUT)) return false;
  return !/\b(ENOTFOUND|EAI_AGAIN|ECONNREFUSED|EHOSTUNREACH|ENETUNREACH|Connect Timeout|certificate)\b/.test(raw);
}
