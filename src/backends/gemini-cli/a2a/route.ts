import { randomUUID } from "node:crypto";
import type { TaskStatusUpdateEvent } from "@a2a-js/sdk";
import { unlessAborted } from "../../../core/abort.ts";
import type { Readiness } from "../../../core/account.ts";
import type { Activity } from "../../../core/events.ts";
import { FailureError, messageOf } from "../../../core/failure.ts";
import type { Redactor } from "../../../core/redactor.ts";
import type { Settings } from "../../../core/settings.ts";
import { type RouteAccount, type ToolRequest, textOf } from "../../../core/tool-request.ts";
import type { Runtime } from "../../../runtime/runtime.ts";
import type { RouteBackend, RouteCall } from "../../route-backend.ts";
import { forbiddenToolFailure } from "../workers/config.ts";
import { NOTHING_RETURNED } from "../workers/report.ts";
import { classifyProse, parseSearch, SEARCH_TOOL, type ToolResponse } from "../workers/search-result.ts";
import { Loopback } from "./loopback.ts";
import { A2aServer } from "./server.ts";

interface ToolCall {
  request: { callId: string; name: string; args?: { query?: string } };
  status: string;
  response?: { responseParts?: (ToolResponse & { functionResponse?: { response?: { error?: string } } })[] };
}

const STATUSES: Record<string, Activity["status"]> = {
  executing: "running",
  success: "done",
  error: "failed",
  cancelled: "denied",
};

/** Google's A2A server. It serves searches only, since it cannot be given a model or be left without a tool. */
export class A2aRoute implements RouteBackend {
  readonly route = "a2a";
  readonly isOptional = true;

  limitMs({ a2aTimeoutMs }: Settings): number {
    return a2aTimeoutMs;
  }

  accounts(runtime: Runtime): RouteAccount[] {
    return [{ account: new A2aServer(runtime).account }];
  }

  async status(runtime: Runtime): Promise<Readiness> {
    return new A2aServer(runtime).status();
  }

  declines(toolRequest: ToolRequest): string | undefined {
    if (toolRequest.thinking) return "The A2A server's thinking level is fixed.";
    return toolRequest.kind === "search" ? undefined : "The A2A server is used for searches only.";
  }

  async run(routeCall: RouteCall): Promise<void> {
    const { runtime, signal } = routeCall;
    const loopback = new Loopback(await unlessAborted(new A2aServer(runtime).start(), signal));
    try {
      await converse(routeCall, loopback, runtime.redactor());
    } catch (error) {
      if (error instanceof FailureError) throw error;
      const message = `The A2A server broke off (${messageOf(error)}).`;
      throw new FailureError({ kind: "crashed", message, fix: { command: "a2a restart" } });
    } finally {
      // This also ends the server's task, and with it the write-up that we do not need.
      loopback.close();
    }
  }
}

/** Sends the query, then one answer after another to the server's requests for approval. */
async function converse(routeCall: RouteCall, loopback: Loopback, redactor: Redactor): Promise<void> {
  const { SendMessageRequest } = await import("@a2a-js/sdk");
  const { LegacyJsonRpcTransport } = await import("@a2a-js/sdk/compat/v0_3/client");
  const transport = new LegacyJsonRpcTransport({ endpoint: loopback.url, fetchImpl: loopback.fetch });
  const exchange = new Exchange(routeCall);
  routeCall.startClock();
  for (
    let parts: object[] = [{ text: textOf(routeCall.toolRequest) }];
    parts.length > 0;
    parts = exchange.takeAnswers()
  ) {
    const message = { messageId: randomUUID(), role: "ROLE_USER", parts, ...exchange.ids };
    const stream = transport.sendMessageStream(SendMessageRequest.fromJSON({ message }), { signal: routeCall.signal });
    for await (const { payload } of stream) {
      if (payload?.$case === "statusUpdate") exchange.onEvent(redactor.data(payload.value));
      if (exchange.isComplete) return;
    }
  }
}

/** What the server has said about one task. */
class Exchange {
  ids?: { taskId: string; contextId: string };
  readonly #routeCall: RouteCall;
  readonly #answers: object[] = [];
  readonly #unfinished = new Set<string>();
  #hasSources = false;

  constructor(routeCall: RouteCall) {
    this.#routeCall = routeCall;
  }

  get isComplete(): boolean {
    return this.#hasSources && this.#unfinished.size === 0;
  }

  takeAnswers(): object[] {
    return this.#answers.splice(0);
  }

  onEvent({ taskId, contextId, status, metadata }: TaskStatusUpdateEvent): void {
    this.ids = { taskId, contextId };
    const kind: string = metadata?.coderAgent?.kind ?? "";
    for (const { content } of status?.message?.parts ?? []) {
      if (content?.$case === "data" && kind.startsWith("tool-call")) this.#track(content.value);
      if (content?.$case !== "text") continue;
      if (kind === "text-content") this.#routeCall.emit({ type: "text", text: content.value });
      // A change of state has words only when something went wrong.
      if (kind === "state-change") throw new FailureError(classifyProse(content.value));
    }
  }

  #track({ request: { callId: id, name: tool, args }, status: state, response }: ToolCall): void {
    const status = STATUSES[state] ?? "waiting";
    const forbidden = forbiddenToolFailure("search", { tool, status });
    if (forbidden) throw new FailureError(forbidden);
    if (state === "awaiting_approval") {
      this.#answers.push({ data: { callId: id, outcome: tool === SEARCH_TOOL ? "proceed_once" : "cancel" } });
    }
    if (tool !== SEARCH_TOOL) return;

    const query = args?.query ?? "";
    const title = `Searching the web for: "${query}"`;
    const activity: Activity = { id, tool, kind: "web-search", title, status, paths: [], startedAt: Date.now() };
    this.#routeCall.emit({ type: "activity", activity });
    if (status === "waiting" || status === "running") this.#unfinished.add(id);
    else this.#unfinished.delete(id);

    const grounding = status === "done" ? parseSearch(query, response?.responseParts) : undefined;
    const error = response?.responseParts?.[0]?.functionResponse?.response?.error;
    if (status === "failed" && error) throw new FailureError(classifyProse(error));
    if (grounding?.text === "") throw new FailureError(NOTHING_RETURNED);
    if (grounding) this.#routeCall.emit({ type: "sources", grounding });
    this.#hasSources ||= grounding !== undefined;
  }
}
