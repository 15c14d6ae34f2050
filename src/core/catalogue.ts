// What Google charges for each model, and the thinking levels that it takes. Every host uses this list and no other,
// since Pi's has no dates and differs between its versions. A test holds it to the list of the pinned Pi.
import { resolveModel } from "./models.ts";
import type { Price, Rates } from "./prices.ts";
import { THINKING_LEVELS, type ThinkingLevel } from "./tool-request.ts";

interface Entry {
  price: Price;
  /** A change that Google has announced. */
  later?: { from: number; price: Price };
  /** From least to most. Gemini 2 has none. */
  levels?: ThinkingLevel[];
  /** In tokens, where it is not the usual. */
  outputLimit?: number;
}

const rates = (input: number, output: number, cacheRead: number): Rates => ({
  input,
  output,
  cacheRead,
  cacheWrite: 0,
});
const regional = (price: Price): Price => ({ ...price, regionalFactor: 1.1 });
const withAudio = (price: Price, input: number): Price => ({ ...price, audio: { input, cacheRead: input / 10 } });
const above200k = (price: Price, long: Rates): Price => ({ ...price, tiers: [{ inputTokensAbove: 200_000, ...long }] });

const FROM_MINIMAL: ThinkingLevel[] = ["minimal", "low", "medium", "high"];
const FROM_LOW: ThinkingLevel[] = ["low", "medium", "high"];
const TO_XHIGH: ThinkingLevel[] = [...FROM_LOW, "xhigh"];

const FLASH: Entry = {
  price: regional(rates(0.75, 3.75, 0.075)),
  later: { from: Date.UTC(2027, 0, 1), price: regional(rates(1.5, 7.5, 0.15)) },
  levels: FROM_LOW,
};
const LITE: Entry = { price: regional(rates(0.3, 2.5, 0.03)), levels: FROM_MINIMAL };
const PRO: Entry = { price: above200k(rates(2, 12, 0.2), rates(4, 18, 0.4)), levels: FROM_LOW };
const GEMMA: Entry = { price: rates(0, 0, 0), levels: ["minimal", "high"], outputLimit: 32_768 };
const ARGON: Entry = { price: rates(4, 20, 0.2), levels: FROM_LOW, outputLimit: 32_768 };

const CATALOGUE = new Map<string, Entry>(
  Object.entries({
    "gemini-4-argon": ARGON,
    "gemini-4-carbon": ARGON,
    "gemini-4-hydrogen": { price: rates(1.5, 7.5, 0.075), levels: TO_XHIGH },
    "gemini-4-neon": { price: rates(3, 15, 0.15), levels: TO_XHIGH },
    "gemini-helium": { price: rates(1.5, 7.5, 0.075), levels: [...THINKING_LEVELS] },
    "gemini-3.8-flash": FLASH,
    "gemini-3.6-flash": { ...FLASH, levels: FROM_MINIMAL },
    "gemini-3.5-flash-lite": LITE,
    "gemini-3.1-flash-lite": { price: regional(withAudio(rates(0.25, 1.5, 0.025), 0.5)), levels: FROM_MINIMAL },
    "gemini-3.1-pro-preview": PRO,
    "gemini-3-flash-preview": { price: withAudio(rates(0.5, 3, 0.05), 1), levels: FROM_MINIMAL },
    "gemini-2.5-flash-lite": { price: withAudio(rates(0.1, 0.4, 0.01), 0.3) },
    "gemini-flash-latest": { price: rates(1.5, 7.5, 0.15), levels: FROM_LOW },
    "gemini-flash-lite-latest": LITE,
    "gemini-pro-latest": PRO,
    "gemini-robotics-er-2-preview": { price: rates(2, 10, 0.2), levels: FROM_MINIMAL },
    "gemma-4-26b-a4b-it": GEMMA,
    "gemma-4-31b-it": GEMMA,
    "deep-research-max-preview-04-2026": { price: PRO.price },
    "deep-research-preview-04-2026": { price: PRO.price },
    // The Gemini API passes these ids on to successors. Where one still answers, it costs what it always did.
    "gemini-3.5-flash": { price: regional(rates(1.5, 9, 0.15)), levels: FROM_MINIMAL },
    "gemini-2.5-flash": { price: withAudio(rates(0.3, 2.5, 0.03), 1) },
    "gemini-2.5-pro": { price: above200k(rates(1.25, 10, 0.125), rates(2.5, 15, 0.25)) },
  }),
);

const entryOf = (model: string): Entry | undefined => CATALOGUE.get(model) ?? CATALOGUE.get(resolveModel(model));

/** The list price, at `now`, of the model that answered. */
export function priceOf(model: string, now: number): Price | undefined {
  const { price, later } = entryOf(model) ?? {};
  return later && now >= later.from ? later.price : price;
}

export const outputLimitOf = (model: string): number => entryOf(model)?.outputLimit ?? 65_536;

/** Google refuses a level that the model lacks. A model that is not listed is given those that every Gemini 3 has. */
export function nearestThinkingLevel(model: string, asked: ThinkingLevel): ThinkingLevel | undefined {
  const { levels = [] } = entryOf(model) ?? { levels: FROM_LOW };
  const distance = (level: ThinkingLevel): number =>
    Math.abs(THINKING_LEVELS.indexOf(level) - THINKING_LEVELS.indexOf(asked));
  return levels.toSorted((a, b) => distance(a) - distance(b))[0];
}
