// Shows a chat's cost in Pi's own totals.
import { PAYERS } from "../../../accounts/sign-in.ts";
import type { Payer } from "../../../core/account.ts";
import type { Usage } from "../../../core/events.ts";
import { totalUsage } from "../../../core/prices.ts";
import { chatPrices } from "../../../features/chat/billing.ts";
import type { ChatRequest } from "../../../sessions/request.ts";
import type { Host } from "../host.ts";
import type { Api, Model, Usage as PiUsage } from "../sdk.ts";
import { writeToSession } from "./session-file.ts";

export function billingFor(host: Host, { provider, id, cost }: Model<Api>): ChatRequest["billing"] {
  const ctx = host.context();
  const isListed = ctx?.modelRegistry.find(provider, id) !== undefined;
  const priceOf = chatPrices(host.runtime, { id, cost: isListed ? cost : undefined });
  return { route: provider, session: ctx?.sessionManager.getSessionId() ?? "", priceOf };
}

export const toPiUsage = (host: Host, asked: Model<Api>, calls: Usage[], payer?: Payer): PiUsage =>
  totalUsage(calls, (model) => billingFor(host, asked).priceOf(model), payer?.location);

/** For the calls that no message carries as its own usage. */
export function addToSessionTotal(host: Host, asked: Model<Api>, calls: Usage[], payer: Payer): void {
  if (!host.context()) return;
  const { provider } = asked;
  const onPlan = PAYERS[payer.signIn].isPlan;
  for (const [model, group] of Map.groupBy(calls, (call) => call.model)) {
    const note = group.some(({ estimated }) => estimated) ? "estimate" : onPlan ? "list price" : undefined;
    const usage = toPiUsage(host, asked, group, payer);
    writeToSession(host, () => host.pi.appendUsage({ kind: "agent_steps", provider, model, usage, note }));
  }
}
