import { BRIDGE_NAME } from "../../core/bridge.ts";
import { type Activity, type ActivityKind, type AgentEvent, failed, type Usage } from "../../core/events.ts";
import { CANCELLED, type Failure, OVERFLOW } from "../../core/failure.ts";
import { currentModelId } from "../../core/models.ts";
import { clip, oneLine } from "../../core/text.ts";
import { Activities, type Description } from "../acp/activities.ts";
import type { ToolGuard, Translator } from "../acp/session.ts";
import type { Stopped, ToolCall, Update } from "../acp/wire.ts";
import { classifyApiError } from "../api/errors.ts";
import { CUT_OFF, type Finish, failureOfFinish, isAtOutputLimit, usedOutputLimit } from "../api/finish-reason.ts";
import type { ReplyLog } from "./reply-log.ts";

export const TOOL_KINDS: Record<string, ActivityKind> = {
  read_file: "read",
  read_many_files: "read",
  list_directory: "find",
  glob: "find",
  grep_search: "find",
  write_file: "edit",
  replace: "edit",
  run_shell_command: "command",
  web_fetch: "fetch",
  google_web_search: "web-search",
  invoke_agent: "subagent",
};

const RETRY_NOTICE = /^\[Retry (\d+)\/\d+\] (.*)\. Retrying in (\d+)s\.\.\.$/s;
/** Left alone the CLI tries ten times, for four minutes. After this many the decision is ours. */
const MAX_CLI_RETRIES = 2;
/** The CLI answers a call to an unknown tool, or with unfit arguments, by itself, so Pi shows nothing. */
const MAX_UNSEEN_STEPS = 12;
const LOOPING: Failure = {
  kind: "invalid",
  message:
    "The model kept calling a tool that it lacks, or with arguments that do not fit, so it was stopped. Say how to go on.",
};

export class GeminiTranslator implements Translator {
  readonly #activities = new Activities();
  readonly #toolGuard: ToolGuard;
  readonly #bridged: string[];
  readonly #replies?: Pick<ReplyLog, "takeFinish">;
  #model = "";
  /** What the model has written since its last tool call. */
  #answer = "";
  /** Why the CLI last discarded a reply. A blocked answer shows nowhere else. */
  #discardedFor = "";
  /** Model calls since the last tool call that the CLI took up. */
  #unseenSteps = 0;

  constructor(toolGuard: ToolGuard, bridged: string[] = [], replies?: Pick<ReplyLog, "takeFinish">) {
    this.#replies = replies;
    this.#bridged = bridged.map((tool) => `mcp_${BRIDGE_NAME}_${tool.replace(/[^\w.:-]/g, "_")}`);
    this.#toolGuard = toolGuard;
  }

  begin(model: string): void {
    this.#model = model;
    this.#unseenSteps = 0;
    this.#answer = "";
    this.#discardedFor = "";
  }

  update(update: Update): AgentEvent[] {
    switch (update.sessionUpdate) {
      case "agent_message_chunk": {
        const { text } = update.content;
        if (/^\[MODE_UPDATE\] \w+$/.test(text)) return [];
        this.#answer += text;
        return [{ type: "text", text }];
      }
      case "agent_thought_chunk":
        // The CLI is about to send the reply again from its start.
        if (update._meta?.retry) return this.#retract();
        return this.#thought(update.content.text);
      case "usage_update":
        return [
          { type: "context", tokens: update.used },
          ...(this.#unseenSteps++ === MAX_UNSEEN_STEPS ? [failed(LOOPING)] : []),
        ];
      case "tool_call":
      case "tool_call_update":
        return this.#toolCall(update);
    }
  }

  log(line: string): AgentEvent[] {
    if (!/Attempt \d+ failed|Retrying (with backoff|after)/i.test(line)) return [];
    return [{ type: "notice", kind: "retry", text: retrying(classifyApiError(statusIn(line), line)) }];
  }

  permission(call: ToolCall): Activity | boolean {
    // Pi gates its own tools. The CLI asks anyway when one is aimed at a build file.
    if (this.#isBridged(call)) return true;
    const activity = this.#activities.update(call, describe(call));
    return activity && !this.#toolGuard(activity) ? activity : false;
  }

  decided(activity: Activity, isAllowed: boolean): AgentEvent[] {
    return [this.#activities.decide(activity, isAllowed)];
  }

  finish(result: Stopped): AgentEvent[] {
    const finish = result.stopReason === "end_turn" ? this.#googlesFinish() : undefined;
    const failure = (finish && failureOfFinish(finish)) || this.#failureOf(result.stopReason);
    const used = usageOf(result, this.#model);
    // A worker has no `replies` here, and its attempt gives the notice.
    const isCutOff = finish ? isAtOutputLimit(finish) : this.#replies && usedOutputLimit(used);
    const cutOff: AgentEvent[] = isCutOff ? [{ type: "notice", kind: "warning", text: CUT_OFF }] : [];
    const usage = used.map((usage): AgentEvent => ({ type: "usage", usage }));
    return [...usage, ...cutOff, failure ? failed(failure) : { type: "end", outcome: { status: "done" } }];
  }

  #googlesFinish(): Finish | undefined {
    return this.#replies?.takeFinish("answer", this.#answer);
  }

  /** By exact name, or a server of the user's called `pi_hole` would pass. The CLI cuts the middle out of a long one. */
  #isBridged({ toolCallId }: ToolCall): boolean {
    return this.#bridged.some((name) =>
      toolCallId.startsWith(`${name.length > 63 ? `${name.slice(0, 30)}...${name.slice(-30)}` : name}__`),
    );
  }

  #retract(): AgentEvent[] {
    this.#answer = "";
    return [{ type: "retract" }];
  }

