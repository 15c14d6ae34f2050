// Holds pi-subagents to a session's own permissions. A foreground sub-agent on another provider passes none of our
// code, and that package can itself write files and run commands for its caller.
import { createRequire } from "node:module";
import { packagePath } from "../../../runtime/package-files.ts";
import type { ExtensionAPI, ExtensionContext } from "../sdk.ts";

/** The tool of pi-subagents, and of Pi's own example. */
export const SUBAGENT = "subagent";

const REQUIRED_EXTENSIONS = "pi-subagents/required-child-extensions";
const UNGUARDED =
  "This subagent tool cannot be held to this session's permissions, as that of pi-subagents 0.88 can. Do the work yourself.";
const PLAIN_ARGUMENTS = ["agent", "task", "async", "model", "context", "cwd", "timeoutMs", "action", "id", "message"];
const PLAIN_ACTIONS = ["list", "get", "models", "guide", "status", "steer", "interrupt", "stop"];

/** Makes each of a session's sub-agents load sub-agent-guard.ts. One that cannot, such as another CLI, is not started. */
export class SubAgentGuard {
  readonly #pi: ExtensionAPI;
  /** Set while the guard is required. */
  #sessionId?: string;
  #registration?: { dispose(): void };

  constructor(pi: ExtensionAPI) {
    this.#pi = pi;
  }

  requireIn({ sessionManager }: ExtensionContext, isRequired: boolean): void {
    this.#registration?.dispose();
    this.#registration = undefined;
    this.#sessionId = isRequired ? sessionManager.getSessionId() : undefined;
    // Now, and not at the first call, since that package's slash commands start sub-agents too.
    this.#register();
  }

  /** Why a call of the tool cannot be held to the session's permissions. */
  refusalOf(args: Record<string, unknown>): string | undefined {
    return whyNotPlainDelegation(args) ?? (this.#register() ? undefined : UNGUARDED);
  }

  /** The package may be absent, so it is loaded from beside its tool. Returns whether it has taken the guard. */
  #register(): boolean {
    if (this.#registration || !this.#sessionId) return this.#registration !== undefined;
    const tool = this.#pi.getAllTools().find(({ name }) => name === SUBAGENT);
    if (!tool) return false;
    try {
      const { registerRequiredChildExtensions } = createRequire(tool.sourceInfo.path)(REQUIRED_EXTENSIONS);
      this.#registration = registerRequiredChildExtensions({
        sessionId: this.#sessionId,
        extensions: [{ id: "pi-gemini", path: packagePath("src/hosts/pi/session/sub-agent-guard.ts") }],
        requireForAllRunners: true,
      });
      return true;
    } catch {
      // It is another package's tool, or a version with another interface. Each call is then refused.
      return false;
    }
  }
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
