// A Conversation on an agent, a bridge and a Pi that all live in memory. The test plays the agent, step by step.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { createRuntime } from "../../src/app.ts";
import type { AgentProcess, ChatBackend, Launch, SessionOptions } from "../../src/backends/agent.ts";
import type { Account, Payer, SignIn } from "../../src/core/account.ts";
import type { Bridge, BridgeOffer, BridgeResult } from "../../src/core/bridge.ts";
import { type Activity, type AgentEvent, type Content, failed, textsOf, type Usage } from "../../src/core/events.ts";
import { CANCELLED, type Failure, FailureError } from "../../src/core/failure.ts";
import type { AgentSession, PromptFate } from "../../src/core/session.ts";
import type { Settings } from "../../src/core/settings.ts";
import type { Runtime } from "../../src/runtime/runtime.ts";
import { Conversation } from "../../src/sessions/conversation.ts";
import type { ChatHost, ChatRequest, Ending, Message, Reply } from "../../src/sessions/request.ts";

export const text = (text: string): Content[] => [{ type: "text", text }];

/** Lets everything happen that is due within `ms` on the fake clock. */
export async function elapse(ms = 1): Promise<void> {
  await vi.advanceTimersByTimeAsync(ms);
}

export class MemorySession implements AgentSession {
  readonly id: string;
  readonly account: string;
  readonly options: SessionOptions;
  readonly offer: BridgeOffer;
  /** The text of each prompt received. */
  readonly prompts: string[] = [];
  /** The answer to each bridged call, in the order of answering. */
  readonly results: BridgeResult[] = [];
  cancels = 0;
  /** Replace this to make the agent slow to obey a cancel. */
  stopped = Promise.resolve();
  /** What the agent keeps of a prompt that is cancelled. */
  fate: PromptFate = "unknown";
  #isRunning = false;

  constructor(id: string, account: string, options: SessionOptions, offer: BridgeOffer) {
    this.id = id;
    this.account = account;
    this.options = options;
    this.offer = offer;
  }

  async select(): Promise<void> {}

  release(): void {}

  prompt(content: Content[]): void {
    this.#isRunning = true;
    this.prompts.push(textsOf(content).join(""));
  }

  async cancel(): Promise<PromptFate> {
    this.cancels++;
    await this.stopped;
    if (!this.#isRunning) return "unknown";
    this.emit(failed(CANCELLED));
    return this.fate;
  }

  emit(event: AgentEvent): void {
    if (event.type === "end") this.#isRunning = false;
    this.options.host.onEvent(event);
  }

  write(text: string): void {
    this.emit({ type: "text", text });
  }

  /** Writes `text` and ends the prompt. */
  answer(text: string): void {
    this.write(text);
    this.emit({ type: "end", outcome: { status: "done" } });
  }

  /** Ends the prompt with a failure, and lets any recovery that needs no backoff run. */
  async fail(failure: Failure): Promise<void> {
    this.emit(failed(failure));
    await elapse();
  }

  /** Calls one of Pi's tools over the bridge. */
  callPi(command: string, signal?: AbortSignal): void {
    void this.offer.call("bash", { command }, signal).then((result) => this.results.push(result));
  }

  /** Reports a call to one of the agent's own tools. */
  report(title: string, status: Activity["status"], kind: Activity["kind"] = "command"): void {
    const activity = { id: title, tool: kind, kind, title, status, paths: [], startedAt: Date.now() };
    this.emit({ type: "activity", activity });
  }
}

/** Records what is written, and adds the finished message to the transcript as Pi would. */
class MemoryReply implements Reply {
  text = "";
  thoughts = "";
  sessionId?: string;
  contextSize = 0;
  ending?: Ending;
  readonly charges: { calls: Usage[]; payer: Payer }[] = [];
  readonly #onEnd: (ending: Ending) => void;
  #settledLength = 0;

  constructor(onEnd: (ending: Ending) => void) {
    this.#onEnd = onEnd;
  }

  get failure(): Failure | undefined {
    return this.ending?.type === "failed" ? this.ending.failure : undefined;
  }

  setSession(id: string): void {
    this.sessionId = id;
  }

