// What a request is expected to cost before it is sent, and whether a failed one may have been billed.
import { PAYERS } from "../accounts/sign-in.ts";
import type { Charge, Payer } from "../core/account.ts";
import type { Content, ServiceTier, Usage } from "../core/events.ts";
import type { Failure, FailureKind } from "../core/failure.ts";
import { type ToolRequest, textOf } from "../core/tool-request.ts";
import { estimatedTokens, WINDOW_TOKENS } from "../core/window.ts";
import { IMAGE_TOKENS, mediaTokensOf } from "./media-tokens.ts";

/** An answer and the thinking before it. */
const OUTPUT_TOKENS = 2000;
const FETCHED_PAGE_TOKENS = 20_000;
const QUERIES_PER_SEARCH = 2;

export const expectedCall = (model: string, input: number, serviceTier?: ServiceTier): Usage => ({
  model,
  input: Math.min(Math.ceil(input), WINDOW_TOKENS),
  cached: 0,
  output: OUTPUT_TOKENS,
  estimated: true,
  ...(serviceTier && { serviceTier }),
});

/** One model call with no search. Nothing is taken to be cached, since only Google knows what is. */
export const expectedCharge = (of: Pick<Charge, "route" | "payer" | "model">, inputTokens: number): Charge => ({
  ...of,
  usage: [expectedCall(of.model, inputTokens)],
  searches: 0,
});

export async function expectedChargeFor(request: ToolRequest, route: string, payer: Payer): Promise<Charge> {
  const { kind, model, needsUrlContext, isFlex } = request;
  const input = (await tokensInRequest(request)) + (needsUrlContext ? FETCHED_PAGE_TOKENS : 0);
  const usage = [expectedCall(model, input, isFlex && !PAYERS[payer.signIn].isPlan ? "flex" : undefined)];
  return { route, payer, model, usage, searches: kind === "search" ? QUERIES_PER_SEARCH : 0 };
}

export const tokensInRequest = async (request: ToolRequest): Promise<number> =>
  estimatedTokens(textOf(request)) + (await mediaTokensOf(request.content));

/** For a chat, whose only media are images. */
export const inputTokensOf = (content: Content[]): number =>
  content.reduce((sum, part) => sum + (part.type === "text" ? estimatedTokens(part.text) : IMAGE_TOKENS), 0);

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
