import { geminiAccounts } from "../../accounts/gemini-accounts.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { requireProgram } from "../acp/program.ts";
import type { Agent, AgentDefinition } from "../agent.ts";
import { geminiChatBackend } from "./chat-backend.ts";
import { geminiChatModes } from "./chat-modes.ts";
import { geminiProgram } from "./profile.ts";
import { geminiStatus } from "./status.ts";

export function createGeminiCli(definition: AgentDefinition, runtime: Runtime): Agent {
  return {
    definition,
    modes: geminiChatModes(runtime),
    accounts: () => geminiAccounts(runtime),
    status: (account, depth) => geminiStatus(runtime, account, depth),
    createChatBackend: (onModels) => geminiChatBackend(runtime, onModels),
    async createRoutes() {
      const { AcpRoute } = await import("./workers/acp-route.ts");
      const { A2aRoute } = await import("./a2a/route.ts");
      const { OneShotRoute } = await import("./one-shot/route.ts");
      return [new AcpRoute(), new A2aRoute(), new OneShotRoute()];
    },
    async loginCommand(account) {
      const program = geminiProgram(runtime, account);
      const { command, args } = program;
      const hint = "Sign in with /auth, then come back with /quit. To give up, press Ctrl+C twice.";
      // A login runs in an empty folder of ours, so the CLI need not ask whether to trust it.
      const env = { ...account.env, GEMINI_CLI_TRUST_WORKSPACE: "true" };
      return { file: requireProgram(runtime, program), command, args, env, hint };
    },
  };
}
