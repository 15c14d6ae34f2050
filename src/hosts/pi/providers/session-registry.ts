// Sessions made with Pi's SDK, such as subagents, can share one list of providers, where the last to load replaces the
// rest. So each call is put through to the session that made it.

import type { ChatDispatcher } from "../chat/dispatcher.ts";
import type { Host } from "../host.ts";
import type { ExtensionContext } from "../sdk.ts";

type OpenDispatcher = () => Promise<ChatDispatcher>;

/** On the global object, since each session may have its own copy of this module. */
const SESSIONS = Symbol.for("pi-gemini.sessions");

/** Lists this session, and returns the way to find the dispatcher that a call with some session id belongs to. */
export function joinSessionRegistry(host: Host, own: OpenDispatcher): (sessionId?: string) => Promise<ChatDispatcher> {
  const shared = globalThis as { [SESSIONS]?: Map<OpenDispatcher, string> };
  shared[SESSIONS] ??= new Map();
  const sessions = shared[SESSIONS];
  const join = (_event: unknown, ctx: ExtensionContext): void =>
    void sessions.set(own, ctx.sessionManager.getSessionId());
  host.pi.on("session_start", join);
  host.pi.on("before_agent_start", join);
  host.onClose(() => sessions.delete(own));

  return (sessionId) => {
    const caller = [...sessions].findLast(([, id]) => id === sessionId)?.[0];
    // A sub-agent that loaded no extensions has borrowed this provider from its parent, whose limits it shares.
    const lender = sessionId !== undefined && sessions.has(own) ? own : undefined;
    // A call that names no session goes to the one that is likeliest to outlive it.
    const [oldest = own] = sessions.keys();
    return (caller ?? lender ?? oldest)();
  };
}
