import { geminiAccounts } from "../../accounts/gemini-accounts.ts";
import { modelFor, modelsOfAll } from "../../accounts/models.ts";
import type { AgentDefinition, AgentModel } from "../../backends/agent.ts";
import { geminiCli } from "../../backends/gemini-cli/definition.ts";
import { AUTO_MODEL, DEFAULT_MODEL, resolveModel } from "../../core/models.ts";
import { WINDOW_TOKENS } from "../../core/window.ts";
import { googleModels, type Host } from "./host.ts";
import type { ProviderModelConfig } from "./sdk.ts";

export interface ModelCache {
  models: AgentModel[];
  /** When to ask the program again. */
  staleAt: number;
}

const FLASH_LEVELS = ["low", "medium", "high"];
const PI_LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"];
const FREE = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

export const modelCacheName = ({ provider }: AgentDefinition): string => `models:${provider}`;

/** The last list that the program gave, or the built-in one. Reading it starts nothing. */
export function lastModelList({ runtime }: Host, agent: AgentDefinition): AgentModel[] {
  return runtime.store.get<ModelCache>(modelCacheName(agent))?.models ?? agent.builtInModels;
}

/** The models that some account has. */
export function knownModels(host: Host, agent: AgentDefinition): AgentModel[] {
  if (agent !== geminiCli) return lastModelList(host, agent);
  return modelsOfAll(host.runtime, geminiAccounts(host.runtime)).map((id) => ({ id }));
}

/**
 * The known models, and below them any other that the user has `named`. Unless that is listed, Pi silently takes the
 * nearest match, or another provider.
 */
export function modelConfigs(host: Host, agent: AgentDefinition, named: string[]): ProviderModelConfig[] {
  const models = knownModels(host, agent).map((model) => toConfig(host, model));
  const others = [...new Set(named)].filter((id) => !models.some((model) => model.id === id));
  return [
    ...models,
    ...others.map((id) => {
      const successor = successorOf(host, agent, id);
      const current = models.find((model) => model.id === successor) ?? toConfig(host, { id: successor });
      return { ...current, id, label: successor === id ? current.label : `now ${successor}`, rank: 2 };
    }),
  ];
}

function successorOf({ runtime }: Host, agent: AgentDefinition, id: string): string {
  const [account] = agent === geminiCli ? geminiAccounts(runtime) : [];
  return account ? modelFor(runtime, account, id) : resolveModel(id);
}

function toConfig(host: Host, { id, name, levels }: AgentModel): ProviderModelConfig {
  const listed = googleModels().get(id);
  const price = host.runtime.priceOf(id === AUTO_MODEL ? DEFAULT_MODEL : id);
  const offered = levels ?? (id === AUTO_MODEL ? [] : listed ? undefined : FLASH_LEVELS);
  const thinkingLevelMap = offered
    ? Object.fromEntries(PI_LEVELS.map((level) => [level, offered.includes(level) ? level : null]))
    : listed?.thinkingLevelMap;
  return {
    id,
    name: listed?.name ?? name ?? (id === AUTO_MODEL ? "Gemini Auto" : id),
    label: price ? undefined : "price unknown",
    // Pi would otherwise take `gemini-flash-lite-latest` for `flash`, since it sorts last.
    rank: id.endsWith("-latest") ? 1 : undefined,
    reasoning: offered ? offered.length > 0 : thinkingLevelMap !== undefined,
    thinkingLevelMap,
    input: ["text", "image"],
    cost: price ?? FREE,
    contextWindow: listed?.contextWindow ?? WINDOW_TOKENS,
    maxTokens: listed?.maxTokens ?? 65_536,
  };
}
