// Deep Research, through the Interactions API.

import type { GoogleGenAI, Interactions } from "@google/genai";
import { withDeadline } from "../../core/abort.ts";
import type { Credential } from "../../core/account.ts";
import type { Grounding, Tokens } from "../../core/events.ts";
import { type Failure, FailureError } from "../../core/failure.ts";
import type { Redactor } from "../../core/redactor.ts";
import type { Screened } from "../../core/screened.ts";
import { clientFor } from "./client.ts";
import { withEndpoint } from "./endpoint.ts";
import { classifyThrown } from "./errors.ts";
import { groundingOf } from "./grounding.ts";
import { withoutOwnCitations } from "./report-citations.ts";

export type Interaction = Interactions.Interaction;

/** By default the SDK sends a request again after an error, which could start a second paid task. */
const ONE_TRY = { maxRetries: 0, timeout: 60_000 };
/** Any other status, a new one included, is taken to mean that the task goes on. */
const ENDINGS = [
  "completed",
  "failed",
  "cancelled",
  "incomplete",
  "budget_exceeded",
  "requires_action",
  "requires_continuation",
];

/** Each call rejects with a `FailureError`. */
export class DeepResearchApi {
  readonly #credential: Credential;
  readonly #redactor: Redactor;

  constructor(credential: Credential, redactor: Redactor) {
    this.#credential = credential;
    this.#redactor = redactor;
  }

  /** It takes no signal: a caller that stopped waiting would lose the id of a task that is being paid for. */
  start(agent: string, input: Screened<string>): Promise<Interaction> {
    const agent_config = { type: "deep-research", thinking_summaries: "auto" } as const;
    return this.#call((api) => api.create({ agent, agent_config, input, background: true }, ONE_TRY));
  }

  get(id: string, signal?: AbortSignal): Promise<Interaction> {
    return this.#call((api) => api.get(id, null, { ...ONE_TRY, signal: withDeadline(signal, ONE_TRY.timeout) }));
  }

  cancel(id: string): Promise<Interaction> {
    return this.#call((api) => api.cancel(id, null, ONE_TRY));
  }

  async #call(request: (api: GoogleGenAI["interactions"]) => Promise<Interaction>): Promise<Interaction> {
    try {
      const { sdkHttpResponse: _, ...interaction }: Interaction & { sdkHttpResponse?: unknown } = await request(
        (await clientFor(this.#credential)).interactions,
      );
      return this.#redactor.data(interaction);
    } catch (error) {
      throw new FailureError(withEndpoint(classifyThrown(error, this.#redactor), this.#credential));
    }
  }
}

/** Whether a failed start proves that no task began: Google refused it, or no connection was made. */
export const provesNoTask = ({ kind, status, raw = "" }: Failure): boolean =>
  status ? kind !== "transient" : /\b(ENOTFOUND|EAI_AGAIN|ECONNREFUSED)\b/.test(raw);

/** A relay or a proxy can answer 404 too, but not in Google's words. */
export const isTaskGone = ({ status, raw = "" }: Pick<Failure, "status" | "raw">): boolean =>
  status === 404 && /Requested entity was not found|\binteraction\b(?!\/).{0,200}\bnot found/i.test(raw);

export const hasEnded = ({ status }: Interaction): boolean => ENDINGS.includes(status);

const queriesOf = ({ steps = [] }: Interaction): string[] =>
  steps.flatMap((step) => (step.type === "google_search_call" ? (step.arguments?.queries ?? []) : [])).filter(Boolean);

/** The searches so far, and the first line of the agent's latest thought. */
export function progressOf(interaction: Interaction): { searches: number; thought?: string } {
  const summaries = (interaction.steps ?? []).flatMap((step) => (step.type === "thought" ? (step.summary ?? []) : []));
  const latest = summaries.findLast((summary) => summary.type === "text")?.text;
  return { searches: queriesOf(interaction).length, thought: latest?.trim().split("\n", 1)[0]?.replaceAll("*", "") };
}

/** The report, with its citations: one entry for each step in which the agent wrote. */
export function groundingsOf({ steps = [] }: Interaction): Grounding[] {
  const written = steps.flatMap((step) => {
    if (step.type !== "model_output") return [];
    const texts = (step.content ?? []).filter((content) => content.type === "text");
    const citations = texts.flatMap(({ annotations = [] }, partIndex) =>
      annotations.filter((note) => note.type === "url_citation").map((citation) => ({ ...citation, partIndex })),
    );
    const parts = texts.map(({ text }) => text);
    const grounding = groundingOf(parts, {
      groundingChunks: citations.map(({ url, title }) => ({ web: { uri: url, title } })),
      groundingSupports: citations.map(({ partIndex, end_index: endIndex }, index) => ({
        segment: { partIndex, endIndex },
        groundingChunkIndices: [index],
      })),
    });
    return grounding ?? { text: parts.join(""), queries: [], sources: [], supports: [] };
  });
  return withoutOwnCitations(written);
}

/** The report's pictures in base64, by a file name for each. */
export function chartsOf({ steps = [] }: Interaction): Record<string, string> | undefined {
  const images = steps
    .flatMap((step) => (step.type === "model_output" ? (step.content ?? []) : []))
    .flatMap((content) => (content.type === "image" && content.data ? { ...content, data: content.data } : []));
  const named = images.map(({ data, mime_type: type = "" }, index) => {
    const ending = /^image\/([a-z]+)/.exec(type)?.[1] ?? "png";
    return [`chart-${index + 1}.${ending}`, data];
  });
  return named.length > 0 ? Object.fromEntries(named) : undefined;
}

/** Absent if Google has reported none. What its tools fetched is billed as input. */
export function usageOf(interaction: Interaction): { tokens: Tokens; searches: number } | undefined {
  const { usage } = interaction;
  if (!usage?.total_input_tokens) return undefined;
  const { total_input_tokens: prompt, total_tool_use_tokens: fetched = 0, total_cached_tokens: cached = 0 } = usage;
  const output = (usage.total_output_tokens ?? 0) + (usage.total_thought_tokens ?? 0);
  const counted = usage.grounding_tool_count?.find(({ type }) => type === "google_search")?.count;
  return {
    tokens: { input: prompt + fetched - cached, cached, output },
    searches: counted ?? queriesOf(interaction).length,
  };
}

export const errorsOf = ({ errors = [] }: Interaction): string[] => errors.flatMap(({ message }) => message ?? []);
