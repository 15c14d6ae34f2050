import { apiAccounts } from "../../accounts/api-accounts.ts";
import { isDirectlyUsable } from "../../accounts/credentials.ts";
import { noKey } from "../../accounts/key-sources.ts";
import type { Account, Readiness } from "../../core/account.ts";
import { FailureError } from "../../core/failure.ts";
import { withFix } from "../../core/fix.ts";
import { MAX_INLINE_BYTES, needsUpload } from "../../core/media.ts";
import { currentModelId } from "../../core/models.ts";
import { formatMebibytes } from "../../core/numbers.ts";
import type { RouteAccount, ToolRequest } from "../../core/tool-request.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import type { RouteBackend, RouteCall } from "../route-backend.ts";
import { clientFor, patientFetch } from "./client.ts";
import { classifyThrown } from "./errors.ts";
import { failureOfFinish, isAtOutputLimit } from "./finish-reason.ts";
import { stepOf } from "./function-calls.ts";
import { groundingOf } from "./grounding.ts";
import { asMediaFailure, partsOf } from "./parts.ts";
import { StreamedReply } from "./streamed-reply.ts";
import { parametersOf } from "./tool-parameters.ts";
import { Uploads } from "./uploads.ts";

/** One call to the Gemini API. */
export class ApiRoute implements RouteBackend {
  readonly route = "api";
  readonly hasUrlContext = true;
  readonly offersTools = true;
  readonly hasFlexTier = true;
  readonly cutsAudio = true;
  readonly #uploads: Uploads;

  constructor(runtime: Runtime) {
    this.#uploads = new Uploads(runtime);
  }

  accounts(runtime: Runtime): RouteAccount[] {
    return apiAccounts(runtime);
  }

  async status(runtime: Runtime, { credential }: Account): Promise<Readiness> {
    return credential
      ? { state: "ready", signIn: credential.signIn }
      : { state: "signed-out", gap: withFix(noKey(runtime), runtime.commandFor) };
  }

  declines({ content }: ToolRequest, { credential }: Account): string | undefined {
    if (credential?.signIn !== "cloud" || !needsUpload(content)) return undefined;
    const limit = formatMebibytes(MAX_INLINE_BYTES);
    return `Vertex has no Files API, so it cannot carry more than ${limit} of files. The api route can on an API key. Add an account with a GEMINI_API_KEY.`;
  }

  async run(routeCall: RouteCall): Promise<void> {
    const { runtime, account, emit } = routeCall;
    if (!isDirectlyUsable(account.credential)) throw new FailureError(noKey(runtime));
    const reply = new StreamedReply();
    const send: typeof fetch = async (...request) => reply.watch(await patientFetch(...request));
    const client = await clientFor(account.credential, send);
    try {
      const parts = await partsOf(routeCall, account.credential, this.#uploads);
      routeCall.startClock();
      for await (const chunk of await client.models.generateContentStream(parametersOf(routeCall, parts))) {
        const text = reply.add(chunk);
        if (text) emit({ type: "text", text });
      }
    } catch (error) {
      reportUsage(routeCall, reply);
      if (error instanceof FailureError) throw error;
      throw new FailureError(asMediaFailure(classifyThrown(error, runtime.redactor()), routeCall.toolRequest.content));
    }
    reportUsage(routeCall, reply);
    if (reply.retrievals.length > 0) routeCall.reportRetrievals(reply.retrievals);
    if (routeCall.toolRequest.offer) routeCall.reportTools(stepOf(reply.rawParts));
    reportAnswer(routeCall, reply);
  }
}

/** Google bills a reply that broke off or was blocked like any other, and its searches too. */
function reportUsage({ toolRequest, emit }: RouteCall, reply: StreamedReply): void {
  const { tokens } = reply;
  const model = currentModelId(reply.model ?? toolRequest.model);
  const searches = reply.metadata.webSearchQueries?.length;
  if (tokens) emit({ type: "usage", usage: { ...tokens, model, searches } });
}

function reportAnswer({ toolRequest, emit, confirm }: RouteCall, { finish, parts, metadata }: StreamedReply): void {
  const failure = failureOfFinish(finish);
  if (failure) throw new FailureError(failure);
  // A page that Google fetched comes with grounding data too, though nothing was searched for.
  const grounding = toolRequest.kind === "search" ? groundingOf(parts, metadata) : undefined;
  if (grounding?.text.trim()) {
    // The text is the search's own, so it is reported once, with its sources.
    emit({ type: "retract", wasWhole: true });
    emit({ type: "sources", grounding });
  }
  confirm(isAtOutputLimit(finish) ? "output-limit" : "whole");
}
