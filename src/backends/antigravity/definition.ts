import { DEFAULT_MODEL } from "../../core/models.ts";
import type { AgentDefinition } from "../agent.ts";

const LEVELS = ["low", "medium", "high"];

export const antigravity: AgentDefinition = {
  provider: "antigravity",
  name: "Antigravity",
  label: "agy",
  loginNames: ["agy", "antigravity"],
  builtInModels: [
    { id: DEFAULT_MODEL, levels: LEVELS },
    { id: "gemini-4-neon", levels: [...LEVELS, "xhigh"] },
    { id: "gemini-4-hydrogen", levels: [...LEVELS, "xhigh"] },
    { id: "gemini-4-carbon", levels: LEVELS },
    { id: "gemini-4-argon", levels: LEVELS },
  ],
  retriesEmptyReplies: true,
  isSetUp: async ({ children, settings }) => children.find(settings.current.agyBinary) !== undefined,
  load: async (runtime) => (await import("./agent.ts")).createAntigravity(antigravity, runtime),
};
