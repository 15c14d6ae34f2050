// What Google would bill for the stand-in's replies, worked out apart from the ledger.
import type { ApiRequest, Reply } from "./gemini-api.ts";

/** Dollars per million tokens. */
interface Rates {
  input: number;
  output: number;
}

/** A request is billed once it is accepted, whatever then becomes of the connection. */
export function billFor(request: ApiRequest, reply: Reply, rates: Rates): number {
  if ((reply.status ?? 200) >= 400) return 0;
  const {
    promptTokenCount = Math.ceil(request.bytes / 4),
    candidatesTokenCount = Math.ceil(JSON.stringify(reply.chunks ?? []).length / 4),
  } = (reply.usage ?? {}) as Record<string, number>;
  return (promptTokenCount * rates.input + candidatesTokenCount * rates.output) / 1e6;
}
