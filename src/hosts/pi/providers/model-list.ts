import type { AgentDefinition, AgentModel } from "../../../backends/agent.ts";
import { AUTO_MODEL, DEFAULT_MODEL } from "../../../core/models.ts";
import { WINDOW_TOKENS } from "../../../core/window.ts";
import { knownModels, successorOf } from "../../../features/chat/models.ts";
import { googleModels, type Host } from "../host.ts";
import type { ProviderModelConfig } from "../sdk.ts";

const FLASH_LEVELS = ["low", "medium", "high"];
const PI_LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"];
const FREE = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

/**
 * The known models, and below them any other that the user has `named`. Unless that is listed, Pi silently takes the
 * nearest match, or another provider.
 */
export function modelConfigs(host: Host, agent: AgentDefinition, named: string[]): ProviderModelConfig[] {
  const models = knownModels(host.runtime, agent).map((model) => toConfig(host, model));
  const others = [...new Set(named)].filter((id) => !models.some((model) => model.id === id));
  return [
    ...models,
    ...others.map((id) => {
      const successor = successorOf(host.runtime, agent, id);
      const current = models.find((model) => model.id === successor) ?? toConfig(host, { id: successor });
      return { ...current, id, label: successor === id ? current.label : `now ${successor}`, rank: 2 };
    }),
  ];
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
