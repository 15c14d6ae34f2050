import type { ChatBackend, ToolMode } from "../backends/agent.ts";
import type { Account, Payer } from "../core/account.ts";
import type { ToolSpec } from "../core/bridge.ts";
import type { Activity, Content, Usage } from "../core/events.ts";
import type { Failure } from "../core/failure.ts";
import type { Limits } from "../core/limits.ts";
import type { ModelChoice, Question } from "../core/session.ts";
import type { AccountOrder } from "../routing/account-order.ts";
import type { Billing } from "../routing/meter.ts";
import type { Runtime } from "../runtime/runtime.ts";

export interface ToolCall {
  id: string;
  name: string;
  args: Record<string, unknown>;
}

/** A message of Pi's transcript. System messages, thoughts and failed replies are left out. `at` is Pi's timestamp. */
export type Message =
  | { role: "user"; at: number; content: Content[] }
  | { role: "assistant"; at: number; text: string; calls: ToolCall[]; isCutShort?: boolean }
  | { role: "tool"; at: number; callId: string; name: string; content: Content[]; isError: boolean };

export interface OfferedTool extends ToolSpec {
  /** The Pi call that serves this tool, where it is not the tool of the same name. */
  toPiCall?(args: ToolCall["args"]): Omit<ToolCall, "id">;
}

/** A turn's accounts, where some of them are served without the agent's program. */
export interface SharedFailover {
  accounts: AccountOrder;
  /** The agent's turn ends on reaching such an account, and the host goes on with it. */
  isDirect(account: Account): boolean;
}

/** One call from Pi. A turn that uses Pi's tools spans several. */
export interface ChatRequest {
  model: ModelChoice;
  /** The size of the model's context window, in tokens. */
  contextWindow?: number;
  messages: Message[];
  signal?: AbortSignal;
  /** `route` is the chat's provider. */
  billing: Billing & { route: string };
  failover?: SharedFailover;
  /** Who paid for the last reply, if it was a direct one. */
  lastDirectPayer?: Payer;
  instructions(mode: ToolMode): string;
  tools(mode: ToolMode): OfferedTool[];
  /** The agent's own finished calls, by the timestamp of the message that they followed. */
  cards(): Map<number, Activity[]>;
  /** The agent session that last replied on this branch. */
  lastSessionId?: string;
  /** What a person has just typed in the TUI, untouched by any template or extension. */
  typed: Content[];
}

export type Ending =
  | { type: "done" }
  | { type: "steered" }
  | { type: "tool"; call: ToolCall }
  | { type: "failed"; failure: Failure; hadSideEffects: boolean };

/** The assistant message that answers one request. */
export interface Reply {
  /** The answer so far. */
  readonly text: string;
  setSession(id: string): void;
  setContextSize(tokens: number): void;
  write(kind: "text" | "thought", delta: string): void;
  /** A tool ran: the text so far is final, and the next text starts a new paragraph. */
  settle(): void;
  /** Discards the text since the last `settle`, or all of it. It stays on screen until something replaces it. */
  retract(extent: "unsettled" | "all"): void;
  /** Shows what was spent, with one entry per model call. May be called after `end`. */
  charge(calls: Usage[], payer: Payer): void;
  end(ending: Ending): void;
}

/** What a conversation needs from Pi and from the user. */
export interface ChatHost {
  /** A summary or another extension's call, as opposed to the user's chat. */
  readonly isSideCall: boolean;
  /** Whether a person is at the TUI. */
  isWatched(): boolean;
  allowsImages(): boolean;
  backoffMs(): number;
  /** The file in which Pi saves this chat, if it does. */
  sessionFile?(): string | undefined;
  /** The models that may be asked for. */
  models(): string[];
  /** Where a `native` agent works, and what it may do. Absent for a side call, which may use none of its own tools. */
  limits(): Promise<Limits | undefined>;
  say(text: string, level: "info" | "warning"): void;
  /** A warning that is saved with the session, and so is still there after a resume. No model sees it. */
  sayInTranscript(text: string): void;
  /** Sets or clears Pi's working message, shown beside the spinner. */
  working(text?: string): void;
  /** Records that a call has begun, so that a resumed chat knows of it even if Pi is killed before it ends. */
  noteStart(activity: Activity): void;
  showCard(activity: Activity): void;
  /** Shows which of the agent's own calls are running. */
  showRunning(activities: Activity[]): void;
  /** Whether the call may run, by the policy or by asking the user. Aborting `signal` closes the dialog. */
  approve(activity: Activity, limits: Limits, signal: AbortSignal): Promise<boolean>;
  ask(question: Question, signal: AbortSignal): Promise<string[] | undefined>;
  choose(title: string, options: string[]): Promise<string | undefined>;
  /** Asks whether the account's key may go to its endpoint, if that is in doubt. */
  askAboutEndpoint?(account: Account, signal: AbortSignal): Promise<void>;
}

export interface ChatDeps {
  runtime: Runtime;
  backend: ChatBackend;
  host: ChatHost;
}
