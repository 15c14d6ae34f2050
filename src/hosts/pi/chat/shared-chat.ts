import { agentFor } from "../../../backends/registry.ts";
import type { Failure } from "../../../core/failure.ts";
import type { Host, Level } from "../host.ts";
import type { AssistantMessage } from "../sdk.ts";
import { SessionLimits } from "../session/limits.ts";
import { hasOwnLimits, workingFolder } from "../session/state.ts";
import { Approvals } from "./approvals.ts";
import { Dialogs } from "./dialogs.ts";
import type { Skill } from "./system-prompt.ts";

/** An agent's reply has our provider's name for its API. A direct one names the Google API that gave it. */
export const isDirectReply = ({ api, provider }: AssistantMessage): boolean =>
  agentFor(provider) !== undefined && api !== provider;

/** What a Pi session's chats have in common, in every mode. It holds Pi's tool calls to the session's limits. */
export class SharedChat {
  readonly dialogs: Dialogs;
  readonly approvals: Approvals;
  readonly limits: SessionLimits;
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
    this.limits = new SessionLimits(host);

    pi.on("before_agent_start", ({ systemPromptOptions }) => {
      this.skills = systemPromptOptions.skills.filter(
        (skill) => !skill.disableModelInvocation && skill.sourceInfo.scope !== "project",
      );
    });

    this.#guardPiCalls();
  }

  /**
   * In this session our hook sees each call just before it runs. So it also covers what a provider cannot see: calls
   * made through other tools, and other providers' models in a session with limits of its own.
   */
  #guardPiCalls(): void {
    const { pi } = this.#host;
    // The policy follows the model that made the call, which the user may have switched away from since.
    let isOurs = true;
    pi.on("message_end", ({ message }) => {
      if (message.role === "assistant") isOurs = agentFor(message.provider) !== undefined;
    });
    pi.on("before_agent_start", ({ systemPromptOptions }, ctx) => {
      const folder = workingFolder(ctx);
      if (folder !== ctx.cwd) systemPromptOptions.sections.cwd = folder;
    });
    pi.on("tool_call", async ({ toolName: tool, input }, ctx) => {
      if (!isOurs && !hasOwnLimits(ctx)) return undefined;
      const limits = await this.limits.forCall(ctx.cwd, isOurs);
      const { args, refusal } = await this.approvals.admit({ tool, args: input }, limits);
      Object.assign(input, args);
      return refusal ? { block: true, reason: refusal } : undefined;
    });
  }

  sayOnce(notices: [string, Level][]): void {
    for (const [text, level] of notices) {
      if (!this.#noticesShown.has(text)) this.#host.say(text, level);
      this.#noticesShown.add(text);
    }
  }
}
