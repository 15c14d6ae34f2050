import { API_KEY_ROUTE, allowanceOf } from "../../accounts/sign-in.ts";
import { unlessAborted } from "../../core/abort.ts";
import type { Account, Readiness, StatusDepth } from "../../core/account.ts";
import type { ActivityKind, AgentEvent, Outcome } from "../../core/events.ts";
import { type Failure, FailureError } from "../../core/failure.ts";
import { apiOnlyRefusal } from "../../core/media.ts";
import type { SessionHost } from "../../core/session.ts";
import { type RouteAccount, type ToolRequest, textOf } from "../../core/tool-request.ts";
import { inlined } from "../../runtime/media-file.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import type { ToolGuard } from "../acp/session.ts";
import type { RouteBackend, RouteCall } from "../route-backend.ts";
import { Pool, Worker } from "../workers.ts";
import { conversationFolder, readTranscript, searchesIn } from "./disk.ts";
import { type AgyProcess, MAX_PROMPT_BYTES, startAgy } from "./process.ts";
import { agyAccount, agyFingerprint, agyStatus } from "./sign-in.ts";

const INSTRUCTIONS = {
  search: "Answer the request with search_web, and use no other tool.",
  answer: "Answer the request directly, and use no tool.",
};
/** The tools that agy may run without asking. Its others cannot be removed, but it asks first and is refused. */
const UNASKED: Record<ToolRequest["kind"], ActivityKind[]> = {
  search: ["read", "find", "web-search"],
  answer: ["read", "find"],
};
const PERSONAL: Failure = {
  kind: "auth",
  message: "On a personal Google sign-in, agy serves no tools.",
  fix: API_KEY_ROUTE,
};

/** A warm `agy acp` in a private folder, with a fresh session for each request. Never on a personal sign-in. */
export class AgyRoute implements RouteBackend {
  readonly route = "agy";
  readonly isOptional = true;
  readonly #pool = new Pool();

  accounts(runtime: Runtime): RouteAccount[] {
    return [{ account: agyAccount(runtime) }];
  }

  status(runtime: Runtime, _account: Account, depth: StatusDepth): Promise<Readiness> {
    return agyStatus(runtime, depth);
  }

  declines(toolRequest: ToolRequest): string | undefined {
    const { content } = toolRequest;
    if (
      !content.every((part) => part.type === "text" || (part.type === "image" && part.mimeType.startsWith("image/")))
    ) {
      return apiOnlyRefusal(content) ?? "agy takes no PDFs or recordings. They need the api or acp route.";
    }
    return Buffer.byteLength(textOf(toolRequest)) > MAX_PROMPT_BYTES
      ? "agy silently cuts a prompt over 112 KiB."
      : undefined;
  }

  run(routeCall: RouteCall): Promise<void> {
    const { runtime } = routeCall;
    return this.#pool.run(routeCall, {
      fingerprint: agyFingerprint(runtime),
      start: () => new AgyWorker(runtime, routeCall.toolRequest.kind),
    });
  }

  close(): Promise<void> {
    return this.#pool.close();
  }
}

class AgyWorker extends Worker {
  readonly closed: Promise<unknown>;
  readonly #process: Promise<AgyProcess>;

  constructor(runtime: Runtime, requestKind: ToolRequest["kind"]) {
    super(runtime);
    const toolGuard: ToolGuard = ({ kind, tool }) =>
      UNASKED[requestKind].includes(kind)
        ? undefined
        : { kind: "unfit", message: `agy ran ${tool} without asking, so it was stopped.` };
    this.#process = startAgy(runtime, { toolGuard }, this.lifetime.signal);
    this.closed = this.#process.then(({ closed }) => closed).catch(() => {});
  }

  protected async perform({ toolRequest, signal, emit, startClock }: RouteCall): Promise<void> {
    const agy = await unlessAborted(this.#process, signal);
    if (allowanceOf(agy.signIn) !== "everything") throw new FailureError(PERSONAL);
    const ended = Promise.withResolvers<Outcome>();
    let isOver = false;
    const host: SessionHost = {
      onEvent(event) {
        const outcome = outcomeIn(event);
        isOver ||= outcome !== undefined || signal.aborted;
        if (outcome) ended.resolve(outcome);
        else if (!isOver) emit(event);
      },
      approve: async ({ kind }) => kind === "web-search" && toolRequest.kind === "search",
      ask: async () => undefined,
    };
    const session = await agy.open({ host, instructions: INSTRUCTIONS[toolRequest.kind], bridged: [] });
    try {
      await session.select({ id: toolRequest.model, thinking: toolRequest.thinking });
      const content = await inlined(toolRequest.content);
      signal.throwIfAborted();
      startClock();
      session.prompt(content);
      const outcome = await unlessAborted(ended.promise, signal);
      if (outcome.status === "failed") throw new FailureError(outcome.failure);
    } finally {
      // Closing the session stops its work without a cancel, whose deadline would end the other requests' process.
      session.release();
      const folder = toolRequest.kind === "search" && conversationFolder(this.runtime, session.id);
      for (const grounding of searchesIn((folder && readTranscript(folder)) || [])) {
        emit({ type: "sources", grounding });
      }
    }
  }
}

/** A refusal ends agy's turn, and what it wrote on its way to the tool is no answer. */
function outcomeIn(event: AgentEvent): Outcome | undefined {
  if (event.type === "end") return event.outcome;
  if (event.type !== "activity" || event.activity.status !== "denied") return undefined;
  const message = `agy asked to use ${event.activity.tool}, and gave up when that was refused.`;
  return { status: "failed", failure: { kind: "empty", message } };
}
