import type { Capability, Policy } from "../../core/policy.ts";
import { isDenied, whyNotSearchable } from "./denied-paths.ts";
import type { DeniedPath } from "./path-pattern.ts";

/** A call that the chat policy applies to, whether Pi or the agent would run it. */
export interface Proposal {
  /** Absent for a tool that could do anything. */
  capability?: Capability;
  tool: string;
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

/** Applies the chat policy, in both tool modes, and remembers what the user allowed for the session. */
export class PolicyGate {
  readonly #allowed = new Set<string>();

  /** Why the call is denied, or `undefined` if it may run. `choose` is absent when there is nobody to ask. */
  async check(
    proposal: Proposal,
    policy: Policy,
    deniedPaths: DeniedPath[],
    choose?: Choose,
  ): Promise<string | undefined> {
    const { capability, tool, paths } = proposal;
    const denied = paths.find((path) => isDenied(path, deniedPaths));
    if (denied) return `${denied} is on the list of denied paths (providers.gemini-acp.chat.deniedPaths).`;
    for (const folder of proposal.isDeep ? paths : []) {
      const reason = await whyNotSearchable(folder, deniedPaths);
      if (reason) return `${reason} Search a narrower folder.`;
    }

    // An unknown tool is trusted only as far as the policy trusts every tool.
    const grant = capability ? policy[capability] : Object.values(policy).every((value) => value === true) || "ask";
    const subject = capability ?? tool;
    const fix = capability
      ? `/gemini-config permissions chat ${capability} on allows it.`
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
