// One call to Google through Pi's own client, on one of our accounts.
import type { Content } from "@google/genai";
import { endpointOf } from "../../../../backends/api/endpoint.ts";
import { givenRequestSize } from "../../../../backends/api/errors.ts";
import { failureOfFinish } from "../../../../backends/api/finish-reason.ts";
import type { Account, Credential } from "../../../../core/account.ts";
import { type Failure, withAdvice } from "../../../../core/failure.ts";
import type { Redactor } from "../../../../core/redactor.ts";
import { clip, oneLine } from "../../../../core/text.ts";
import { withSignedCalls } from "../../../../features/chat/signatures.ts";
import type { Runtime } from "../../../../runtime/runtime.ts";
import { GoogleExchange } from "../../google/exchange.ts";
import { googleModels } from "../../host.ts";
import {
  type Api,
  type AssistantMessage,
  type AssistantMessageEventStream,
  googleGenerativeAIApi,
  googleVertexApi,
  type Message,
  type Model,
} from "../../sdk.ts";
import { tokensInMessages } from "../message-size.ts";
import type { ProviderCall } from "../requests.ts";

export class DirectClient {
  readonly exchange: GoogleExchange;
  readonly #call: ProviderCall;
  readonly #credential: Credential;
  readonly #model: Model<Api>;
  readonly #redactor: Redactor;

  constructor(runtime: Runtime, call: ProviderCall, account: Account, id: string) {
    const credential = account.credential as Credential;
    const listed = googleModels().get(id);
    this.#call = call;
    this.#redactor = runtime.redactor();
    this.exchange = new GoogleExchange(this.#redactor);
    this.#credential = credential;
    this.#model = {
      ...call.model,
      ...(listed && id !== call.model.id && { reasoning: listed.reasoning, thinkingLevelMap: listed.thinkingLevelMap }),
      id,
      api: credential.signIn === "cloud" ? "google-vertex" : "google-generative-ai",
      baseUrl: endpointOf(credential),
      compat: listed?.compat,
    } as Model<Api>;
  }

  stream(messages: Message[], signal: AbortSignal): AssistantMessageEventStream {
    const { context, options } = this.#call;
    const { signIn, apiKey, headers, env } = this.#credential;
    const client = signIn === "cloud" ? googleVertexApi() : googleGenerativeAIApi();
    return client.streamSimple(
      this.#model,
      { ...context, messages: messages.map((message) => this.#asClientsOwn(message)) },
      {
        ...this.exchange.watching(options),
        signal,
        apiKey,
        headers: { ...options.headers, ...headers },
        env: { ...env, GOOGLE_CLOUD_PROJECT: this.#credential.project ?? "" } as Record<string, string>,
        // Each retry is ours to decide and to show.
        maxRetries: 0,
        onPayload: (payload) => this.#finishPayload(payload as { model: string; contents: Content[] }),
      },
    );
  }

  /** Why a message that was not aborted is no answer, if it is not. */
  failureOf(message: AssistantMessage, sent: Message[]): Failure | undefined {
    const { exchange } = this;
    const { finish } = exchange.reply;
    const ofFinish = finish && this.#redactor.data(failureOfFinish(finish));
    // An unusable reply, such as a malformed call, is a passing fault here, and is sent again.
    if (ofFinish) return ofFinish.kind === "empty" ? { ...ofFinish, kind: "transient" } : ofFinish;
    if (message.stopReason !== "error") return undefined;
    if (exchange.wasSent) return givenRequestSize(exchange.failureOf(message), tokensInMessages(sent));
    const raw = this.#redactor.text(message.errorMessage ?? "");
    const said = clip(oneLine(raw), 300);
    if (this.#credential.apiKey) return { kind: "invalid", message: `The request could not be made: ${said}`, raw };
    const advice = "Run gcloud auth application-default login, or set GOOGLE_APPLICATION_CREDENTIALS.";
    return { kind: "auth", ...withAdvice(`Google Cloud's credentials could not be used (${said}).`, advice), raw };
  }

  /** Pi sends thoughts and signatures back only to the API and model that they came from. */
  #asClientsOwn(message: Message): Message {
    const { model: asked } = this.#call;
    if (message.role !== "assistant" || message.provider !== asked.provider) return message;
    const { id, api } = this.#model;
    const isSameModel = message.model === asked.id;
    return isSameModel ? { ...message, model: id, api: message.api === asked.api ? api : message.api } : message;
  }

  async #finishPayload(built: { model: string; contents: Content[] }): Promise<unknown> {
    const signed = { ...built, contents: withSignedCalls(built.contents, built.model) };
    const payload = ((await this.#call.options.onPayload?.(signed, this.#model)) ?? signed) as typeof built;
    // With GOOGLE_GENAI_USE_VERTEXAI exported for another account, Google's client gives a bare id Vertex's path.
    const needsPath = this.#credential.signIn === "api-key" && !payload.model.includes("/");
    return needsPath ? { ...payload, model: `models/${payload.model}` } : payload;
  }
}
