// The checks of chat, which only Pi can run: one turn in each mode, once for each kind of sign-in.

import { AccountHealth } from "../../../../accounts/health.ts";
import { allowanceOf } from "../../../../accounts/sign-in.ts";
import type { Readiness, SignIn } from "../../../../core/account.ts";
import { DEFAULT_MODEL } from "../../../../core/models.ts";
import { lacksWord } from "../../../../features/admin/check/checks.ts";
import { firstOfEach, INPUT_TOKENS } from "../../../../features/admin/check/plan.ts";
import type { CheckPlan, PlannedCheck } from "../../../../features/admin/check/planned.ts";
import { STATES } from "../../../../features/admin/status.ts";
import { AccountOrder } from "../../../../routing/account-order.ts";
import type { AgentChat } from "../../chat/agent-chat.ts";
import type { Host } from "../../host.ts";
import type { ExtensionContext } from "../../sdk.ts";
import { type ChatCheck, chatDirectly, chatThroughAgent } from "./chat.ts";

/** Where Google turns the account away, its refusal is what a report should show. */
const WORTH_TRYING: Readiness["state"][] = ["ready", "unconfirmed", "turned-away"];

export async function planChats(host: Host, chat: AgentChat, ctx: ExtensionContext): Promise<CheckPlan> {
  const { agent, backend } = chat;
  const health = new AccountHealth(host.runtime);
  const model = ctx.modelRegistry.find(chat.provider, DEFAULT_MODEL);
  const accounts = firstOfEach(agent.accounts(), ({ credential }) => credential?.signIn);
  const plan: CheckPlan = { checks: [], programs: [], leftOut: [] };
  if (!model) return { ...plan, leftOut: [`${backend.label} does not list ${DEFAULT_MODEL}.`] };
  const add = (
    way: string,
    signIn: SignIn,
    inputTokens: number,
    answer: (check: ChatCheck) => Promise<string>,
  ): void => {
    const run: PlannedCheck["run"] = async (word, signal) =>
      lacksWord({ text: await answer({ model, word, signal }) }, word);
    plan.checks.push({ name: "chat", way, signIn, model: model.id, estimate: { inputTokens, searches: 0 }, run });
  };

  const { current } = new AccountOrder(host.runtime, agent, model.id);
  if (current.credential && agent.modes?.choose(current).mode === "direct") {
    add("direct mode", current.credential.signIn, INPUT_TOKENS.api, (check) => chatDirectly(ctx, check));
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
          chatThroughAgent(host, { chat, account, mode }, check),
        );
      }
    }
  }
  return plan;
}
