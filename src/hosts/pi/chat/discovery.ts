import type { AgentDefinition, AgentModel } from "../../../backends/agent.ts";
import { DAY_MS } from "../../../core/time.ts";
import type { Host } from "../host.ts";
import { lastModelList, type ModelCache, modelCacheName } from "../model-list.ts";

const FRESH_MS = DAY_MS;
const FALLBACK_FRESH_MS = 300_000;

/** Keeps the lists of models that the programs name as they run, and has Pi's list follow them. */
export class ModelDiscovery {
  readonly #host: Host;
  readonly #register: (agent: AgentDefinition) => void;

  constructor(host: Host, register: (agent: AgentDefinition) => void) {
    this.#host = host;
    this.#register = register;
  }

  found(agent: AgentDefinition, models: AgentModel[]): void {
    const isNew = JSON.stringify(models) !== JSON.stringify(lastModelList(this.#host, agent));
    this.#save(agent, models, FRESH_MS);
    if (isNew && this.#host.context()) this.#register(agent);
  }

  /** Runs `discover` if the list is stale. Should that fail, the last known list is used for a few minutes. */
  async refresh(agent: AgentDefinition, discover: () => Promise<void>): Promise<void> {
    const staleAt = this.#host.runtime.store.get<ModelCache>(modelCacheName(agent))?.staleAt ?? 0;
    if (staleAt > Date.now()) return;
    await discover().catch(() => this.#save(agent, lastModelList(this.#host, agent), FALLBACK_FRESH_MS));
  }

  #save(agent: AgentDefinition, models: AgentModel[], freshMs: number): void {
    const cache: ModelCache = { models, staleAt: Date.now() + freshMs };
    this.#host.runtime.store.set(modelCacheName(agent), cache);
  }
}
