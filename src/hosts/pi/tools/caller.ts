import type { Caller } from "../../../toolbox/host.ts";
import type { AgentToolUpdateCallback, ExtensionContext } from "../sdk.ts";
import { workingFolder } from "../session/state.ts";
import { questionsOf } from "../ui.ts";

export function callerOf(
  ctx: ExtensionContext,
  signal?: AbortSignal,
  onUpdate?: AgentToolUpdateCallback<unknown>,
): Caller {
  return {
    cwd: workingFolder(ctx),
    sessionId: ctx.sessionManager.getSessionId(),
    signal,
    onProgress: (text) => onUpdate?.({ content: [{ type: "text", text }], details: {} }),
    ...questionsOf(ctx, signal),
  };
}