  setContextSize(tokens: number): void {
    this.contextSize = tokens;
  }

  write(kind: "text" | "thought", delta: string): void {
    if (this.ending) throw new Error("Text was written to a message that had ended.");
    this[kind === "text" ? "text" : "thoughts"] += delta;
  }

  settle(): void {
    this.#settledLength = this.text.length;
  }

  retract(extent: "unsettled" | "all"): void {
    this.text = this.text.slice(0, extent === "all" ? 0 : this.#settledLength);
  }

  charge(calls: Usage[], payer: Payer): void {
    this.charges.push({ calls, payer });
  }

  end(ending: Ending): void {
    if (this.ending) throw new Error("A message was ended twice.");
    this.ending = ending;
    this.#onEnd(ending);
  }
}

export interface MemoryChatOptions {
  /** By default the agent is like Gemini CLI in `pi` mode. */
  backend?: Partial<ChatBackend>;
  host?: Partial<ChatHost>;
  settings?: Partial<Settings>;
  accounts?: string[];
  signIn?: SignIn;
}

/** The capabilities of an agent like agy. */
export const RESUMABLE: Partial<ChatBackend> = {
  resumesSessions: true,
  freesSessions: true,
  acceptsPromptMidTurn: true,
  sideCallMode: "native",
  toolMode: () => "native",
};

export const BACKOFF_MS = 1000;

class MemoryAgent {
  readonly processes: (AgentProcess & { isAlive: boolean; launch: Launch })[] = [];
  readonly sessions: MemorySession[] = [];
  /** Makes a start fail, by account name. */
  readonly startFailures = new Map<string, Failure>();
  resumeFailure?: Failure;
  signIn: SignIn = "api-key";
  #offer?: BridgeOffer;

  readonly startBridge = async (): Promise<Bridge> => ({
    address: { url: "memory:", token: "", stdio: { command: "", args: [], env: [] } },
    serve: async (offer) => {
      this.#offer = offer;
    },
    close() {},
  });

  readonly start = async (launch: Launch): Promise<AgentProcess> => {
    const failure = this.startFailures.get(launch.account.name);
    if (failure) throw new FailureError(failure);
    const process = {
      launch,
      signIn: this.signIn,
      isAlive: true,
      closed: new Promise(() => {}),
      open: async (options: SessionOptions) => this.#open(launch, options),
      async close() {
        process.isAlive = false;
      },
    };
    this.processes.push(process);
    return process;
  };

  #open({ account }: Launch, options: SessionOptions): MemorySession {
    if (options.resume && this.resumeFailure) throw new FailureError(this.resumeFailure);
    const id = options.resume ?? `session-${this.sessions.length + 1}`;
    const session = new MemorySession(id, account.name, options, this.#offer);
    this.sessions.push(session);
    return session;
  }
}

/** Pi's side of a conversation. It puts the test on a fake clock. */
export class MemoryChat {
  readonly agent = new MemoryAgent();
  readonly conversation: Conversation;
  readonly notices: string[] = [];
  /** The working messages shown beside Pi's spinner. */
  readonly working: string[] = [];
  /** For each attempt, `continue` or the reason for its rebuild. */
  readonly plans: string[] = [];
  readonly cards = new Map<number, Activity[]>();
  readonly runtime: Runtime;
  messages: Message[] = [];
  model = "model-a";
  instructions = "Be brief.";
  /** The message that answers Pi's latest call. */
  reply: MemoryReply;
  #escape = new AbortController();
  #lastSessionId?: string;

