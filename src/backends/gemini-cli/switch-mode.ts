import type { Fix } from "../../core/fix.ts";

/** The fix that moves the chat to another tool mode. */
export const switchMode = (value: "direct" | "pi", lead: string): Fix => ({
  lead,
  setting: "providers.gemini-acp.chat.tools",
  value,
});
