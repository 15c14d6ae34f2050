import type { GenerateContentParameters, GoogleSearch, Part, ServiceTier, ThinkingLevel } from "@google/genai";
import { HOUR_MS } from "../../core/time.ts";
import type { RouteCall } from "../route-backend.ts";
import { configOfOffer, contentsOfSteps } from "./function-calls.ts";
import { responseSchemaOf } from "./response-schema.ts";

const SEARCH_PROMPT = "Answer from a Google search, never from memory.";
const FLEX_ON_A_KEY = { serviceTier: "flex" as ServiceTier };
const FLEX_ON_VERTEX = { httpOptions: { headers: { "X-Vertex-AI-LLM-Shared-Request-Type": "flex" } } };

/** A tool request as Google's client takes it. */
export function parametersOf({ toolRequest, account, signal }: RouteCall, parts: Part[]): GenerateContentParameters {
  const { kind, model, thinking, responseSchema, publishedAfter, isFlex, offer, steps = [] } = toolRequest;
  // Vertex has neither `store` nor the time filter.
  const isGeminiApi = account.credential?.signIn === "api-key";
  const googleSearch = isGeminiApi && publishedAfter ? searchSince(publishedAfter) : {};
  // Gemini 2 refuses a schema beside functions.
  const takesSchema = !(offer && model.startsWith("gemini-2."));
  const config = {
    abortSignal: signal,
    ...(thinking && { thinkingConfig: { thinkingLevel: thinking.toUpperCase() as ThinkingLevel } }),
    ...(isGeminiApi && { store: false }),
    ...(isFlex && (isGeminiApi ? FLEX_ON_A_KEY : FLEX_ON_VERTEX)),
    ...(kind === "search" && { systemInstruction: SEARCH_PROMPT, tools: [{ googleSearch }] }),
    ...(toolRequest.needsUrlContext && { tools: [{ urlContext: {} }] }),
    ...(offer && configOfOffer(offer)),
    ...(responseSchema &&
      takesSchema && {
        responseMimeType: "application/json",
        responseJsonSchema: responseSchemaOf(responseSchema),
      }),
  };
  return { model, contents: [{ role: "user", parts }, ...contentsOfSteps(steps)], config };
}

/** Google refuses fractions of a second, and a range of 24 hours or less, so the range ends an hour from now. */
function searchSince(start: number): GoogleSearch {
  const timestamp = (time: number): string => new Date(time).toISOString().replace(/\.\d+/, "");
  return { timeRangeFilter: { startTime: timestamp(start), endTime: timestamp(Date.now() + HOUR_MS) } };
}
