import type { CommandFor } from "../../core/fix.ts";
import type { Limits } from "../../core/limits.ts";
import type { Capability } from "../../core/policy.ts";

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
  /** The command or the diff, as the user should see it. */
  describe(): string;
}

const [ONCE, SESSION, DENY] = ["Allow once", "Allow for this session", "Deny"];
const ACTIONS: Record<Capability, string> = {
  filesystemRead: "read files",
  filesystemWrite: "change a file",
  terminal: "run a command",
  webFetch: "fetch a page",
};

type Choose = (title: string, options: string[]) => Promise<string | undefined>;

export function whyOutsideWorktree({ capability, paths }: Proposal, limits: Limits): string | undefined {
  const stray = capability === "filesystemWrite" ? paths.find(limits.escapesWorktree) : undefined;
  return stray && `${stray} is outside this chat's worktree. Work in ${limits.cwd}.`;
}

/** Applies a session's limits to one call, and remembers what the user allowed for the session. */
export class PolicyGate {
  readonly #allowed = new Set<string>();
  readonly #commandFor: CommandFor;

  constructor(commandFor: CommandFor) {
    this.#commandFor = commandFor;
  }

  /** Why the call is denied, or `undefined` if it may run. `choose` is absent when there is nobody to ask. */
  async check(proposal: Proposal, limits: Limits, choose?: Choose): Promise<string | undefined> {
    const { capability, tool, paths } = proposal;
    const denied = paths.find(limits.isDenied);
    if (denied) return `${denied} is on the list of denied paths (providers.gemini-acp.chat.deniedPaths).`;
    for (const folder of proposal.isDeep ? paths : []) {
      const reason = await limits.whyNotSearchable(folder);
      if (reason) return `That search would read too much: ${reason}. Search a narrower folder.`;
    }
    const stray = whyOutsideWorktree(proposal, limits);
    if (stray) return stray;

    const policy = proposal.isNative ? limits.nativePolicy : limits.policy;
    if (capability && !policy[capability] && limits.policy[capability]) {
      return `Pi's active tools do not let a model ${ACTIONS[capability]} this way.`;
    }
    // An unknown tool is trusted only as far as the policy trusts every tool.
    const grant = capability ? policy[capability] : Object.values(policy).every((value) => value === true) || "ask";
    const subject = capability ?? tool;
    const fix = capability
      ? `${this.#commandFor({ command: `permissions chat ${capability} on` })} allows it.`
      : "It is allowed once the policy allows everything.";
    if (grant === false) return `The chat policy does not allow ${subject}. ${fix}`;
    if (grant === true || this.#allowed.has(subject)) return undefined;
    if (!choose) return `${subject} needs approval, and there is nobody to ask. ${fix}`;

    const title = `The model wants to ${capability ? ACTIONS[capability] : `use ${tool}`}:\n\n${proposal.describe()}`;
    const choice = await choose(title, [ONCE, SESSION, DENY]);
    if (choice === SESSION) this.#allowed.add(subject);
    return choice === ONCE || choice === SESSION ? undefined : "The user denied it.";
  }
}
