import type { AgentDefinition } from "../../../backends/agent.ts";
import { AGENTS, agentFor } from "../../../backends/registry.ts";
import type { Chats } from "../chat/chats.ts";
import type { ChatDispatcher } from "../chat/dispatcher.ts";
import { CARD } from "../entries/cards.ts";
import type { Host } from "../host.ts";
import { createAssistantMessageEventStream, type ExtensionContext, lazyStream } from "../sdk.ts";
import { hasOwnLimits } from "../session/state.ts";
import { namedModels } from "../startup/manifests.ts";
import { modelConfigs } from "./model-list.ts";
import { trackProviderKeys } from "./placeholder-keys.ts";
import { type ModelName, unlistedModelOf } from "./resumed-model.ts";
import { joinSessionRegistry } from "./session-registry.ts";

/** Registers a provider for each agent. All that makes them work is loaded when one is first selected or called. */
export function registerProviders(host: Host, isClaimed: (provider: string) => boolean): () => Promise<Chats> {
  const { pi } = host;
  let loading: Promise<ChatDispatcher> | undefined;
  const dispatcher = (): Promise<ChatDispatcher> => {
    loading ??= import("../chat/dispatcher.ts").then(({ ChatDispatcher }) => new ChatDispatcher(host, register));
    return loading;
  };
  const chats = async (): Promise<Chats> => (await dispatcher()).chats();
  const dispatcherOf = joinSessionRegistry(host, dispatcher);

  /** The unlisted model that this session was resumed on. */
  let resumed: ModelName | undefined;

  const keys = trackProviderKeys(host, AGENTS, register);
  /** Pi announces no login, but it refreshes the provider's models after one, and when `/model` opens. */
  async function noticeLogin(provider: string): Promise<void> {
    const ctx = host.context();
    if (ctx?.mode !== "tui") return;
    if (!loading || ctx.model?.provider !== provider) return keys.update();
    await host.refreshKeys();
    await (await chats()).statusLine.update();
  }

  function register(agent: AgentDefinition): void {
    const { provider } = agent;
    const named = [...namedModels(provider), ...(resumed?.provider === provider ? [resumed.id] : [])];
    const models = modelConfigs(host, agent, named);
    pi.registerProvider(provider, {
      name: agent.name,
      api: provider,
      baseUrl: `acp://${provider}`,
      apiKey: keys.keyOf(agent),
      models,
      async refreshModels({ allowNetwork }) {
        // Pi refreshes several times as it starts, when nobody can have changed an account yet.
        if (!allowNetwork && !host.context()?.hasUI) return models;
        // Reading a key may wait for this refresh. The session may also end meanwhile.
        noticeLogin(provider).catch(() => {});
        if (allowNetwork && host.context()?.model?.provider === provider) await (await chats()).refreshModels(provider);
        return modelConfigs(host, agent, named);
      },
      streamSimple: (model, context, options = {}) =>
        lazyStream(model, async () => {
          const stream = createAssistantMessageEventStream();
          void (await dispatcherOf(options.sessionId)).answer({ agent, model, context, options, stream });
          return stream;
        }),
    });
  }
  for (const agent of AGENTS) register(agent);

  const onModel = async (_event: unknown, ctx: ExtensionContext): Promise<void> => {
    const provider = ctx.model?.provider ?? "";
    const agent = agentFor(provider);
    if (!isClaimed(provider) && (loading || agent)) await (await dispatcher()).modelSelected(agent);
  };
  pi.on("session_start", async (_event, ctx) => {
    resumed = unlistedModelOf(ctx);
    const agent = agentFor(resumed?.provider ?? "");
    if (!resumed || !agent || isClaimed(agent.provider)) return;
    register(agent);
    const model = ctx.modelRegistry.find(resumed.provider, resumed.id);
    if (model && (await pi.setModel(model))) {
      host.say(`This session stays on ${model.provider}/${model.id}, although that model is not listed.`, "warning");
    }
  });
  // A session's own limits bind any model, and the dispatcher brings the hooks that see to that.
  pi.on("session_start", async (_event, ctx) => void (hasOwnLimits(ctx) && (await dispatcher())));
  pi.on("session_start", onModel);
  // Here and not with the other hooks, because a session with cards may be compacted on another provider.
  pi.on("session_before_compact", async (event, ctx) => {
    if (!event.branchEntries.some((entry) => entry.type === "custom" && entry.customType === CARD)) return;
    (await import("../chat/compaction.ts")).summariseCards(event, ctx);
  });
  pi.on("model_select", onModel);
  return chats;
}
