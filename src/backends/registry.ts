import type { AgentDefinition } from "./agent.ts";
import { antigravity } from "./antigravity/definition.ts";
import { geminiCli } from "./gemini-cli/definition.ts";

/** Every agent. The first is the default. */
export const AGENTS: AgentDefinition[] = [geminiCli, antigravity];

export const agentFor = (provider: string | undefined): AgentDefinition | undefined =>
  AGENTS.find((agent) => agent.provider === provider);
