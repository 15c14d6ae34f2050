import { BRIDGE_NAME } from "../../core/bridge.ts";
import { type Activity, type ActivityKind, type AgentEvent, failed, isOver } from "../../core/events.ts";
import { BANNED, CANCELLED, type Failure } from "../../core/failure.ts";
import { isRecord } from "../../core/json.ts";
import { clip } from "../../core/text.ts";
import { Activities, type Description } from "../acp/activities.ts";
import type { ToolGuard, Translator } from "../acp/session.ts";
import type { Stopped, ToolCall, Update } from "../acp/wire.ts";
import { NoticeFilter } from "./notice-filter.ts";
import { OUTPUT_LIMIT } from "./notices.ts";

/** Each tool's kind, and the argument that says what it acts on. Releases before 1.3 used other names. */
const TOOLS: Record<string, [ActivityKind, string]> = {
  read_file: ["read", "Path"],
  view_file: ["read", "AbsolutePath"],
  list_dir: ["find", "DirectoryPath"],
  grep_search: ["find", "Query"],
  find_by_name: ["find", "Pattern"],
  write_file: ["edit", "Path"],
  edit_file: ["edit", "Path"],
  write_to_file: ["edit", "TargetFile"],
  replace_file_content: ["edit", "TargetFile"],
  run_command: ["command", "CommandLine"],
  search_web: ["web-search", "query"],
  read_url_content: ["fetch", "Url"],
  call_mcp_tool: ["mcp", "ToolName"],
  invoke_subagent: ["subagent", "Role"],
  schedule: ["timer", "Prompt"],
  ask_question: ["question", ""],
};
const ACP_KINDS: Record<string, ActivityKind> = {
  read: "read",
  search: "find",
  edit: "edit",
  delete: "edit",
  move: "edit",
  execute: "command",
  fetch: "fetch",
};

interface AgyRules {
  /** The tools on the bridge. Any other call with a name like theirs is somebody else's. */
  bridged: string[];
  /** Sees only the calls that ran unasked. */
  toolGuard: ToolGuard;
  onBan(): void;
}

export class AgyTranslator implements Translator {
  readonly #activities = new Activities();
  readonly #rules: AgyRules;
  readonly #approved = new Set<string>();
  #filter = new NoticeFilter();
  /** A subagent's call completes as it is launched, and its work lasts until the prompt ends. */
  #subagents: Activity[] = [];
  #isPrompted = false;
  #model = "";
  #contextTokens = 0;
  #last: "nothing" | "text" | "tool" | "denial" = "nothing";

  constructor(rules: AgyRules) {
    this.#rules = rules;
  }

  begin(model: string): void {
    // A ban that has only just arrived must stop this prompt too.
    this.idle();
    this.#model = model;
    this.#isPrompted = true;
    this.#subagents = [];
    this.#filter = new NoticeFilter();
    this.#last = "nothing";
  }

  update(update: Update): AgentEvent[] {
    switch (update.sessionUpdate) {
      case "agent_message_chunk":
        return this.#noteText(this.#filter.write(update.content.text));
      case "agent_thought_chunk":
        return [{ type: "thought", text: update.content.text }];
      case "usage_update":
        return this.#contextUpdate(update.used);
      case "tool_call":
      case "tool_call_update":
        return this.#toolCall(update);
    }
  }

  log(): AgentEvent[] {
    return [];
  }

  permission(call: ToolCall): Activity | boolean {
    return this.#isBridged(call) || (this.#activities.update(call, describe(call)) ?? false);
  }

