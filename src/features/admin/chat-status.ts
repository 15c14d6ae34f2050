import type { Agent } from "../../backends/agent.ts";
import type { Account, Readiness, StatusDepth } from "../../core/account.ts";

/** Whether a chat could run on the account. In direct mode the program need not even be installed. */
export async function chatStatus(agent: Agent, account: Account, depth: StatusDepth): Promise<Readiness> {
  const found = await agent.status(account, depth);
  if (agent.modes?.choose(account).mode !== "direct") return found;
  return { state: "ready", path: found.path, version: found.version, signIn: account.credential?.signIn };
}
