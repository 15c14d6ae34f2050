import type {
  Api,
  AssistantMessageEventStream,
  Model,
  SimpleStreamOptions,
  TranscriptContext,
} from "@earendil-works/pi-ai";
import { agyChatBackend } from "../../backends/acp/antigravity/chat-backend.ts";
import { chosenSignIn } from "../../backends/acp/antigravity/sign-in.ts";
import { geminiChatBackend } from "../../backends/acp/gemini/chat-backend.ts";
import { startBridge } from "../../bridge/server.ts";
import { Conversation } from "../../chat/conversation.ts";
import type { ChatRequest, Parts, Payer } from "../../chat/request.ts";
import type { ChatBackend } from "../../core/agent.ts";
import type { Usage } from "../../core/events.ts";
import { failureOf } from "../../core/failure.ts";
import { AUTO_MODEL, currentModelId, DEFAULT_MODEL } from "../../core/models.ts";
import { PAYERS, type SignIn } from "../../core/sign-in.ts";
import type { Machine } from "../../system/machine.ts";
import { isNested } from "../../system/nesting.ts";
import { AgyOverview } from "../antigravity/overview.ts";
import type { Host } from "../host.ts";
import { type Discovered, knownModels, type ModelCache, modelCacheName, type Provider } from "../model-list.ts";
import { Approvals } from "./approvals.ts";
import { activeTools, instructionsFor, nativeModeTools, piModeTools, type Skill } from "./briefing.ts";
import { sideCallHost, userChatHost } from "./chat-host.ts";
import { Dialogs } from "./dialogs.ts";
import { followRuns } from "./hooks.ts";
import { ReadinessMark } from "./readiness.ts";
import { PiReply } from "./reply.ts";
import { SideCalls } from "./side-calls.ts";
import { cardsByMessage, toMessages } from "./transcript.ts";
import { TypedWords } from "./typed-words.ts";

/** One call of a provider's `streamSimple`. */
export interface ProviderCall {
  provider: Provider;
  model: Model<Api>;
  context: TranscriptContext;
  options: SimpleStreamOptions;
  stream: AssistantMessageEventStream;
}

const MODELS_FRESH_MS = 86_400_000;
const FALLBACK_FRESH_MS = 300_000;
const EVERYTHING = { appendSystemPrompt: true, appendAgents: true, appendTools: true };

export async function openChats(host: Host, register: (provider: Provider) => void): Promise<Chats> {
  const chats = new Chats(host, await host.machine(), register);
  followRuns(host, chats);
  host.onClose(() => chats.close());
  return chats;
}

/** A Pi session's conversations: the user's own with each back end, and any side calls under way. */
export class Chats {
  readonly machine: Machine;
  readonly backends: Record<Provider, ChatBackend>;
  readonly own: Record<Provider, Conversation>;
  readonly approvals: Approvals;
  readonly mark: ReadinessMark;
  readonly agy: AgyOverview;
  readonly typed = new TypedWords();
  /** Pi's global skills, as of the last prompt. */
  skills: Skill[] = [];
  readonly #host: Host;
  readonly #register: (provider: Provider) => void;
  readonly #sideCalls = new SideCalls(startBridge);
  readonly #said = new Set<string>();

  constructor(host: Host, machine: Machine, register: (provider: Provider) => void) {
    this.#host = host;
    this.#register = register;
    this.machine = machine;
    const gemini = geminiChatBackend(machine, (ids) =>
      this.#discovered(
        "gemini-acp",
        [...new Set([DEFAULT_MODEL, ...ids])].map((id) => ({ id })),
      ),
    );
    this.backends = {
      "gemini-acp": gemini,
      antigravity: agyChatBackend(machine, (families) => this.#discovered("antigravity", families)),
    };
    this.mark = new ReadinessMark(host, machine);
    this.agy = new AgyOverview(host, () => this.own.antigravity.lines.current);
    const dialogs = new Dialogs(host);
    this.approvals = new Approvals(host, dialogs);
    const surfaces = {
      dialogs,
      approvals: this.approvals,
      onRunning: () => this.#hintBetweenTurns(),
    };
    const converse = (provider: Provider): Conversation =>
      new Conversation(
        { machine, backend: this.backends[provider], host: userChatHost(host, provider, surfaces) },
        startBridge,
      );
    this.own = { "gemini-acp": converse("gemini-acp"), antigravity: converse("antigravity") };
  }

  /** What the running agy has shown, or else what the settings choose. */
  get agySignIn(): SignIn {
    return this.own.antigravity.lines.slot.agent?.process.signIn ?? chosenSignIn(this.machine);
  }

  async answer(call: ProviderCall): Promise<void> {
    const { provider, model, options, stream } = call;
    const sessionId = this.#host.context()?.sessionManager.getSessionId();
    // Another extension may pass the session's id too, but only Pi's own loop brings its request hook.
    const isChat =
      sessionId !== undefined &&
      options.sessionId === sessionId &&
      options.cacheRetention !== "none" &&
      options.onPayload !== undefined;
    const reply = new PiReply(this.#host, model, stream, {
      // agy asks again by itself, and nothing continues a side call.
      mayBeEmpty: isChat && provider === "gemini-acp",
      onEnd: (failure) => this.mark.note(provider, failure),
      onCharge: (calls, payer) => this.#explainCost(model.id, calls, payer),
    });
    try {
      if (isChat) this.own[provider].answer(this.#chatRequest(call), reply);
      else await this.#sideCalls.answer(this.#sideParts(provider), this.#plainRequest(call), reply);
    } catch (error) {
      reply.end({ type: "failed", failure: failureOf(error), hadSideEffects: true });
    }
  }

