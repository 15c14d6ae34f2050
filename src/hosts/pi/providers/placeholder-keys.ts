// Pi takes a provider with a key for one that is set up: `/login` ticks it, and `/model` lists its models. Ours have a
// placeholder, since a provider with none races with Pi's start. In the TUI, one that is not set up then gives it back.
import type { AgentDefinition } from "../../../backends/agent.ts";
import { geminiCli } from "../../../backends/gemini-cli/definition.ts";
import { oneAtATime } from "../../../core/lazy.ts";
import type { Host } from "../host.ts";
import { PLACEHOLDER_KEY } from "./host-keys.ts";

/** A registration cannot take a key away, but it can name a variable that is not set. */
const NO_KEY = "$PI_GEMINI_HAS_NO_KEY";

export interface ProviderKeys {
  keyOf(agent: AgentDefinition): string;
  /** Registers each provider again whose key has changed. */
  update(): Promise<void>;
}

export function trackProviderKeys(
  host: Host,
  agents: readonly AgentDefinition[],
  register: (agent: AgentDefinition) => void,
): ProviderKeys {
  const keyless = new Set<AgentDefinition>();
  const queue = oneAtATime();
  let isPrompting = false;

  async function getsKey(agent: AgentDefinition): Promise<boolean> {
    const ctx = host.context();
    // A prompt must reach us, to be told how to set the provider up.
    if (isPrompting && ctx?.model?.provider === agent.provider) return true;
    // Pi's key for Google is not read here, since reading one can run a command.
    if (agent === geminiCli && ctx?.modelRegistry.getProviderAuthStatus("google").configured) return true;
    return agent.isSetUp(host.runtime);
  }

  const update = (): Promise<void> =>
    queue(async () => {
      if (host.context()?.mode !== "tui") return;
      for (const agent of agents) {
        const isKeyless = !(await getsKey(agent));
        if (isKeyless === keyless.has(agent) || !host.context()) continue;
        if (isKeyless) keyless.add(agent);
        else keyless.delete(agent);
        register(agent);
      }
    });
  const setPrompting = (isNow: boolean) => (): Promise<void> => {
    isPrompting = isNow;
    return update();
  };
  host.pi.on("session_start", update);
  host.pi.on("input", setPrompting(true));
  host.pi.on("agent_settled", setPrompting(false));
  host.onKeysRead(update);
  return { keyOf: (agent) => (keyless.has(agent) ? NO_KEY : PLACEHOLDER_KEY), update };
}
