import { askTool } from "../../../features/ask/definition.ts";
import type { AskData } from "../../../features/ask/plan.ts";
import type { Arguments } from "../../../features/ask/schema.ts";
import { PROVIDER } from "../../../toolbox/gemini.ts";
import type { Toolbox } from "../../../toolbox/toolbox.ts";
import type { Host } from "../host.ts";
import { callerOf } from "./caller.ts";

export interface ScraperRequest {
  task: string;
  input: string;
  prompt?: string;
  schema?: Record<string, unknown>;
  options?: { sentences?: number; bullets?: number; sentenceCount?: number; bulletCount?: number };
}

/** Serves one request from pi-scraper, which expects a failure to be thrown. */
export async function runForScraper(host: Host, toolbox: Toolbox, request: ScraperRequest, signal?: AbortSignal) {
  const ctx = host.context();
  if (!ctx) throw new Error("Gemini cannot be used outside a Pi session.");
  const { details, structuredContent, usage } = await toolbox.run(askTool, argumentsOf(request), callerOf(ctx, signal));
  if (details.error) throw new Error(details.error.message);
  for (const warning of details.warnings ?? []) host.say(warning, "warning");
  const data = structuredContent.data as object as AskData & { model: string };
  return {
    data: request.task === "extract" ? data.extracted : data.text,
    text: data.text,
    usage: {
      provider: PROVIDER,
      model: data.model,
      inputTokens: usage ? usage.input + usage.cacheRead : 0,
      outputTokens: usage?.output ?? 0,
      totalTokens: usage?.totalTokens ?? 0,
      costUSD: usage?.cost.total ?? 0,
    },
  };
}

function argumentsOf({ task, input: content, prompt, schema = {}, options }: ScraperRequest): Arguments {
  if (task === "extract") return { task, content, prompt, schema };
  if (task !== "summarize") throw new Error(`The Gemini adapter can summarize and extract, but not "${task}".`);
  const lengths = {
    sentenceCount: options?.sentences ?? options?.sentenceCount,
    bulletCount: options?.bullets ?? options?.bulletCount,
  };
  return { task, content, prompt, ...lengths };
}
