import type { GenerateContentResponse, GenerateContentResponseUsageMetadata, Part } from "@google/genai";
import type { Tokens } from "../../core/events.ts";
import type { Retrieval } from "../../core/tool-request.ts";
import { FinishMessageReader } from "./finish-message.ts";
import { type Finish, PROMPT_BLOCKED } from "./finish-reason.ts";
import { extended, type GroundingMetadata } from "./grounding.ts";
import { billedTokens } from "./usage.ts";

const RETRIEVAL_STATUSES: Record<string, Retrieval["status"]> = {
  URL_RETRIEVAL_STATUS_SUCCESS: "success",
  URL_RETRIEVAL_STATUS_PAYWALL: "paywall",
  URL_RETRIEVAL_STATUS_UNSAFE: "unsafe",
};

/** Puts a streamed reply back together. */
export class StreamedReply {
  readonly parts: string[] = [];
  /** Every part as it came, for a reply that is to be sent back. */
  readonly rawParts: Part[] = [];
  /** They can come in any one chunk. */
  readonly retrievals: Retrieval[] = [];
  metadata: GroundingMetadata = {};
  model?: string;
  /** Absent while the reply goes on, and if it broke off. */
  finish?: Finish;
  #hasOutput = false;
  readonly #finishMessage = new FinishMessageReader();
  #usage: GenerateContentResponseUsageMetadata = {};

  /** Google's client must be given the response that this returns. */
  watch(response: Response): Response {
    return this.#finishMessage.watch(response);
  }

  /** Absent until Google has reported any. */
  get tokens(): Tokens | undefined {
    return billedTokens(this.#usage, Boolean(this.metadata.webSearchQueries?.length));
  }

  /** Returns the new text. */
  add({ candidates, modelVersion, promptFeedback, usageMetadata }: Partial<GenerateContentResponse>): string {
    const { content, groundingMetadata, urlContextMetadata, finishReason, finishMessage } = candidates?.[0] ?? {};
    const texts = (content?.parts ?? []).map(({ text = "", thought }) => (thought ? "" : text));
    // A chunk's first part goes on from the last one.
    const [continued = "", ...fresh] = texts;
    this.parts.push((this.parts.pop() ?? "") + continued, ...fresh);
    this.rawParts.push(...(content?.parts ?? []));
    this.metadata = extended(this.metadata, groundingMetadata);
    for (const { retrievedUrl: url = "", urlRetrievalStatus = "" } of urlContextMetadata?.urlMetadata ?? []) {
      this.retrievals.push({ url, status: RETRIEVAL_STATUSES[urlRetrievalStatus] ?? "error" });
    }
    this.model = modelVersion ?? this.model;
    this.#hasOutput ||= texts.some((text) => text.trim()) || Boolean(content?.parts?.some((part) => part.functionCall));
    const reason = promptFeedback?.blockReason ? PROMPT_BLOCKED : finishReason;
    if (reason) {
      const message = promptFeedback?.blockReasonMessage ?? finishMessage ?? this.#finishMessage.read();
      this.finish = { reason, message, hasOutput: this.#hasOutput };
    }
    // A chunk may leave out counts that an earlier one gave.
    Object.assign(this.#usage, usageMetadata);
    return texts.join("");
  }
}
