import { AccountHealth } from "../../accounts/health.ts";
import type { Agent } from "../../backends/agent.ts";
import type { Account, Readiness, StatusDepth } from "../../core/account.ts";
import type { Failure, FailureCode, FailureKind } from "../../core/failure.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import type { Admin } from "./admin.ts";

/** Each completes a sentence that starts with the program's name. */
const PROBLEMS: Partial<Record<Readiness["state"] | FailureKind | FailureCode, string>> = {
  disabled: "is turned off",
  missing: "is not installed",
  "signed-out": "is signed out",
  auth: "is not signed in",
  "too-old": "is too old",
  unresponsive: "does not start",
  "turned-away": "does not serve this account",
  unpaired: "needs your consent to its endpoint",
  banned: "is disabled by Google",
};

/** Whether a chat could run on the account. In direct mode the program need not even be installed. */
export async function chatStatus(agent: Agent, account: Account, depth: StatusDepth): Promise<Readiness> {
  const found = await agent.status(account, depth);
  if (agent.modes?.choose(account).mode !== "direct") return found;
  return { state: "ready", path: found.path, version: found.version, signIn: account.credential?.signIn };
}

/** Whether every account lacks its program or its sign-in. A program is started only if its files leave that open. */
export async function isNothingSetUp({ agents, ui }: Admin, isAgentRunning: boolean): Promise<boolean> {
  const statesAt = (depth: StatusDepth): Promise<Readiness["state"][]> =>
    Promise.all(
      agents.flatMap((agent) =>
        agent.accounts().map(async (account) => (await chatStatus(agent, account, depth)).state),
      ),
    );
  const isAbsent = (state: Readiness["state"]): boolean => state === "missing" || state === "signed-out";
  const others = (await statesAt("files")).filter((state) => !isAbsent(state));
  if (others.length === 0) return true;
  if (isAgentRunning || others.some((state) => state !== "unconfirmed")) return false;
  return (await ui.wait("Looking for a sign-in…", () => statesAt("sign-in"))).every(isAbsent);
}

export const problemOf = ({ code, kind }: Failure): string | undefined => (code && PROBLEMS[code]) ?? PROBLEMS[kind];

/** Why none of the agent's accounts can chat, as far as its files show. */
export async function chatProblem(runtime: Runtime, agent: Agent): Promise<string | undefined> {
  const health = new AccountHealth(runtime);
  const accounts = agent.accounts();
  const problems = await Promise.all(
    accounts.map(async (account) => {
      if (health.refusal(account)?.code === "spend-limit") return "has reached your spending limit";
      return PROBLEMS[health.readiness(account, await chatStatus(agent, account, "files")).state];
    }),
  );
  // A ban is never routed around.
  return problems.every(Boolean) || (accounts[0] && health.isBanned(accounts[0])) ? problems[0] : undefined;
}
