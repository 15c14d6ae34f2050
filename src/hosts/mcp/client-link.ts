// How one tool call asks its client for roots and answers. The two eras of the protocol do that differently.
// Only types come from the SDK, or this bundle would load a second copy of it.
import type {
  CLIENT_CAPABILITIES_META_KEY,
  ClientCapabilities,
  ElicitRequest,
  InputRequiredResult,
  ListRootsRequest,
  Server,
  ServerContext,
} from "@modelcontextprotocol/server";
import { digestOf } from "../../core/digest.ts";

const CAPABILITIES: typeof CLIENT_CAPABILITIES_META_KEY = "io.modelcontextprotocol/clientCapabilities";

/** What a call remembers between its rounds. The client holds it, signed by this server. */
export interface RequestState {
  /** A digest of the call that it belongs to. */
  call: string;
  answers: Record<string, unknown>;
  /** The keys of the questions that were put in the last round. */
  asked: string[];
}

export interface Incoming {
  server: Server;
  era: "legacy" | "modern";
  context: ServerContext;
  sign(state: RequestState): Promise<string>;
}

export interface ClientLink {
  capabilities: ClientCapabilities;
  /** It sends a notification when its roots change. */
  announcesNewRoots?: boolean;
  /** Resolves to the client's result, which is unchecked, or to `undefined` if there is none. */
  ask(request: ElicitRequest | ListRootsRequest, timeoutMs: number): Promise<unknown>;
  /** What to return in place of the tool's result, once `ask` has needed something that only a new call can bring. */
  inputRequired(): Promise<InputRequiredResult | undefined>;
}

/** `call` is the tool's name and arguments. `endRound` stops work that cannot go on until the client calls again. */
export const linkTo = (incoming: Incoming, call: unknown, endRound: () => void): ClientLink =>
  incoming.era === "legacy" ? requestingLink(incoming) : retryingLink(incoming, digestOf(call), endRound);

/** Until 2026, a server sends the client requests of its own. */
function requestingLink({ server, context: { mcpReq } }: Incoming): ClientLink {
  return {
    capabilities: server.getClientCapabilities() ?? {},
    announcesNewRoots: server.getClientCapabilities()?.roots?.listChanged,
    ask: (request, timeout) =>
      mcpReq.send(request, { signal: mcpReq.signal, timeout }).catch((error: Error) => {
        if (!mcpReq.signal.aborted) console.error(`The client did not answer ${request.method}: ${error.message}`);
      }),
    inputRequired: async () => undefined,
  };
}

/**
 * Since 2026, a server returns its question, and the client calls again with the answer. The tool then runs from the
 * start, and finds each answer under the digest of its question, so that a yes never passes to another question.
 */
function retryingLink({ context: { mcpReq }, sign }: Incoming, call: string, endRound: () => void): ClientLink {
  const state = mcpReq.requestState<RequestState>();
  const earlier = state?.call === call ? state : undefined;
  const replies = Object.entries(mcpReq.inputResponses ?? {}).filter(([key]) => earlier?.asked.includes(key));
  const answers = { ...earlier?.answers, ...Object.fromEntries(replies) };
  const unanswered: Record<string, ElicitRequest | ListRootsRequest> = {};
  const envelope: Record<string, unknown> = mcpReq.envelope ?? {};
  return {
    capabilities: envelope[CAPABILITIES] ?? {},
    async ask(request) {
      const key = digestOf(request);
      if (key in answers) return answers[key];
      unanswered[key] = request;
      endRound();
      return undefined;
    },
    async inputRequired() {
      const asked = Object.keys(unanswered);
      if (asked.length === 0) return undefined;
      const requestState = await sign({ call, answers, asked });
      return { resultType: "input_required", inputRequests: unanswered, requestState };
    },
  };
}