  constructor({ backend, host, settings, accounts = ["default"], signIn = "api-key" }: MemoryChatOptions = {}) {
    vi.useFakeTimers();
    this.agent.signIn = signIn;
    const home = mkdtempSync(join(tmpdir(), "pi-gemini-"));
    const real = createRuntime({}, (warning) => this.notices.push(warning), home);
    const runtime = {
      ...real,
      settings: Object.create(real.settings.pinned(), {
        current: { value: { ...real.settings.current, ...settings } },
      }),
      trace: (name, fields) => void (name === "plan" && this.plans.push(fields.reason ?? fields.action)),
    };
    this.runtime = runtime;
    const deps = { runtime, backend: { ...this.#backend(accounts), ...backend }, host: { ...this.#host(), ...host } };
    this.conversation = new Conversation(deps, this.agent.startBridge);
    onTestFinished(async () => {
      await this.conversation.close();
      vi.useRealTimers();
      runtime.store.close();
      rmSync(home, { recursive: true });
    });
  }

  /** The newest agent session. */
  get session(): MemorySession {
    return this.agent.sessions.at(-1);
  }

  /** The user sends a prompt. */
  async send(prompt: string, overrides?: Partial<ChatRequest>): Promise<void> {
    this.#escape = new AbortController();
    this.addUserMessage(prompt);
    await this.callProvider({ typed: text(prompt), ...overrides });
  }

  /** A whole turn that goes well. */
  async exchange(prompt: string, answer: string): Promise<void> {
    await this.send(prompt);
    this.session.answer(answer);
  }

  /** Pi has run the tool call that ended its last message. Any steering follows the result. */
  async returnResult(output: string, steering?: string): Promise<void> {
    const { ending } = this.reply;
    if (ending?.type !== "tool") throw new Error("The last message did not end with a tool call.");
    const { id: callId, name } = ending.call;
    this.messages.push({ role: "tool", at: this.messages.length, callId, name, content: text(output), isError: false });
    if (steering) this.addUserMessage(steering);
    await this.callProvider();
  }

  addUserMessage(prompt: string): void {
    this.messages.push({ role: "user", at: this.messages.length, content: text(prompt) });
  }

  async pressEscape(): Promise<void> {
    this.#escape.abort();
    await elapse();
  }

  async callProvider(overrides?: Partial<ChatRequest>): Promise<void> {
    const reply = new MemoryReply((ending) => {
      this.#lastSessionId = reply.sessionId ?? this.#lastSessionId;
      const calls = ending.type === "tool" ? [ending.call] : [];
      if (ending.type === "failed" || (reply.text === "" && calls.length === 0)) return;
      this.messages.push({ role: "assistant", at: this.messages.length, text: reply.text, calls });
    });
    this.reply = reply;
    const request: ChatRequest = {
      model: { id: this.model },
      messages: [...this.messages],
      billing: {
        route: "memory",
        session: "session",
        priceOf: () => ({ input: 1, output: 1, cacheRead: 1, cacheWrite: 0 }),
      },
      signal: this.#escape.signal,
      instructions: () => this.instructions,
      tools: () => [{ name: "bash", description: "Runs a command.", parameters: {} }],
      cards: () => this.cards,
      lastSessionId: this.#lastSessionId,
      typed: [],
      ...overrides,
    };
    this.conversation.answer(request, reply);
    await elapse();
  }

  #backend(accounts: string[]): ChatBackend {
    return {
      provider: "gemini-acp",
      label: "Memory Agent",
      bridgedCallLimitMs: 60_000,
      resumesSessions: false,
      freesSessions: false,
      acceptsPromptMidTurn: false,
      sideCallMode: "pi",
      accounts: () => accounts.map((name): Account => ({ issuer: "memory", name, env: {} })),
      toolMode: () => "pi",
      maxContextTokens: () => Number.POSITIVE_INFINITY,
      bridgeAdvice: () => "Check the bridge.",
      fingerprint: () => null,
      start: this.agent.start,
    };
  }

  #host(): ChatHost {
    return {
      isSideCall: false,
      isWatched: () => true,
      allowsImages: () => false,
      backoffMs: () => BACKOFF_MS,
      models: () => ["model-a", "model-b"],
      limits: async () => undefined,
      say: (notice) => void this.notices.push(notice),
      sayInTranscript: (notice) => void this.notices.push(notice),
      working: (message) => void (message && this.working.push(message)),
      noteStart() {},
      showCard: (card) => {
        const { at } = this.messages.at(-1);
        this.cards.set(at, [...(this.cards.get(at) ?? []), card]);
      },
      showRunning() {},
      approve: async () => true,
      ask: async () => undefined,
      choose: async () => undefined,
    };
  }
}
