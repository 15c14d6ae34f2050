import type { Failure } from "./failure.ts";

/** A piece of a prompt or a tool result. `image` carries any inline media, PDFs included, in base64. */
export type Content = { type: "text"; text: string } | { type: "image"; data: string; mimeType: string };

export const textsOf = (content: { type: string; text?: string }[]): string[] =>
  content.flatMap(({ type, text = "" }) => (type === "text" ? text : []));

export type ActivityKind =
  "read" | "find" | "edit" | "command" | "fetch" | "web-search" | "mcp" | "subagent" | "timer" | "question" | "other";

/** A call to one of the agent's own tools, as the agent reported it. */
export interface Activity {
  id: string;
  tool: string;
  kind: ActivityKind;
  /** The command, path, query or URL. */
  title: string;
  /** `waiting` is for approval: nothing has run. `unknown` is a call whose agent was lost while it ran. */
  status: "waiting" | "running" | "done" | "failed" | "denied" | "unknown";
  paths: string[];
  /** Where a command runs, if the agent reports that. A relative folder starts at the session's. */
  folder?: string;
  output?: string;
  exitCode?: number;
  diff?: { path: string; before: string; after: string };
  startedAt: number;
  durationMs?: number;
}

export type ServiceTier = "standard" | "flex" | "priority";

/** Tokens billed. `input` excludes `cached`; `output` includes thoughts. */
export interface Tokens {
  input: number;
  cached: number;
  output: number;
  /** How many of the `input` and `cached` tokens are audio. */
  audio?: { input: number; cached: number };
  /** The tier that served them, where the reply names one. */
  serviceTier?: ServiceTier;
}

export interface Usage extends Tokens {
  /** The model that answered, which need not be the one asked for. */
  model: string;
  /** The Google Search queries that these calls ran, where the back end can tell. */
  searches?: number;
  /** The agent gave no cache count, so a price from this may be too high. */
  estimated?: boolean;
}

/** What one Google search returned. */
export interface Grounding {
  text: string;
  queries: string[];
  sources: { url: string; title: string }[];
  /** Claims in `text` that end at the string index `end`, with positions in `sources`, and their `words` if known. */
  supports: { end: number; sources: number[]; words?: string }[];
  /** Brackets in the text's code, such as `[2]`, that may be the agent's own citation markers. */
  possibleMarkers?: string[];
}

export type Outcome = { status: "done" } | { status: "failed"; failure: Failure };

/** The events that every back end emits. Each prompt ends with exactly one `end`. */
export type AgentEvent =
  | { type: "text"; text: string }
  | { type: "thought"; text: string }
  /** The text since the last tool call is void: the agent is writing it again, or it `wasWhole` and is no answer. */
  | { type: "retract"; wasWhole?: true }
  | { type: "activity"; activity: Activity }
  | { type: "sources"; grounding: Grounding }
  /** The size of the conversation after one model call. */
  | { type: "context"; tokens: number }
  /** Summed over the prompt's model calls. */
  | { type: "usage"; usage: Usage }
  /**
   * `retry`: the agent is waiting to try again, which does not count as progress.
   * `trimmed`: the agent has cut its own history. This is repeated after each model call.
   */
  | { type: "notice"; kind: "retry" | "warning" | "trimmed"; text: string }
  | { type: "end"; outcome: Outcome };

export const failed = (failure: Failure): AgentEvent => ({ type: "end", outcome: { status: "failed", failure } });

export const isOver = ({ status }: Activity): boolean => status !== "waiting" && status !== "running";

/** Whether running the call again could change something twice. A tool never seen before could. */
export const hasSideEffects = ({ kind }: Activity): boolean =>
  !["read", "find", "fetch", "web-search", "timer", "question"].includes(kind);
