import { askTool } from "../../../features/ask/definition.ts";
import { ask } from "../../../features/ask/run.ts";
import type { Arguments } from "../../../features/ask/schema.ts";
import { PROVIDER } from "../../../toolbox/gemini.ts";
import { screenArguments } from "../../../toolbox/screening.ts";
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
  const call = toolbox.startCall(askTool, callerOf(ctx, signal));
  const {
    text,
    data,
    origin,
    warnings = [],
  } = await ask(call, await screenArguments(call.screen, argumentsOf(request)));
  for (const warning of warnings) host.say(warning, "warning");
  const usage = toolbox.costOf(call)?.usage;
  return {
    data: request.task === "extract" ? data.extracted : text,
    text,
    usage: {
      provider: PROVIDER,
      model: origin?.model,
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
