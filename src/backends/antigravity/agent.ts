import type { Runtime } from "../../runtime/runtime.ts";
import { requireProgram, withVersion } from "../acp/program.ts";
import type { Agent, AgentDefinition } from "../agent.ts";
import { agyChatBackend } from "./chat-backend.ts";
import { confirmSignIn } from "./process.ts";
import { agyAccount, agyProgram, agyStatus, chosenSignIn, profileFlags } from "./sign-in.ts";

export function createAntigravity(definition: AgentDefinition, runtime: Runtime): Agent {
  return {
    definition,
    accounts: () => [agyAccount(runtime)],
    status: (_account, depth) => (depth === "sign-in" ? confirmSignIn(runtime) : agyStatus(runtime, depth)),
    createChatBackend: (onModels) => agyChatBackend(runtime, onModels),
    createRoutes: async () => [new (await import("./route.ts")).AgyRoute()],
    async loginCommand() {
      const program = agyProgram(runtime);
      const file = requireProgram(runtime, program);
      // A release from before `acp` would take that word for a prompt.
      const { gap } = await withVersion(runtime, program, { state: "ready", path: file });
      if (gap) throw new Error(gap);
      // A business sign-in lives in our private profile. Any other login is the user's own.
      const profile = chosenSignIn(runtime) === "business" ? profileFlags(runtime, "business") : [];
      const hint = "Signing in to agy. You come back here when it ends.";
      return { file, command: program.command, args: ["acp", ...profile, "--login"], env: {}, hint };
    },
  };
}
