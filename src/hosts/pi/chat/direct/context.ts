// Pi's context as a direct call sends it: unchanged, unless one of the chat's settings says otherwise.
import { CARD, CARD_START } from "../../entries/cards.ts";
import type { Host } from "../../host.ts";
import { getCurrentSystemMessage, getCurrentTools, type Message } from "../../sdk.ts";
import { instructionsFor } from "../system-prompt.ts";

export const directContext = (host: Host, messages: Message[]): Promise<Message[]> =>
  withNativeCalls(host, withPromptFlags(host, messages));

/** Applies the `chat.append*` flags to the system prompt. */
function withPromptFlags(host: Host, messages: Message[]): Message[] {
  const settings = host.runtime.settings.current;
  if (settings.appendSystemPrompt && settings.appendAgents && settings.appendTools) return messages;
  const content = instructionsFor(messages, "direct", settings);
  const toolsAdded = getCurrentTools(messages);
  const timestamp = getCurrentSystemMessage(messages)?.timestamp ?? 0;
  return [{ role: "system", content, toolsAdded, timestamp }, ...messages.filter(({ role }) => role !== "system")];
}

/** An agent's own calls are not among Pi's messages. A model that was not told of them would run them again. */
async function withNativeCalls(host: Host, messages: Message[]): Promise<Message[]> {
  const ctx = host.context();
  const hasCards = ctx?.sessionManager
    .getBranch()
    .some((entry) => entry.type === "custom" && [CARD, CARD_START].includes(entry.customType));
  if (!ctx || !hasCards) return messages;
  const { insertCards } = await import("./cards.ts");
  return insertCards(ctx, messages);
}
