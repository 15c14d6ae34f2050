// The checks of chat, for a host that has one: one turn in each mode, once for each kind of sign-in.

import { AccountHealth } from "../../../accounts/health.ts";
import { allowanceOf } from "../../../accounts/sign-in.ts";
import type { Readiness, SignIn } from "../../../core/account.ts";
import { AccountOrder } from "../../../routing/account-order.ts";
import { STATES } from "../status.ts";
import { type ChatCheck, type CheckedChat, chatThroughAgent } from "./chat.ts";
import { lacksWord } from "./checks.ts";
import { firstOfEach, INPUT_TOKENS } from "./plan.ts";
import type { CheckPlan, PlannedCheck } from "./planned.ts";

/** Where Google turns the account away, its refusal is what a report should show. */
const WORTH_TRYING: Readiness["state"][] = ["ready", "unconfirmed", "turned-away"];

export async function planChats(chat: CheckedChat): Promise<CheckPlan> {
  const { agent, model } = chat;
  const { runtime, backend } = chat.deps;
  const health = new AccountHealth(runtime);
  const accounts = firstOfEach(agent.accounts(), ({ credential }) => credential?.signIn);
  const plan: CheckPlan = { checks: [], programs: [], leftOut: [] };
  const add = (
    way: string,
    signIn: SignIn,
    inputTokens: number,
    answer: (check: ChatCheck) => Promise<string>,
  ): void => {
    const run: PlannedCheck["run"] = async (word, signal) => lacksWord({ text: await answer({ word, signal }) }, word);
    plan.checks.push({ name: "chat", way, signIn, model, estimate: { inputTokens, searches: 0 }, run });
  };

  const { current } = new AccountOrder(runtime, agent, model);
  if (current.credential && agent.modes?.choose(current).mode === "direct") {
    add("direct mode", current.credential.signIn, INPUT_TOKENS.api, chat.chatDirectly);
  }
  for (const account of accounts) {
    const { state, signIn, version } = health.readiness(account, await agent.status(account, "sign-in"));
    if (version) plan.programs = [`${backend.label} ${version}`];
    if (!signIn || !WORTH_TRYING.includes(state)) {
      plan.leftOut.push(`${backend.label} (${STATES[state]}).`);
    } else if (allowanceOf(signIn) === "thin-chat") {
      plan.leftOut.push(`${backend.label} (a personal sign-in takes only what a person types).`);
    } else {
      for (const mode of new Set([backend.sideCallMode, "native"] as const)) {
        const tokens = INPUT_TOKENS[mode === "native" ? "native" : "agent"];
        add(`${backend.label} in ${mode} mode`, signIn, tokens, (check) =>
          chatThroughAgent(chat, { account, mode }, check),
        );
      }
    }
  }
  return plan;
}
