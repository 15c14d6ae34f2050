import { AccountHealth } from "../accounts/health.ts";
import { payerOf } from "../accounts/sign-in.ts";
import type { AgentProcess, ChatBackend, Launch } from "../backends/agent.ts";
import type { Payer } from "../core/account.ts";
import type { Bridge } from "../core/bridge.ts";
import { digestOf } from "../core/digest.ts";
import type { Failure } from "../core/failure.ts";
import type { Runtime } from "../runtime/runtime.ts";

export interface RunningAgent {
  process: AgentProcess;
  bridge: Bridge;
  launch: Launch;
  sessionsOpened: number;
}

interface HeldProcess {
  /** A digest of how it was launched. */
  key: string;
  models: string[];
  started: Promise<RunningAgent>;
  /** Set once `started` has resolved. */
  agent?: RunningAgent;
  stop: AbortController;
}

/** Holds a chat's one process, with its bridge, and replaces it when it is dead or was launched differently. */
export class ProcessHolder {
  readonly #backend: ChatBackend;
  readonly #startBridge: () => Promise<Bridge>;
  #held?: HeldProcess;

  constructor(backend: ChatBackend, startBridge: () => Promise<Bridge>) {
    this.#backend = backend;
    this.#startBridge = startBridge;
  }

  /** The process, once it has started and for as long as it lives. */
  get agent(): RunningAgent | undefined {
    return this.#held?.agent?.process.isAlive ? this.#held.agent : undefined;
  }

  /** Returns the process for `launch`. One that is still starting is reused, so Esc does not waste a slow start. */
  obtain(launch: Launch): Promise<RunningAgent> {
    const { account, mode, limits, model } = launch;
    const key = digestOf([account, mode, limits, this.#backend.fingerprint(model)]);
    const old = this.#held;
    const knowsModel = old?.models.includes(model) || mode === "native";
    if (old?.key === key && knowsModel && old.agent?.process.isAlive !== false) return old.started;

    void this.close();
    const stop = new AbortController();
    const held: HeldProcess = { key, models: launch.models, stop, started: this.#start(launch, stop.signal) };
    held.started
      .then((agent) => {
        held.agent = agent;
      })
      .catch(() => (this.#held === held ? this.close() : undefined));
    this.#held = held;
    return held.started;
  }

  async close(): Promise<void> {
    const held = this.#held;
    this.#held = undefined;
    held?.stop.abort();
    const agent = await held?.started.catch(() => undefined);
    await agent?.process.close();
    agent?.bridge.close();
  }

  async #start(launch: Launch, signal: AbortSignal): Promise<RunningAgent> {
    const bridge = await this.#startBridge();
    try {
      return { process: await this.#backend.start(launch, bridge.address, signal), bridge, launch, sessionsOpened: 0 };
    } catch (error) {
      bridge.close();
      throw error;
    }
  }
}

export const payerOfAgent = ({ launch, process }: RunningAgent): Payer => payerOf(launch.account, process.signIn);

/** Why nothing may be sent to the process now. It may be on another sign-in than its account's own. */
export const refusalFor = (runtime: Runtime, { launch, process }: RunningAgent): Failure | undefined =>
  new AccountHealth(runtime).refusal(launch.account, process.signIn);
