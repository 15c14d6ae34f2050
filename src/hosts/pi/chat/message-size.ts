import { estimatedTokens } from "../../../core/window.ts";
import { IMAGE_TOKENS } from "../../../routing/media-tokens.ts";
import type { Message } from "../sdk.ts";

/** Pi's own estimate goes by characters, which makes Chinese or Japanese look a third of its size. */
export const tokensInMessages = (messages: readonly Message[]): number =>
  messages.flatMap(tokensByBlock).reduce((sum, tokens) => sum + tokens, 0);

function tokensByBlock(message: Message): number[] {
  // It holds the prompt's sections and the tools' declarations.
  if (message.role === "system") return [estimatedTokens(JSON.stringify(message))];
  if (typeof message.content === "string") return [estimatedTokens(message.content)];
  return message.content.map((block) => {
    if (block.type === "image") return IMAGE_TOKENS;
    if (block.type === "text") return estimatedTokens(block.text);
    return estimatedTokens(block.type === "thinking" ? block.thinking : block.name + JSON.stringify(block.arguments));
  });
}
