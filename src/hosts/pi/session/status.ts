import { DEFAULT_ACCOUNT } from "../../../accounts/gemini-accounts.ts";
import { spendLimits } from "../../../accounts/spend-limits.ts";
import type { Agent } from "../../../backends/agent.ts";
import { nativeThinking } from "../../../backends/gemini-cli/chat-modes.ts";
import { CAPABILITIES, type Capability, type Policy } from "../../../core/policy.ts";
import { formatDollars } from "../../../core/prices.ts";
import { oneLine } from "../../../core/text.ts";
import { AccountOrder } from "../../../routing/account-order.ts";
import type { Host } from "../host.ts";
import { type ExtensionContext, Text } from "../sdk.ts";
import type { SessionLimits } from "./limits.ts";
import { worktreeState } from "./state.ts";

const KEY = "pi-gemini-session";
const UPDATE_DELAY_MS = 50;
const NOUNS: Record<Capability, string> = {
  filesystemRead: "reads",
  filesystemWrite: "edits",
  terminal: "commands",
  webFetch: "fetches",
};

/** Less than a cent stays as it is, so that it does not read as nothing. */
const toCents = (dollars: number): number => Math.round(dollars * 100) / 100 || dollars;

/** Shows whatever about the session differs from the default, the most important first. */
export class SessionStatus {
  readonly #host: Host;
  readonly #agents: Agent[];
  readonly #limits: SessionLimits;
  #shown = "";
  #timer?: NodeJS.Timeout;

  constructor(host: Host, agents: Agent[], limits: SessionLimits) {
    this.#host = host;
    this.#agents = agents;
    this.#limits = limits;
    host.pi.on("message_start", this.#updateSoon);
    // By then a reply's cost has replaced its estimate.
    host.pi.on("message_end", this.#updateSoon);
    host.pi.on("agent_settled", this.update);
    host.pi.on("thinking_level_select", this.update);
  }

  readonly update = (): void => {
    clearTimeout(this.#timer);
    const ctx = this.#host.context();
    if (!ctx?.hasUI) return;
    const agent = this.#agents.find(({ definition }) => definition.provider === ctx.model?.provider);
    const { isIsolated, worktree } = worktreeState(ctx);
    const parts = [
      ...policyParts(this.#limits.policyFor(agent !== undefined)),
      (agent ? this.#limits.isIsolated : isIsolated) && (worktree?.branch ?? "worktree"),
      ...(agent ? this.#agentParts(agent, ctx) : []),
    ];
    const text = oneLine(parts.filter(Boolean).join(", "));
    if (text === this.#shown) return;
    this.#shown = text;
    // Pi cuts its one status line short, and all extensions share it. A line under the editor wraps.
    const line = () => new Text(ctx.ui.theme.fg("accent", text), 0, 0);
    if (ctx.mode === "tui") ctx.ui.setWidget(KEY, text ? line : undefined, { placement: "belowEditor" });
    else ctx.ui.setStatus(KEY, text || undefined);
  };

  /** Pi waits for its listeners, so an update made at once would hold up the request or its first words. */
  readonly #updateSoon = (): void => {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(this.update, UPDATE_DELAY_MS).unref();
  };

  #agentParts(agent: Agent, ctx: ExtensionContext): (string | false | undefined)[] {
    const { runtime, pi } = this.#host;
    const model = ctx.model?.id ?? "";
    const account = new AccountOrder(runtime, agent, model).current;
    const [limit] = runtime.store.bestEffort(() => spendLimits(runtime)) ?? [];
    const mode = agent.modes?.choose(account, model).mode;
    const isChosen = (runtime.sessionToolMode?.() ?? runtime.settings.current.toolMode) !== "auto";
    const thinking = mode === "native" ? nativeThinking(model) : undefined;
    return [
      limit && `${formatDollars(toCents(limit.spent))}/${formatDollars(limit.limit)} ${limit.label}`,
      (account.name !== DEFAULT_ACCOUNT || agent.accounts().length > 1) && `@${account.name}`,
      isChosen && (mode === "pi" ? "pi mode" : mode),
      thinking && thinking !== pi.getThinkingLevel() && `thinking ${thinking}`,
    ];
  }
}

function policyParts(policy: Policy): string[] {
  const isReadOnly = policy.filesystemWrite === false && policy.terminal === false;
  const rest = isReadOnly ? (["filesystemRead", "webFetch"] as const) : CAPABILITIES;
  const listed = (lead: string, grant: false | "ask"): string[] => {
    const nouns = rest.flatMap((name) => (policy[name] === grant ? NOUNS[name] : []));
    return nouns.length > 0 ? [`${lead} ${nouns.join("/")}`] : [];
  };
  return [...(isReadOnly ? ["read-only"] : []), ...listed("no", false), ...listed("ask:", "ask")];
}
