import { agentFor } from "../../../backends/registry.ts";
import type { Failure } from "../../../core/failure.ts";
import type { Host, Level } from "../host.ts";
import type { AssistantMessage } from "../sdk.ts";
import { Approvals } from "./approvals.ts";
import { Dialogs } from "./dialogs.ts";
import type { Skill } from "./system-prompt.ts";

/** An agent's reply has our provider's name for its API. A direct one names the Google API that gave it. */
export const isDirectReply = ({ api, provider }: AssistantMessage): boolean =>
  agentFor(provider) !== undefined && api !== provider;

/** What a Pi session's chats have in common, in every mode. It holds Pi's tool calls to the chat policy. */
export class SharedChat {
  readonly dialogs: Dialogs;
  readonly approvals: Approvals;
  /** Pi's global skills, as of the last prompt. */
  skills: Skill[] = [];
  /** Hears how each direct call ended. The status line sets it, where there is one. */
  onOutcome: (provider: string, failure?: Failure) => void = () => {};
  readonly #host: Host;
  readonly #noticesShown = new Set<string>();

  constructor(host: Host) {
    const { pi } = host;
    this.#host = host;
    this.dialogs = new Dialogs(host);
    this.approvals = new Approvals(host, this.dialogs);

    pi.on("before_agent_start", ({ systemPromptOptions }) => {
      this.skills = systemPromptOptions.skills.filter(
        (skill) => !skill.disableModelInvocation && skill.sourceInfo.scope !== "project",
      );
    });

    // The policy follows the model that made the call, which the user may have switched away from since.
    let caller = { isOurs: true, isDirect: false };
    pi.on("message_end", ({ message }) => {
      if (message.role !== "assistant") return;
      caller = { isOurs: agentFor(message.provider) !== undefined, isDirect: isDirectReply(message) };
    });
    pi.on("tool_call", (event, ctx) =>
      caller.isOurs ? this.approvals.checkPiCall(event, ctx, caller.isDirect) : undefined,
    );
  }

  sayOnce(notices: [string, Level][]): void {
    for (const [text, level] of notices) {
      if (!this.#noticesShown.has(text)) this.#host.say(text, level);
      this.#noticesShown.add(text);
    }
  }
}
