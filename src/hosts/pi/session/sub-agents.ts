// Holds pi-subagents to a session's own permissions. A foreground sub-agent on another provider passes none of our
// code, and that package can itself write files and run commands for its caller.
import { packagePath } from "../../../runtime/package-files.ts";
import type { ExtensionContext } from "../sdk.ts";

/** The tool of pi-subagents, and of Pi's own example. */
export const SUBAGENT = "subagent";

/** Behind `registerRequiredChildExtensions` in pi-subagents 0.88, which we cannot import, since it may be absent. */
const REQUIRED = Symbol.for("pi-subagents.required-child-extensions.v1");
const PLAIN_ARGUMENTS = ["agent", "task", "async", "model", "context", "cwd", "timeoutMs", "action", "id", "message"];
const PLAIN_ACTIONS = ["list", "get", "models", "guide", "status", "steer", "interrupt", "stop"];

/** Makes each of the session's sub-agents load the guard. One that cannot, such as another CLI, is not started. */
export function requireGuard({ sessionManager }: ExtensionContext, isRequired: boolean): void {
  const shared = globalThis as { [REQUIRED]?: { version: 1; bySession: Map<string, { id: string }[]> } };
  const sessionId = sessionManager.getSessionId();
  const guard = {
    id: "pi-gemini",
    path: packagePath("src/hosts/pi/session/sub-agent-guard.ts"),
    requireForAllRunners: true,
  };
  const others = shared[REQUIRED]?.bySession.get(sessionId)?.filter(({ id }) => id !== guard.id) ?? [];
  const required = isRequired ? [...others, guard] : others;
  if (required.length === 0) return void shared[REQUIRED]?.bySession.delete(sessionId);
  shared[REQUIRED] ??= { version: 1, bySession: new Map() };
  shared[REQUIRED].bySession.set(sessionId, required);
}

/** Why the call does more than hand over a task or follow one, as with an output file or a command to verify with. */
export function whyNotPlainDelegation(args: Record<string, unknown>): string | undefined {
  const isSet = (name: string): boolean => Boolean(args[name]);
  const extra =
    isSet("action") && !PLAIN_ACTIONS.includes(String(args.action))
      ? `The action ${args.action}`
      : Object.keys(args).find((name) => isSet(name) && !PLAIN_ARGUMENTS.includes(name));
  return extra && `${extra} cannot be held to this session's permissions. Use only ${PLAIN_ARGUMENTS.join(", ")}.`;
}
