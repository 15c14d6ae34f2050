// Lends a Pi session's chat to the `check` command.
import { FailureError, type FailureKind } from "../../../core/failure.ts";
import { DEFAULT_MODEL } from "../../../core/models.ts";
import { type ChatCheck, MAX_STEPS, PROMPT, TOOL } from "../../../features/admin/check/chat.ts";
import { planChats } from "../../../features/admin/check/plan-chats.ts";
import type { CheckPlan } from "../../../features/admin/check/planned.ts";
import type { AgentChat } from "../chat/agent-chat.ts";
import { addToSessionTotal, billingFor } from "../chat/billing.ts";
import type { Host } from "../host.ts";
import { type Api, contentText, type ExtensionContext, type Message, type Model } from "../sdk.ts";

export async function planChecksOf(host: Host, chat: AgentChat, ctx: ExtensionContext): Promise<CheckPlan> {
  const model = ctx.modelRegistry.find(chat.provider, DEFAULT_MODEL);
  if (!model) return { checks: [], programs: [], leftOut: [`${chat.backend.label} does not list ${DEFAULT_MODEL}.`] };
  return planChats({
    agent: chat.agent,
    deps: chat.sideCallDeps,
    model: model.id,
    billing: billingFor(host, model),
    onCharge: (calls, payer) => addToSessionTotal(host, model, calls, payer),
    chatDirectly: (check) => chatDirectly(ctx, model, check),
  });
}

async function chatDirectly(ctx: ExtensionContext, model: Model<Api>, { word, signal }: ChatCheck): Promise<string> {
  const messages: Message[] = [{ role: "user", content: PROMPT, timestamp: Date.now() }];
  for (let step = 0; step < MAX_STEPS; step++) {
    const reply = await ctx.modelRegistry.complete(model, { messages, tools: [TOOL] }, { signal });
    if (reply.errorMessage) {
      const kind = (reply.diagnostics?.[0]?.type ?? "invalid") as FailureKind;
      throw new FailureError({ kind, message: reply.errorMessage });
    }
    const calls = reply.content.filter((block) => block.type === "toolCall");
    if (calls.length === 0) return contentText(reply.content);
    const content = [{ type: "text" as const, text: word }];
    const result = { role: "toolResult" as const, content, isError: false, timestamp: Date.now() };
    messages.push(reply, ...calls.map(({ id, name }) => ({ ...result, toolCallId: id, toolName: name })));
  }
  return "";
}
