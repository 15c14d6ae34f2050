import type { Activity, AgentEvent, Outcome } from "../../../core/events.ts";
import type { Failure } from "../../../core/failure.ts";
import { jsonIn } from "../../../core/json.ts";
import { currentModelId } from "../../../core/models.ts";
import { TURN_LIMIT } from "../workers/report.ts";
import { SEARCH_TOOL } from "../workers/search-result.ts";

const BLOCKED: Failure = { kind: "refused", message: "Google blocked the answer. Reword the request." };
const UNUSABLE: Failure = { kind: "empty", message: "Gemini gave no usable answer. Reword the request." };

type Problem = { type?: string; message?: string };
type ModelStats = { input_tokens?: number; cached?: number; total_tokens?: number };

/** The lines of `--output-format stream-json` that we read. */
type StreamEvent =
  | { type: "init"; session_id: string }
  | { type: "message"; role: string; content: string }
  | { type: "tool_use"; tool_id: string; tool_name: string; parameters?: { query?: string } }
  | { type: "tool_result"; tool_id: string; status: string; error?: Problem }
  | { type: "error"; message?: string }
  | { type: "result"; status: string; error?: Problem; stats?: { models?: Record<string, ModelStats> } };

/** Turns the output of a one-shot run into our events. */
export class StreamReader {
  sessionId?: string;
  /** Absent where only the exit code can tell how the run ended. */
  outcome?: Outcome;
  apiError?: string;
  readonly #calls = new Map<string, Activity>();
  #lastError = "";

  read(text: string): AgentEvent[] {
    const line = jsonIn(text) as StreamEvent | undefined;
    switch (line?.type) {
      case "init":
        this.sessionId = line.session_id;
        return [];
      case "message":
        return line.role === "assistant" ? [{ type: "text", text: line.content }] : [];
      case "tool_use": {
        const { tool_id: id, tool_name: tool, parameters } = line;
        const kind = tool === SEARCH_TOOL ? "web-search" : "other";
        const title = `Searching the web for: "${parameters?.query}"`;
        // The CLI announces a call before it has checked that there is such a tool.
        const activity: Activity = { id, tool, kind, title, status: "waiting", paths: [], startedAt: Date.now() };
        this.#calls.set(id, activity);
        return [{ type: "activity", activity }];
      }
      case "tool_result": {
        const call = this.#calls.get(line.tool_id);
        const status = line.status === "success" ? "done" : "failed";
        return call ? [{ type: "activity", activity: { ...call, status, output: line.error?.message } }] : [];
      }
      case "error":
        this.#lastError = line.message ?? "";
        return [];
      case "result":
        if (line.status === "success") this.outcome = { status: "done" };
        else this.#fail(line.error);
        return Object.entries(line.stats?.models ?? {}).flatMap(([model, stats]) => usageOf(model, stats));
      default:
        return [];
    }
  }

  #fail({ type, message }: Problem = {}): void {
    if (type === "FatalTurnLimitedError") this.outcome = { status: "failed", failure: TURN_LIMIT };
    else if (message) this.apiError = message;
    else this.outcome = { status: "failed", failure: /blocked/i.test(this.#lastError) ? BLOCKED : UNUSABLE };
  }
}

/** Thoughts are in the total alone. */
function usageOf(model: string, { input_tokens = 0, cached = 0, total_tokens = 0 }: ModelStats): AgentEvent[] {
  const usage = {
    model: currentModelId(model),
    input: input_tokens - cached,
    cached,
    output: total_tokens - input_tokens,
  };
  return total_tokens > 0 ? [{ type: "usage", usage }] : [];
}