  /** Starts the selected model's program, so that the first prompt does not wait for it. */
  modelSelected(): void {
    const model = this.#host.context()?.model;
    this.mark.update();
    for (const [provider, conversation] of Object.entries(this.own)) {
      if (provider !== model?.provider || conversation.turn || !this.#mayPrewarm()) continue;
      // The first prompt tries again, and reports what is wrong.
      conversation
        .warm(this.#modelId(provider as Provider, model.id))
        .catch((error: unknown) => this.mark.note(provider as Provider, failureOf(error)));
    }
  }

  /** Asks agy for its models if the list is stale. Gemini CLI names its own with every session. */
  async refreshModels(provider: Provider): Promise<void> {
    const { store } = this.machine;
    const isStale = (store.recall<ModelCache>(modelCacheName(provider))?.staleAt ?? 0) <= Date.now();
    if (provider !== "antigravity" || !isStale || !this.#mayPrewarm()) return;
    await this.discoverAgyModels().catch(() =>
      store.remember(modelCacheName(provider), {
        models: knownModels(this.#host, provider),
        staleAt: Date.now() + FALLBACK_FRESH_MS,
      }),
    );
  }

  /** agy names its models as it starts. The chat's process serves if it is yet to start, and otherwise a spare one. */
  async discoverAgyModels(): Promise<void> {
    const isInUse =
      this.own.antigravity.lines.slot.agent !== undefined || this.#host.context()?.model?.provider !== "antigravity";
    const spare = isInUse || !this.#mayPrewarm() ? this.#sideCalls.start(this.#sideParts("antigravity")) : undefined;
    await (spare ?? this.own.antigravity).warm(DEFAULT_MODEL).finally(() => spare?.close());
  }

  async close(): Promise<void> {
    await Promise.all([...Object.values(this.own), this.#sideCalls].map((closable) => closable.close()));
  }

  /** Selecting a model makes no worktree, and starts no business sign-in, which may open a browser. */
  #mayPrewarm(): boolean {
    const { noPrewarm, isolation } = this.machine.settings.current;
    const mayOpenBrowser = this.#host.context()?.model?.provider === "antigravity" && this.agySignIn === "business";
    return !noPrewarm && isolation === "none" && !mayOpenBrowser && !isNested(this.machine.env);
  }

  /** agy still serves some ids that the Gemini API has retired. */
  #modelId(provider: Provider, id: string): string {
    return knownModels(this.#host, provider).some((model) => model.id === id) ? id : currentModelId(id);
  }

  #plainRequest({ provider, model, context, options }: ProviderCall): ChatRequest {
    return {
      model: { id: this.#modelId(provider, model.id), thinking: options.reasoning },
      messages: toMessages(context.messages),
      signal: options.signal,
      instructions: () => instructionsFor(context.messages, "pi", EVERYTHING),
      tools: () => activeTools(context.messages),
      cards: () => new Map(),
      typed: [],
    };
  }

  #chatRequest(call: ProviderCall): ChatRequest {
    const request = this.#plainRequest(call);
    const { messages } = call.context;
    const settings = this.machine.settings.current;
    const isBridged = call.provider !== "antigravity" || settings.agyBridge;
    const lastReply = messages.findLast(
      (message) => message.role === "assistant" && message.provider === call.provider && message.responseId,
    );
    return {
      ...request,
      instructions: (mode) => instructionsFor(messages, mode, settings, !isBridged),
      tools: (mode) =>
        mode === "pi"
          ? piModeTools(messages, settings)
          : isBridged
            ? nativeModeTools(this.#host, messages, this.skills)
            : [],
      cards: () => {
        const ctx = this.#host.context();
        return ctx ? cardsByMessage(ctx, request.messages) : new Map();
      },
      lastSessionId: lastReply?.role === "assistant" ? lastReply.responseId : undefined,
      typed: this.typed.take(request.messages),
    };
  }

  #sideParts(provider: Provider): Parts {
    return { machine: this.machine, backend: this.backends[provider], host: sideCallHost(this.#host, provider) };
  }

  #hintBetweenTurns(): void {
    if (!this.own.antigravity.turn) this.agy.showHints();
  }

  #discovered(provider: Provider, models: Discovered[]): void {
    const isNew = JSON.stringify(models) !== JSON.stringify(knownModels(this.#host, provider));
    this.machine.store.remember(modelCacheName(provider), {
      models,
      staleAt: Date.now() + MODELS_FRESH_MS,
    } satisfies ModelCache);
    if (isNew && this.#host.context()) this.#register(provider);
  }

  #explainCost(asked: string, calls: Usage[], { signIn }: Payer): void {
    const other = calls.find(({ model }) => model !== asked && asked !== AUTO_MODEL)?.model;
    if (other) this.#sayOnce(`${other} answered in place of ${asked}, and the turn is priced as ${other}.`, "warning");
    if (calls.length > 0 && PAYERS[signIn].isPlan)
      this.#sayOnce(`Costs shown are list-price estimates: ${PAYERS[signIn].payer} pays.`, "info");
  }

  #sayOnce(text: string, level: "info" | "warning"): void {
    if (!this.#said.has(text)) this.#host.say(text, level);
    this.#said.add(text);
  }
}
