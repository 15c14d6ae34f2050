import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import type { Activity } from "../../../core/events.ts";
import type { Policy } from "../../../core/policy.ts";
import { oneLine, spelledOut } from "../../../core/text.ts";
import { capabilityOfActivity, capabilityOfPiTool } from "../../../workspace/policy/capabilities.ts";
import { asPiReadsIt, deniedPathsIn, escapesWorktree } from "../../../workspace/policy/denied-paths.ts";
import { PolicyGate, type Proposal } from "../../../workspace/policy/policy-gate.ts";
import type { Workspace } from "../../../workspace/policy/workspace.ts";
import type { Host } from "../host.ts";
import {
  type ExtensionContext,
  formatSize,
  generateDiffString,
  renderDiff,
  type ToolCallEvent,
  type ToolCallEventResult,
} from "../sdk.ts";
import type { Dialogs } from "./dialogs.ts";
import { redirectToWorktree } from "./direct-worktree.ts";
import { workspaceFor } from "./workspace.ts";

/** Comparing takes time with the square of the number of lines that differ. */
const MAX_COMPARED_BYTES = 100_000;

/** What a write would replace. */
function contentsOf(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) return "";
  return stats.size > MAX_COMPARED_BYTES ? `[all ${formatSize(stats.size)} of it]\n` : readFileSync(path, "utf8");
}

/** Checks Pi's tool calls and an agent's own against the same chat policy and denied paths. */
export class Approvals {
  readonly #host: Host;
  readonly #dialogs: Dialogs;
  readonly #gate = new PolicyGate();

  constructor(host: Host, dialogs: Dialogs) {
    this.#host = host;
    this.#dialogs = dialogs;
  }

  /** For Pi's `tool_call` hook, which also sees calls made through other tools. */
  async checkPiCall(
    event: ToolCallEvent,
    ctx: ExtensionContext,
    isDirect: boolean,
  ): Promise<ToolCallEventResult | undefined> {
    const { toolName: tool, input } = event;
    const capability = capabilityOfPiTool(tool);
    if (!capability) return undefined;
    const { runtime } = this.#host;
    const isIsolated = runtime.settings.current.isolation === "worktree";
    const workspace = isIsolated && isDirect ? await workspaceFor(this.#host, "direct") : undefined;
    const cwd = workspace?.cwd ?? ctx.cwd;
    if (isIsolated && !workspace && capability !== "filesystemRead") {
      return { block: true, reason: `Pi's ${tool} would work outside this chat's worktree. Use your own tool.` };
    }
    const args: { path?: string; command?: string; content?: string; edits?: { oldText: string; newText: string }[] } =
      input;
    // By the tool and not by which arguments are there, since a model can add ones that the tool ignores.
    const isCommand = capability === "terminal";
    const subject = (isCommand ? args.command : args.path) ?? ".";
    const paths = isCommand ? [] : [resolve(cwd, asPiReadsIt(subject, runtime.home))];
    const describe = (): string => {
      const written = tool === "write" ? paths.map((path) => this.#diff(contentsOf(path), args.content ?? "")) : [];
      const edits =
        tool === "edit" ? (args.edits ?? []).map(({ oldText, newText }) => this.#diff(oldText, newText)) : [];
      return [spelledOut(subject), ...written, ...edits].join("\n");
    };
    const proposal = { capability, tool, paths, isDeep: tool === "grep", describe };
    const deniedPaths = workspace?.deniedPaths ?? deniedPathsIn(runtime, cwd);
    const reason =
      (workspace && redirectToWorktree(event, workspace, runtime.home)) ??
      (await this.#check(proposal, runtime.settings.current.chatPolicy, deniedPaths));
    return reason ? { block: true, reason } : undefined;
  }

  async approve(
    { kind, tool, title, paths, diff }: Activity,
    workspace: Workspace,
    signal: AbortSignal,
  ): Promise<boolean> {
    const { cwd, policy, deniedPaths } = workspace;
    const describe = (): string =>
      [spelledOut(title), ...(diff ? [this.#diff(diff.before, diff.after)] : [])].join("\n");
    const touched = [...paths, ...(diff ? [diff.path] : [])].map((path) => resolve(cwd, path));
    const stray = kind === "edit" && touched.find((path) => escapesWorktree(path, workspace));
    if (stray) {
      this.#host.say(`Denied ${oneLine(tool)}: ${stray} is outside this chat's worktree.`, "warning");
      return false;
    }
    const isDeep = tool === "grep_search";
    if (isDeep && touched.length === 0) touched.push(cwd);
    const proposal = { capability: capabilityOfActivity(kind), tool: oneLine(tool), paths: touched, isDeep, describe };
    return (await this.#check(proposal, policy, deniedPaths, signal)) === undefined;
  }

  async #check(
    proposal: Proposal,
    policy: Policy,
    deniedPaths: Workspace["deniedPaths"],
    signal?: AbortSignal,
  ): Promise<string | undefined> {
    let wasAsked = false;
    const choose: Dialogs["choose"] = (title, options) => {
      wasAsked = true;
      // Between turns the user expects no dialog, so Deny comes first and a stray Enter approves nothing.
      return this.#dialogs.choose(title, this.#host.context()?.isIdle() ? options.toReversed() : options, signal);
    };
    const reason = await this.#gate.check(proposal, policy, deniedPaths, this.#dialogs.canAsk ? choose : undefined);
    if (reason && !wasAsked) this.#host.say(`Denied ${proposal.tool}: ${reason}`, "warning");
    return reason;
  }

  #diff(before: string, after: string): string {
    const { diff } = generateDiffString(spelledOut(before), spelledOut(after), 2);
    return this.#host.context()?.mode === "tui" ? renderDiff(diff) : diff;
  }
}
