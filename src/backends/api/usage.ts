import type { ModalityTokenCount, GenerateContentResponseUsageMetadata as UsageMetadata } from "@google/genai";
import type { ServiceTier, Tokens } from "../../core/events.ts";

const audioIn = (counts: ModalityTokenCount[] = []): number =>
  counts.find(({ modality }) => modality === "AUDIO")?.tokenCount ?? 0;

/** The Gemini API names the tier in `serviceTier`, and Vertex in `trafficType`. */
function serviceTierOf({ serviceTier, trafficType }: UsageMetadata & { serviceTier?: string }): ServiceTier {
  const named = (serviceTier ?? trafficType ?? "").toLowerCase();
  return (["flex", "priority"] as const).find((tier) => named.endsWith(tier)) ?? "standard";
}

/**
 * What Google bills for a reply, once it has counted. A page that it fetched is counted apart from the prompt and billed
 * as input. What a search retrieved can be counted in the same field, but is free.
 */
export function billedTokens(usage: UsageMetadata, isSearch: boolean): Tokens | undefined {
  const { promptTokenCount, toolUsePromptTokenCount = 0, cachedContentTokenCount: cached = 0 } = usage;
  if (promptTokenCount === undefined) return undefined;
  const cachedAudio = audioIn(usage.cacheTokensDetails);
  return {
    input: promptTokenCount - cached + (isSearch ? 0 : toolUsePromptTokenCount),
    cached,
    output: (usage.candidatesTokenCount ?? 0) + (usage.thoughtsTokenCount ?? 0),
    audio: { input: Math.max(0, audioIn(usage.promptTokensDetails) - cachedAudio), cached: cachedAudio },
    serviceTier: serviceTierOf(usage),
  };
}
