import type { GenerateContentResponse } from "@google/genai";
import { classifyApiError, classifyThrown } from "../../../backends/api/errors.ts";
import { StreamedReply } from "../../../backends/api/streamed-reply.ts";
import type { Failure } from "../../../core/failure.ts";
import type { Redactor } from "../../../core/redactor.ts";
import { mayBeBilled } from "../../../routing/estimate.ts";
import type { Used } from "../../../routing/meter.ts";
import { tokensInMessages } from "../chat/message-size.ts";
import type { AssistantMessage, SimpleStreamOptions } from "../sdk.ts";

/** What passes between Pi's client and Google in one call, which is more than the client reports. */
export class GoogleExchange {
  /** Pi's client keeps neither the service tier nor Google's words on why it stopped. */
  readonly reply = new StreamedReply();
  readonly #redactor: Redactor;
  #wasSent = false;
  #errorStatus?: number;
  /** Pi's client reports only "fetch failed", without its cause. */
  #networkError?: unknown;

  constructor(redactor: Redactor) {
    this.#redactor = redactor;
  }

  get wasSent(): boolean {
    return this.#wasSent;
  }

  /** The options to give the client in place of these. */
  watching(options: SimpleStreamOptions): SimpleStreamOptions {
    return {
      ...options,
      fetch: async (...request) => {
        this.#wasSent = true;
        this.#networkError = undefined;
        const response = await (options.fetch ?? fetch)(...request).catch((error: unknown) => {
          this.#networkError = error;
          throw error;
        });
        this.#errorStatus = response.ok ? undefined : response.status;
        return this.reply.watch(response);
      },
      onProviderStreamEvent: (chunk, model) => {
        this.reply.add(chunk as GenerateContentResponse);
        return options.onProviderStreamEvent?.(chunk, model);
      },
    };
  }

  /** For a message that ended in an error. */
  failureOf({ errorMessage = "" }: AssistantMessage): Failure {
    if (this.#networkError) return classifyThrown(this.#networkError, this.#redactor);
    return classifyApiError(this.#errorStatus, this.#redactor.text(errorMessage));
  }

  used(message: AssistantMessage, model: string, failure: Failure | undefined): Used {
    const { input, cacheRead: cached, output } = message.usage;
    const { tokens, metadata } = this.reply;
    const searches = metadata.webSearchQueries?.length;
    if (input + cached + output > 0) return { usage: [{ ...tokens, model, input, cached, output, searches }] };
    // Vertex counts tokens only as a reply ends.
    const isBilled = !failure || message.content.length > 0 || (this.#wasSent && mayBeBilled(failure));
    return { usage: [], uncounted: isBilled ? { output: tokensInMessages([message]) } : undefined };
  }
}
