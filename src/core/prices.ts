import type { ServiceTier, Tokens, Usage } from "./events.ts";

/** US dollars per million tokens, in the shape of Pi's catalogue. */
export interface Rates {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

export interface Price extends Rates {
  tiers?: (Rates & { inputTokensAbove: number })[];
  /** Where audio costs more than other input. */
  audio?: Pick<Rates, "input" | "cacheRead">;
  /** What Vertex multiplies the price by outside its `global` location. */
  regionalFactor?: number;
}

export type Catalogue = (model: string) => Price | undefined;

export interface Cost extends Rates {
  total: number;
}

const SERVICE_TIER_FACTORS: Record<ServiceTier, number> = { standard: 1, flex: 0.5, priority: 1.8 };

/** What Google charges for searching, past a project's free allowance: per query, or on Gemini 2 per prompt. */
export const searchFee = (model: string, queries: number): number =>
  model.startsWith("gemini-2.") ? Math.min(queries, 1) * 0.035 : queries * 0.014;

/**
 * What the tokens of one model call cost. `location` is the payer's, on Vertex. A price's tiers go by the size of one
 * request, so never pass a sum of several.
 */
export function costOf(call: Tokens, price: Price | undefined, location = "global"): Cost {
  const { audio = { input: 0, cached: 0 }, serviceTier = "standard" } = call;
  const rates = price?.tiers?.findLast((tier) => call.input + call.cached > tier.inputTokensAbove) ?? price;
  const audioRates = price?.audio ?? rates;
  const factor = SERVICE_TIER_FACTORS[serviceTier] * (location === "global" ? 1 : (price?.regionalFactor ?? 1));
  const dollars = (tokens: number, rate = 0): number => (tokens * rate * factor) / 1e6;
  const input = dollars(call.input - audio.input, rates?.input) + dollars(audio.input, audioRates?.input);
  const cacheRead =
    dollars(call.cached - audio.cached, rates?.cacheRead) + dollars(audio.cached, audioRates?.cacheRead);
  const output = dollars(call.output, rates?.output);
  return { input, output, cacheRead, cacheWrite: 0, total: input + output + cacheRead };
}

/** Prices model calls one by one and adds them up, in the shape of Pi's usage. */
export function totalUsage(calls: Usage[], priceFor: Catalogue, location?: string) {
  const costs = calls.map((call) => costOf(call, priceFor(call.model), location));
  const sum = <K extends string>(items: Record<K, number>[], key: K): number =>
    items.reduce((total, item) => total + item[key], 0);
  const [input, cacheRead, output] = [sum(calls, "input"), sum(calls, "cached"), sum(calls, "output")];
  const cost: Cost = {
    input: sum(costs, "input"),
    output: sum(costs, "output"),
    cacheRead: sum(costs, "cacheRead"),
    cacheWrite: 0,
    total: sum(costs, "total"),
  };
  return { input, output, cacheRead, cacheWrite: 0, totalTokens: input + cacheRead + output, cost };
}

/** `$7`, `$1.90`, `$0.05` or `$0.0021`. Anything that was paid for shows as more than nothing. */
export function formatDollars(dollars: number): string {
  const digits = dollars > 0 && dollars < 1 ? Math.max(dollars, 0.0001).toFixed(4) : dollars.toFixed(2);
  return `$${digits.replace(/(?<=\.\d\d+)0+$/, "").replace(/\.00$/, "")}`;
}
