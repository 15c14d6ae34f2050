// Keeps native cards in order with the text around them. Pi draws an entry above the whole message that is being
// written, so what the model said before a call is saved as an entry too, a passage, ahead of that call's card. The
// message stays whole for models, `pi -p` and exports, and the TUI draws only the part that no passage has shown.

import { printable } from "../../../core/text.ts";
import { markdownOrText } from "../components.ts";
import type { Host } from "../host.ts";
import { type AssistantMessage, Container, Spacer, type TextContent, type ThinkingContent } from "../sdk.ts";

export const PASSAGE = "gemini-passage";

export type PassageBlock = TextContent | ThinkingContent;

export interface PassageEntry {
  version: 1;
  blocks: PassageBlock[];
}

/** A message with passages has one block of each type. This says how many of its characters they hold. */
export type MessageWithPassages = AssistantMessage & { inPassages?: Record<PassageBlock["type"], number> };

export const textOfBlock = (block: PassageBlock): string => (block.type === "text" ? block.text : block.thinking);

/** `message` in its stored form, given the leading blocks that passages show. */
export function withPassages(message: AssistantMessage, shown: PassageBlock[]): MessageWithPassages {
  const merged = (blocks: AssistantMessage["content"]): Record<PassageBlock["type"], string> => ({
    text: blocks.flatMap((block) => (block.type === "text" ? block.text : [])).join(""),
    thinking: blocks.flatMap((block) => (block.type === "thinking" ? block.thinking : [])).join("\n\n"),
  });
  const [{ text, thinking }, above] = [merged(message.content), merged(shown)];
  const calls = message.content.filter(({ type }) => type === "toolCall");
  return {
    ...message,
    content: [{ type: "thinking", thinking }, { type: "text", text }, ...calls],
    inPassages: { text: above.text.length, thinking: above.thinking.length },
  };
}

/** Each block's Markdown, as Pi hands it to a transformer, with the part that is still to be drawn. */
function remainders({ content, inPassages }: MessageWithPassages): [string, string][] {
  return content.flatMap((block): [string, string][] =>
    block.type === "toolCall"
      ? []
      : [[textOfBlock(block).trim(), textOfBlock(block).slice(inPassages?.[block.type]).trim()]],
  );
}

export function registerPassages(host: Host): void {
  const { pi } = host;

  pi.registerEntryRenderer<PassageEntry>(PASSAGE, ({ data }, _options, theme) => {
    const hidesThinking = host.context() && pi.getSettings().hideThinkingBlock;
    const blocks = data?.blocks.filter(({ type }) => type === "text" || !hidesThinking) ?? [];
    const thinkingStyle = { color: (text: string): string => theme.fg("thinkingText", text), italic: true };
    const passage = new Container();
    for (const [index, block] of blocks.entries()) {
      if (index > 0) passage.addChild(new Spacer(1));
      const style = block.type === "thinking" ? thinkingStyle : undefined;
      passage.addChild(markdownOrText(printable(textOfBlock(block)).trim(), 1, style));
    }
    return blocks.length > 0 ? passage : undefined;
  });

  // Pi gives a transformer no id for a message that it drew live, so those are known by their words.
  const live = new Map<string, string>();
  pi.on("message_end", ({ message }) => {
    if (message.role !== "assistant") return;
    for (const [whole, rest] of remainders(message)) {
      // If two messages have the same words and different passages, both are drawn whole, so nothing is hidden.
      live.set(whole, (live.get(whole) ?? rest) === rest ? rest : whole);
    }
  });

  pi.registerMarkdownTransformer(
    (markdown, { messageId, isStreaming }) => {
      if (isStreaming) return markdown;
      if (messageId === undefined) return live.get(markdown) ?? markdown;
      const entry = host.context()?.sessionManager.getEntry(messageId);
      if (entry?.type !== "message" || entry.message.role !== "assistant") return markdown;
      return new Map(remainders(entry.message)).get(markdown) ?? markdown;
    },
    { messageTypes: ["assistant", "assistant-thinking"] },
  );
}
