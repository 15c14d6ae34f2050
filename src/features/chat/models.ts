// Which models a provider offers. Its program names them as it runs, and the last list is kept for the next start.
import { geminiAccounts } from "../../accounts/gemini-accounts.ts";
import { modelFor, modelsOfAll } from "../../accounts/models.ts";
import type { AgentDefinition, AgentModel } from "../../backends/agent.ts";
import { geminiCli } from "../../backends/gemini-cli/definition.ts";
import { currentModelId, resolveModel } from "../../core/models.ts";
import { DAY_MS } from "../../core/time.ts";
import type { Runtime } from "../../runtime/runtime.ts";

interface ModelCache {
  models: AgentModel[];
  /** When to ask the program again. */
  staleAt: number;
}

const FRESH_MS = DAY_MS;
const FALLBACK_FRESH_MS = 300_000;

const cacheName = ({ provider }: AgentDefinition): string => `models:${provider}`;

/** The last list that the program gave, or the built-in one. Reading it starts nothing. */
const lastList = ({ store }: Runtime, agent: AgentDefinition): AgentModel[] =>
  store.get<ModelCache>(cacheName(agent))?.models ?? agent.builtInModels;

function saveList({ store }: Runtime, agent: AgentDefinition, models: AgentModel[], freshMs: number): void {
  store.set(cacheName(agent), { models, staleAt: Date.now() + freshMs } satisfies ModelCache);
}

/** Keeps the list that a program has just given. Returns whether it differs from the last. */
export function recordModels(runtime: Runtime, agent: AgentDefinition, models: AgentModel[]): boolean {
  const isNew = JSON.stringify(models) !== JSON.stringify(lastList(runtime, agent));
  saveList(runtime, agent, models, FRESH_MS);
  return isNew;
}

/** Runs `discover` if the list is stale. Should that fail, the last known list is used for a few minutes. */
export async function discoverIfStale(
  runtime: Runtime,
  agent: AgentDefinition,
  discover: () => Promise<void>,
): Promise<void> {
  const staleAt = runtime.store.get<ModelCache>(cacheName(agent))?.staleAt ?? 0;
  if (staleAt > Date.now()) return;
  await discover().catch(() => saveList(runtime, agent, lastList(runtime, agent), FALLBACK_FRESH_MS));
}

/** The models that some account has. */
export function knownModels(runtime: Runtime, agent: AgentDefinition): AgentModel[] {
  if (agent !== geminiCli) return lastList(runtime, agent);
  return modelsOfAll(runtime, geminiAccounts(runtime)).map((id) => ({ id }));
}

/** A retired id's successor, unless the program still offers the old one, as agy does for some. */
export const modelIdFor = (runtime: Runtime, agent: AgentDefinition, id: string): string =>
  knownModels(runtime, agent).some((model) => model.id === id) ? id : currentModelId(id);

/** The model that would answer for an id that is not listed. */
export function successorOf(runtime: Runtime, agent: AgentDefinition, id: string): string {
  const [account] = agent === geminiCli ? geminiAccounts(runtime) : [];
  return account ? modelFor(runtime, account, id) : resolveModel(id);
}
