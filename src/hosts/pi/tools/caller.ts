import type { Caller } from "../../../toolbox/host.ts";
import type { AgentToolUpdateCallback, ExtensionContext } from "../sdk.ts";

export function callerOf(
  ctx: ExtensionContext,
  signal?: AbortSignal,
  onUpdate?: AgentToolUpdateCallback<unknown>,
): Caller {
  return {
    cwd: ctx.cwd,
    sessionId: ctx.sessionManager.getSessionId(),
    signal,
    onProgress: (text) => onUpdate?.({ content: [{ type: "text", text }], details: {} }),
    confirm: ctx.hasUI ? (title, message) => ctx.ui.confirm(title, message, { signal }) : undefined,
    // An RPC client may answer only the confirm dialog, which is the one that version 0.1 sent.
    choose: ctx.mode === "tui" ? (title, options) => ctx.ui.select(title, options, { signal }) : undefined,
  };
}
