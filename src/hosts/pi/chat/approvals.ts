import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import type { Activity } from "../../../core/events.ts";
import type { Limits } from "../../../core/limits.ts";
import { capabilityOfActivity, capabilityOfPiTool, isRestrictive } from "../../../core/policy.ts";
import { oneLine, spelledOut } from "../../../core/text.ts";
import { type Approver, PolicyGate, type Proposal } from "../../../workspace/policy/policy-gate.ts";
import type { Host } from "../host.ts";
import { formatSize, generateDiffString, renderDiff } from "../sdk.ts";
import { resolveAsPi, spellingsPiTries } from "../session/pi-paths.ts";
import { SUBAGENT } from "../session/sub-agents.ts";
import { type PiCall, redirectedArgs } from "../session/worktree-redirect.ts";
import { slashCommandFor } from "../ui.ts";
import type { Dialogs } from "./dialogs.ts";

/** Comparing takes time with the square of the number of lines that differ. */
const MAX_COMPARED_BYTES = 100_000;

/** What a write would replace. */
function contentsOf(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) return "";
  return stats.size > MAX_COMPARED_BYTES ? `[all ${formatSize(stats.size)} of it]\n` : readFileSync(path, "utf8");
}

/** The arguments with which Pi may run a call, or the reason that it may not. */
export type Admission = { args: PiCall["args"]; refusal?: undefined } | { args?: undefined; refusal: string };

/** Checks Pi's tool calls and an agent's own against the same limits. */
export class Approvals {
  readonly #host: Host;
  readonly #dialogs: Dialogs;
  readonly #gate = new PolicyGate(slashCommandFor);

  constructor(host: Host, dialogs: Dialogs) {
    this.#host = host;
    this.#dialogs = dialogs;
  }

  /** For a call of one of Pi's tools. */
  async admit(call: PiCall, limits: Limits, signal?: AbortSignal): Promise<Admission> {
    if (call.tool === SUBAGENT && isRestrictive(limits.ownPolicy)) {
      return this.#admission(call, limits, this.#host.subAgents.refusalOf(call.args));
    }
    const proposal = this.#proposalFor(call, limits);
    return this.#admission(call, limits, proposal && (await this.#check(proposal, limits, signal)));
  }

  forgetApprovals(): void {
    this.#gate.forgetApprovals();
  }

  /** For a call of one of an agent's own tools. ACP's denial carries no words, so the user's go to `tellAgent`. */
  async approve(
    { kind, tool, title, paths, diff }: Activity,
    limits: Limits,
    signal: AbortSignal,
    tellAgent: (words: string) => Promise<void>,
  ): Promise<boolean> {
    const describe = (): string =>
      [spelledOut(title), ...(diff ? [this.#diff(diff.before, diff.after)] : [])].join("\n");
    const touched = [...paths, ...(diff ? [diff.path] : [])].map((path) => resolve(limits.cwd, path));
    const isDeep = tool === "grep_search";
    if (isDeep && touched.length === 0) touched.push(limits.cwd);
    const capability = capabilityOfActivity(kind);
    const command = kind === "command" ? title : undefined;
    const proposal = { capability, tool: oneLine(tool), command, isNative: true, paths: touched, isDeep, describe };
    return (await this.#check(proposal, limits, signal, tellAgent)) === undefined;
  }

  #admission(call: PiCall, limits: Limits, refusal: string | undefined): Admission {
    return refusal ? { refusal } : { args: redirectedArgs(call, limits, this.#host.runtime.home) };
  }

  /** Absent for a tool that is Pi's to gate. Pi may not have validated the arguments yet. */
  #proposalFor({ tool, args }: PiCall, { cwd }: Limits): Proposal | undefined {
    const capability = capabilityOfPiTool(tool);
    if (!capability) return undefined;
    // By the tool and not by which arguments are there, since a model can add ones that the tool ignores.
    if (capability === "terminal") {
      const command = String(args.command);
      return { capability, tool, command, paths: [], describe: () => spelledOut(command) };
    }
    const written = String(args.path ?? ".");
    const path = resolveAsPi(written, cwd, this.#host.runtime.home);
    const describe = (): string => [spelledOut(written), ...this.#changes({ tool, args }, path)].join("\n");
    const paths = tool === "write" ? [path] : spellingsPiTries(path);
    return { capability, tool, paths, isDeep: tool === "grep", describe };
  }

  #changes({ tool, args }: PiCall, path: string): string[] {
    if (tool === "write") return [this.#diff(contentsOf(path), String(args.content ?? ""))];
    if (tool !== "edit") return [];
    // Pi repairs other forms of the edits later, so those are shown as they came.
    if (!Array.isArray(args.edits) || "newText" in args) return [spelledOut(JSON.stringify(args))];
    return args.edits.map((edit) => this.#diff(String(edit?.oldText), String(edit?.newText)));
  }

  async #check(
    proposal: Proposal,
    limits: Limits,
    signal?: AbortSignal,
    onReason?: (words: string) => Promise<void>,
  ): Promise<string | undefined> {
    let wasAsked = false;
    const approver: Approver = {
      choose: (title, options) => {
        wasAsked = true;
        // Between turns or in mid-message the user expects no dialog, so Deny comes first and a stray Enter approves nothing.
        const ctx = this.#host.context();
        const isUnexpected = ctx?.isIdle() || ctx?.ui.getEditorText();
        return this.#dialogs.choose(title, isUnexpected ? options.toReversed() : options, signal);
      },
      explain: async () => {
        const words = (await this.#dialogs.input("Why not, or what should the model do instead?", signal))?.trim();
        if (words) await onReason?.(words);
        return words;
      },
    };
    const reason = await this.#gate.check(proposal, limits, this.#dialogs.canAsk ? approver : undefined);
    if (reason && !wasAsked) this.#host.say(`Denied ${proposal.tool}: ${reason}`, "warning");
    return reason;
  }

  #diff(before: string, after: string): string {
    const { diff } = generateDiffString(spelledOut(before), spelledOut(after), 2);
    return this.#host.context()?.mode === "tui" ? renderDiff(diff) : diff;
  }
}