  #thought(text: string): AgentEvent[] {
    const [, attempt, reason, seconds] = RETRY_NOTICE.exec(text) ?? [];
    if (reason === undefined) return [{ type: "thought", text: `${text.replace(/^\*\*\*\*\n/, "").trim()}\n\n` }];
    if (/^[A-Z_]+$/.test(reason)) {
      this.#discardedFor = reason;
      return [{ type: "notice", kind: "retry", text: "Unusable reply, retrying" }];
    }
    const failure = classifyApiError(statusIn(reason), reason);
    // Gemini CLI 0.72 takes some used-up quotas for passing limits.
    if (failure.kind === "quota" || failure.kind === "banned" || Number(attempt) > MAX_CLI_RETRIES)
      return [failed(failure)];
    return [{ type: "notice", kind: "retry", text: `${retrying(failure)} in ${seconds} s` }];
  }

  #toolCall(call: ToolCall): AgentEvent[] {
    this.#answer = "";
    this.#discardedFor = "";
    // A bridged call that fails without having started never reached Pi.
    if (!this.#isBridged(call) || call.status !== "failed") this.#unseenSteps = 0;
    if (this.#isBridged(call)) return [];
    let activity = this.#activities.update(call, describe(call));
    if (!activity) return [];
    if (activity.status === "failed" && /denied by policy/.test(activity.output ?? "")) {
      activity = { ...activity, status: "denied" };
    }
    const failure = this.#toolGuard(activity);
    return [{ type: "activity", activity }, ...(failure ? [failed(failure)] : [])];
  }

  #failureOf(stopReason: string): Failure | undefined {
    if (stopReason === "cancelled") return CANCELLED;
    if (stopReason === "max_tokens") return OVERFLOW;
    if (stopReason === "max_turn_requests") {
      const message = "Gemini CLI stopped the model for looping, or at its limit of steps. Say how to go on.";
      return { kind: "invalid", code: "step-limit", message, raw: stopReason };
    }
    if (stopReason !== "refusal" && this.#answer.trim() !== "") return undefined;
    if (stopReason === "refusal" || /BLOCKED/.test(this.#discardedFor)) {
      const reason = this.#discardedFor.replace(/_BLOCKED$/, "").toLowerCase() || "refusal";
      return { kind: "refused", message: `Google blocked the answer (${reason}). Reword the request.` };
    }
    return { kind: "empty", message: "Gemini ended its turn with no answer.", raw: this.#discardedFor || undefined };
  }
}

export const statusIn = (text: string): number | undefined =>
  Number(/\b(429|499|5\d\d)\b/.exec(text)?.[0]) || (/quota|exhausted|rate limit/i.test(text) ? 429 : undefined);

const retrying = ({ status }: Failure): string => `${status === 429 ? "Rate limited" : "Google failed"}, retrying`;

/** The CLI sends no tool name, but starts each call's id with it. */
function describe(call: ToolCall): Description {
  const tool = clip(oneLine(call.toolCallId.split("__")[0] ?? ""), 80);
  const byAcpKind: Record<string, ActivityKind> = { execute: "command", edit: "edit", delete: "edit", move: "edit" };
  // An edit's title quotes the change, which the card shows as a diff.
  const title = TOOL_KINDS[tool] === "edit" ? call.title?.replace(/^Writing to |: .* => .*$/s, "") : undefined;
  return {
    tool,
    title,
    kind: TOOL_KINDS[tool] ?? (tool.startsWith("mcp_") ? "mcp" : (byAcpKind[call.kind ?? ""] ?? "other")),
  };
}

/** `usage` counts cache reads inside input and thoughts outside output; only `_meta` says which models answered. */
function usageOf({ usage, _meta }: Stopped, asked: string): Usage[] {
  const whole = { input_tokens: usage?.inputTokens ?? 0, output_tokens: usage?.outputTokens ?? 0 };
  const reported = _meta?.quota?.model_usage ?? [];
  const shares = reported.length > 0 ? reported : [{ model: asked, token_count: whole }];
  const allInput = shares.reduce((sum, share) => sum + share.token_count.input_tokens, 0);
  if (allInput === 0) return [];
  return shares.map(({ model, token_count: { input_tokens, output_tokens } }) => {
    const part = (tokens?: number | null): number => Math.round(((tokens ?? 0) * input_tokens) / allInput);
    const cached = part(usage?.cachedReadTokens);
    const output = output_tokens + part(usage?.thoughtTokens);
    // An alias that fixes the thinking level is named `model@level`.
    return {
      model: currentModelId(model.replace(/@.*/, "")),
      input: input_tokens - cached,
      cached,
      output,
      estimated: !usage,
    };
  });
}