  decided(activity: Activity, isAllowed: boolean): AgentEvent[] {
    if (isAllowed) this.#approved.add(activity.id);
    else this.#last = "denial";
    return [this.#activities.decide(activity, isAllowed)];
  }

  finish({ stopReason, usage }: Stopped): AgentEvent[] {
    // Unlike Gemini CLI's, this input excludes cache reads and this output includes thoughts.
    const tokens = {
      input: usage?.inputTokens ?? 0,
      cached: usage?.cachedReadTokens ?? 0,
      output: usage?.outputTokens ?? 0,
    };
    const spent: AgentEvent[] = usage ? [{ type: "usage", usage: { model: this.#model, ...tokens } }] : [];
    const notice = this.#endPrompt(usage?.outputTokens ?? undefined);
    const rest = this.#filter.endMessage();
    if (notice) return [...spent, failed(notice)];

    const events = [...this.#noteText(rest), ...spent];
    const failure = this.#failureOf(stopReason) ?? this.#leftRunningUnasked();
    if (failure) return [...events, failed(failure)];
    for (const subagent of this.#subagents.splice(0)) {
      events.push({ type: "activity", activity: { ...subagent, durationMs: Date.now() - subagent.startedAt } });
    }
    if (this.#last === "denial") {
      events.push({ type: "notice", kind: "warning", text: "The denial ended agy's turn. Say how to go on." });
    }
    return [...events, { type: "end", outcome: { status: "done" } }];
  }

  reportedFailure(): Failure | undefined {
    return this.#endPrompt();
  }

  /** Between prompts nothing marks the end of a message, so only silence shows that a notice was not a quotation. */
  idle(): AgentEvent[] {
    if (this.#isPrompted || this.#filter.failure()?.kind !== "banned") return [];
    this.#filter = new NoticeFilter();
    this.#rules.onBan();
    return [failed(BANNED)];
  }

  #contextUpdate(tokens: number): AgentEvent[] {
    const hasChanged = tokens > 0 && tokens !== this.#contextTokens;
    this.#contextTokens = tokens;
    return [...this.#noteText(this.#filter.endModelCall(hasChanged)), { type: "context", tokens }];
  }

  #endPrompt(outputTokens?: number): Failure | undefined {
    const notice = this.#filter.failure(outputTokens);
    this.#isPrompted = false;
    if (notice?.kind === "banned") this.#rules.onBan();
    return notice;
  }

  #leftRunningUnasked(): Failure | undefined {
    const unasked = this.#activities.running.filter(({ id }) => !this.#approved.has(id));
    return unasked.map((activity) => this.#rules.toolGuard(activity)).find(Boolean);
  }

  #failureOf(stopReason: string): Failure | undefined {
    if (stopReason === "cancelled") return CANCELLED;
    if (stopReason === "refusal") return { kind: "refused", message: "The model refused. Reword the request." };
    if (stopReason === "max_tokens") return OUTPUT_LIMIT;
    if (stopReason !== "end_turn") {
      return { kind: "invalid", message: "agy stopped before it had finished. Say how to go on.", raw: stopReason };
    }
    // A turn may end on a tool call, such as a command that it left running.
    return this.#last === "nothing"
      ? { kind: "empty", message: "agy ended its turn with no answer. Send it again." }
      : undefined;
  }

  #noteText(events: AgentEvent[]): AgentEvent[] {
    if (events.some((event) => event.type === "text" && event.text.trim() !== "")) this.#last = "text";
    return events;
  }

  #toolCall(call: ToolCall): AgentEvent[] {
    const isNew = !this.#activities.has(call.toolCallId) && call.status !== "completed" && call.status !== "failed";
    const activity = this.#isBridged(call) ? undefined : this.#activities.update(call, describe(call));
    if (!activity && !this.#isBridged(call)) return [];
    const before = isNew ? this.#filter.endMessage() : [];
    if (isNew) this.#last = "tool";
    if (!activity) return before;

    // Every call starts as running, even one that then asks, so only its end shows that it went unasked.
    const wasApproved = isOver(activity) && this.#approved.delete(activity.id);
    const failure = activity.status === "done" && !wasApproved ? this.#rules.toolGuard(activity) : undefined;
    const isStillRunning = activity.kind === "subagent" && activity.status === "done" && this.#isPrompted && !failure;
    if (isStillRunning) this.#subagents.push(activity);
    const shown: Activity = isStillRunning ? { ...activity, status: "running", durationMs: undefined } : activity;
    return [...before, { type: "activity", activity: shown }, ...(failure ? [failed(failure)] : [])];
  }

  #isBridged({ name, rawInput }: ToolCall): boolean {
    const lazy = name === "call_mcp_tool" && isRecord(rawInput) && rawInput.ServerName === BRIDGE_NAME;
    return this.#rules.bridged.some((tool) =>
      lazy ? rawInput.ToolName === tool : name === `mcp_${BRIDGE_NAME}_${tool}`,
    );
  }
}

function describe({ name, kind: acpKind, title, rawInput, rawOutput }: ToolCall): Description {
  const tool = name ?? title ?? "tool";
  const input = isRecord(rawInput) ? rawInput : {};
  const [kind, subject] = Object.hasOwn(TOOLS, tool) ? (TOOLS[tool] ?? []) : [];
  const description = { tool, kind: kind ?? (tool.startsWith("mcp_") ? "mcp" : (ACP_KINDS[acpKind ?? ""] ?? "other")) };
  if (isRecord(rawOutput) && typeof rawOutput.output === "string") {
    // The output comes behind a header of timestamps and the exit code.
    const output = rawOutput.output.replace(/^.*?Command output:\r?\n?/s, "").replaceAll("\r\n", "\n");
    const exitCode = typeof rawOutput.exit_code === "number" ? rawOutput.exit_code : undefined;
    return { ...description, title: titleOf(tool, input, subject), output: output || " ", exitCode };
  }
  return {
    ...description,
    title: titleOf(tool, input, subject),
    folder: typeof input.CommandLine === "string" ? String(input.Cwd ?? ".") : undefined,
    output: typeof rawOutput === "string" ? rawOutput : undefined,
  };
}

function titleOf(tool: string, input: Record<string, unknown>, subject = ""): string | undefined {
  const { toolSummary, ...args } = input;
  if (tool === "ask_question" && Array.isArray(args.questions)) {
    return args.questions.map((asked) => asked?.question).join(" ");
  }
  if (tool === "schedule") return `${args.DurationSeconds} s: ${args.Prompt}`;
  if (tool === "invoke_subagent") return `${args.Role ?? args.TypeName}: ${args.Prompt}`;
  if (tool === "call_mcp_tool") {
    return `${args.ServerName}/${args.ToolName} ${clip(JSON.stringify(args.Arguments ?? {}), 300)}`;
  }
  if (typeof args[subject] === "string") return `${args[subject]}${lineRangeOf(args)}`;
  if (Object.keys(input).length === 0) return undefined;
  const summary = typeof toolSummary === "string" ? `${toolSummary} ` : "";
  return `${tool.startsWith("mcp_") ? `${tool.slice(4)} ` : ""}${summary}${clip(JSON.stringify(args), 300)}`;
}

/** As Pi writes a range after a path: `:10-20`, or `:10` for the rest of the file. */
function lineRangeOf({ StartLine: start, EndLine: end }: Record<string, unknown>): string {
  if (typeof end === "number") return `:${typeof start === "number" ? start : 1}-${end}`;
  return typeof start === "number" ? `:${start}` : "";
}
