import { BUILT_IN_MODELS } from "../../core/models.ts";
import type { AgentDefinition } from "../agent.ts";

export const geminiCli: AgentDefinition = {
  provider: "gemini-acp",
  name: "Gemini CLI",
  label: "Gemini CLI",
  loginNames: ["gemini"],
  builtInModels: BUILT_IN_MODELS.map((id) => ({ id })),
  retriesEmptyReplies: false,
  isSetUp: async (runtime) => (await import("../../accounts/gemini-accounts.ts")).hasGeminiAccount(runtime),
  load: async (runtime) => (await import("./agent.ts")).createGeminiCli(geminiCli, runtime),
  loadModes: async (runtime) => (await import("./chat-modes.ts")).geminiChatModes(runtime),
};
