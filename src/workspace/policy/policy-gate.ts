import type { CommandFor } from "../../core/fix.ts";
import type { Limits } from "../../core/limits.ts";
import { type Capability, isRestrictive } from "../../core/policy.ts";

/** A call that the chat policy applies to, whether Pi or the agent would run it. */
export interface Proposal {
  /** Absent for a tool that could do anything. */
  capability?: Capability;
  tool: string;
  /** It is one of an agent's own tools. */
  isNative?: boolean;
  /** Absolute paths. */
  paths: string[];
  /** Reads every file below `paths`. */
  isDeep?: boolean;
  /** All of a shell command, with its folder where that is not the session's. */
  command?: string;
  /** The command or the diff, as the user should see it. */
  describe(): string;
}

const [ONCE, SESSION, EXPLAIN, DENY] = ["Allow once", "Allow for this session", "Deny, and say why…", "Deny"];
const [THIS_COMMAND, EVERY_COMMAND] = ["Allow this command for this session", "Allow every command for this session"];
const ACTIONS: Record<Capability, string> = {
  filesystemRead: "read files",
  filesystemWrite: "change a file",
  terminal: "run a command",
  webFetch: "fetch a page",
};

/** The person who can approve a call. */
export interface Approver {
  choose(title: string, options: string[]): Promise<string | undefined>;
  /** Why they deny it. */
  explain(): Promise<string | undefined>;
}

function whyNotWritable(path: string, limits: Limits): string | undefined {
  if (limits.escapesWorktree(path)) return `${path} is outside this chat's worktree. Work in ${limits.cwd}.`;
  const isLimited = limits.worktree !== undefined || isRestrictive(limits.policy);
  return isLimited && limits.isSessionFile(path)
    ? `${path} holds a session's limits, which only the user may change.`
    : undefined;
}

/** Applies a session's limits to one call, and remembers what the user allowed for the session. */
export class PolicyGate {
  readonly #allowed = new Set<string>();
  readonly #commandFor: CommandFor;

  constructor(commandFor: CommandFor) {
    this.#commandFor = commandFor;
  }

  forgetApprovals(): void {
    this.#allowed.clear();
  }

  /** Why the call is denied, or `undefined` if it may run. `approver` is absent when there is nobody to ask. */
  async check(proposal: Proposal, limits: Limits, approver?: Approver): Promise<string | undefined> {
    const { capability, tool, paths } = proposal;
    const denied = paths.find(limits.isDenied);
    if (denied) return `${denied} is on the list of denied paths (providers.gemini-acp.chat.deniedPaths).`;
    for (const folder of proposal.isDeep ? paths : []) {
      const reason = await limits.whyNotSearchable(folder);
      if (reason) return `That search would read too much: ${reason}. Search a narrower folder.`;
    }
    const stray = capability === "filesystemWrite" && paths.map((path) => whyNotWritable(path, limits)).find(Boolean);
    if (stray) return stray;

    const policy = proposal.isNative ? limits.nativePolicy : limits.policy;
    if (capability && !policy[capability] && limits.policy[capability]) {
      return `Pi's active tools do not let a model ${ACTIONS[capability]} this way.`;
    }
    // An unknown tool is trusted only as far as the policy trusts every tool.
    const grant = capability ? policy[capability] : Object.values(policy).every((value) => value === true) || "ask";
    const subject = capability ?? tool;
    const isOwn = capability !== undefined && limits.ownPolicy?.[capability] !== undefined;
    const fix = isOwn ? "The user set that for this session." : this.#fixFor(capability);
    if (grant === false) return `The chat policy does not allow ${subject}. ${fix}`;
    const command = proposal.command && JSON.stringify([tool, limits.cwd, proposal.command]);
    if (grant === true || this.#allowed.has(subject) || (command && this.#allowed.has(command))) return undefined;
    if (!approver) return `${subject} needs approval, and there is nobody to ask. ${fix}`;

    const title = `The model wants to ${capability ? ACTIONS[capability] : `use ${tool}`}:\n\n${proposal.describe()}`;
    const lasting = new Map(
      command
        ? [
            [THIS_COMMAND, command],
            [EVERY_COMMAND, subject],
          ]
        : [[SESSION, subject]],
    );
    const choice = await approver.choose(title, [ONCE, ...lasting.keys(), EXPLAIN, DENY]);
    const allowed = lasting.get(choice ?? "");
    if (allowed) this.#allowed.add(allowed);
    if (allowed || choice === ONCE) return undefined;
    const reason = choice === EXPLAIN && (await approver.explain());
    return reason ? `The user denied it, and said: ${reason}` : "The user denied it.";
  }

  #fixFor(capability: Capability | undefined): string {
    return capability
      ? `${this.#commandFor({ command: `permissions chat ${capability} on` })} allows it.`
      : "It is allowed once the policy allows everything.";
  }
}
