import type { GenerateContentResponse } from "@google/genai";
import { spendWarnings } from "../../../accounts/spend-limits.ts";
import { classifyThrown } from "../../../backends/api/errors.ts";
import { StreamedReply } from "../../../backends/api/streamed-reply.ts";
import type { SignIn } from "../../../core/account.ts";
import type { Failure } from "../../../core/failure.ts";
import { withFix } from "../../../core/fix.ts";
import { estimatedTokens } from "../../../core/window.ts";
import { expectedCharge, IMAGE_TOKENS, mayBeBilled } from "../../../routing/estimate.ts";
import { Meter, type Used } from "../../../routing/meter.ts";
import type { Host } from "../host.ts";
import { type Api, type AssistantMessage, estimateTokens, type Model, type Usage } from "../sdk.ts";
import { wordForPi } from "./wording.ts";

interface GoogleCall {
  model: Model<Api>;
  signIn: SignIn;
  session: string;
}

interface Request {
  model: string;
  meter: Meter;
  refusal?: Failure;
}

/** Reserves and settles the requests that Pi sends through its own Google providers. Pi does their retrying. */
export class GoogleMeter {
  readonly #host: Host;
  readonly #warned = new Set<string>();
  #reply?: Request & { streamed: StreamedReply; status?: number };
  #summary?: Request;

  constructor(host: Host) {
    const { pi } = host;
    this.#host = host;
    pi.on("after_provider_response", ({ status }) => {
      if (this.#reply) this.#reply.status = status;
    });
    pi.on("provider_stream_event", ({ data }) => void this.#reply?.streamed.add(data as GenerateContentResponse));
    pi.on("message_end", ({ message }) => (message.role === "assistant" ? this.#afterReply(message) : undefined));
    pi.on("session_compact", (event) => this.#afterSummary(event.fromExtension, event.compactionEntry.usage));
    pi.on("session_compact_failed", ({ fromExtension, aborted }) => this.#afterSummary(fromExtension || !aborted));
    pi.on("session_tree", (event) => this.#afterSummary(event.fromExtension, event.summaryEntry?.usage));
  }

  /** This hook cannot refuse a request, but Google's client sends none that has no contents. */
  beforeReply(call: GoogleCall, payload: object): object | undefined {
    this.#reply = { ...this.#reserve(call, tokensIn(payload)), streamed: new StreamedReply() };
    return this.#reply.refusal && { ...payload, contents: [] };
  }

  beforeSummary(call: GoogleCall, inputTokens: number): { cancel: true } | undefined {
    const request = this.#reserve(call, inputTokens);
    this.#summary = request.refusal ? undefined : request;
    if (request.refusal) this.#host.say(withFix(request.refusal, this.#host.runtime.commandFor), "error");
    return request.refusal && { cancel: true };
  }

  #reserve({ model, signIn, session }: GoogleCall, inputTokens: number): Request {
    const { runtime } = this.#host;
    const location = signIn === "cloud" ? runtime.env.GOOGLE_CLOUD_LOCATION || undefined : undefined;
    const payer = { account: "default", signIn, location };
    const priceOf = (id: string) => runtime.priceOf(id) ?? (model.cost.output > 0 ? model.cost : undefined);
    const expected = expectedCharge({ route: model.provider, payer, model: model.id }, inputTokens);
    const meter = new Meter(runtime, { session, priceOf }, expected);
    return { model: model.id, meter, refusal: meter.reserve() };
  }

  #afterReply(message: AssistantMessage): { message: AssistantMessage } | undefined {
    const reply = this.#reply;
    this.#reply = undefined;
    if (!reply) return undefined;
    if (reply.refusal) return { message: { ...message, errorMessage: wordForPi(reply.refusal, false) } };
    const { model, status, streamed } = reply;
    const { tokens, metadata } = streamed;
    const failure = classifyThrown(
      Object.assign(new Error(message.errorMessage), { status }),
      this.#host.runtime.redactor(),
    );
    // Pi does not say why a connection failed, and most that do were never made.
    const isBilled = message.stopReason !== "error" || (failure.code !== "unreachable" && mayBeBilled(failure));
    const uncounted = !tokens && isBilled ? { output: estimateTokens(message) } : undefined;
    const usage = tokens ? [{ ...tokens, model, searches: metadata.webSearchQueries?.length }] : [];
    this.#settle(reply, { usage, uncounted });
    return undefined;
  }

  /** `isFree` if Pi did not ask the model after all, as when an extension wrote the summary, or Google refused. */
  #afterSummary(isFree = false, counted?: Usage): void {
    const summary = this.#summary;
    this.#summary = undefined;
    if (!summary) return;
    if (isFree || !counted) this.#settle(summary, { usage: [], uncounted: isFree ? undefined : { output: 0 } });
    else {
      const { input, cacheRead: cached, output } = counted;
      this.#settle(summary, { usage: [{ model: summary.model, input, cached, output }] });
    }
  }

  #settle({ meter }: Request, used: Used): void {
    meter.settle(used);
    for (const warning of spendWarnings(this.#host.runtime)) {
      if (!this.#warned.has(warning)) this.#host.say(warning, "warning");
      this.#warned.add(warning);
    }
  }
}

/** Images and signatures are long as text, and are not billed as that. */
function tokensIn(payload: object): number {
  let images = 0;
  const text = JSON.stringify(payload, (name, value) => {
    if (name === "inlineData") images++;
    return name === "inlineData" || name === "thoughtSignature" ? undefined : value;
  });
  return estimatedTokens(text) + images * IMAGE_TOKENS;
}
