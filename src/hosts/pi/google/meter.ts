// Takes a call to one of Pi's own Google providers through the loop. Pi does the retrying.
import { spendWarnings } from "../../../accounts/spend-limits.ts";
import type { Payer } from "../../../core/account.ts";
import { CANCELLED, failureOf } from "../../../core/failure.ts";
import { expectedCharge } from "../../../routing/estimate.ts";
import { onlyPayer, runAttempts } from "../../../routing/loop.ts";
import { failedReply } from "../chat/direct/reply.ts";
import { tokensInMessages } from "../chat/message-size.ts";
import type { ProviderCall } from "../chat/requests.ts";
import type { Host } from "../host.ts";
import { type AssistantMessage, type AssistantMessageEventStream, createAssistantMessageEventStream } from "../sdk.ts";
import { GoogleExchange } from "./exchange.ts";

type GoogleCall = Pick<ProviderCall, "model" | "context" | "options">;

export type StreamFunction = (
  model: GoogleCall["model"],
  context: GoogleCall["context"],
  options?: GoogleCall["options"],
) => AssistantMessageEventStream;

export function streamMetered(host: Host, call: GoogleCall, stream: StreamFunction): AssistantMessageEventStream {
  const output = createAssistantMessageEventStream();
  void answer(host, call, stream, output)
    .catch((error: unknown) => failedReply(host, call.model, failureOf(error)))
    // The end waits for the ledger, since Pi may exit as soon as it has the reply.
    .then((message) => {
      const { stopReason: reason } = message;
      if (reason === "error" || reason === "aborted") output.push({ type: "error", reason, error: message });
      else output.push({ type: "done", reason: reason as "stop", message });
      output.end();
    });
  return output;
}

async function answer(
  host: Host,
  { model, context, options }: GoogleCall,
  stream: StreamFunction,
  output: AssistantMessageEventStream,
): Promise<AssistantMessage> {
  const { runtime } = host;
  const payer = payerFor(host, { model, context, options });
  const expected = expectedCharge(
    { route: model.provider, payer, model: model.id },
    tokensInMessages(context.messages),
  );
  const send = async () => {
    const exchange = new GoogleExchange(runtime.redactor());
    const events = stream(model, context, exchange.watching(options));
    for await (const event of events) if (event.type !== "done" && event.type !== "error") output.push(event);
    const value = await events.result();
    const failure = value.stopReason === "error" ? exchange.failureOf(value) : undefined;
    return { value, used: exchange.used(value, model.id, value.stopReason === "aborted" ? CANCELLED : failure) };
  };
  const warnedBefore = spendWarnings(runtime);
  const { value, failure = CANCELLED } = await runAttempts<AssistantMessage>(runtime, {
    payers: onlyPayer(() => {}),
    budgetFor: () => undefined,
    signal: options.signal,
    billing: {
      session: host.context()?.sessionManager.getSessionId() ?? "",
      priceOf: (id) => runtime.priceOf(id) ?? (model.cost.output > 0 ? model.cost : undefined),
    },
    prepare: async () => ({ expected, send }),
  });
  for (const warning of spendWarnings(runtime)) if (!warnedBefore.includes(warning)) host.say(warning, "warning");
  return value ?? failedReply(host, model, failure);
}

function payerFor({ runtime }: Host, { model, options }: GoogleCall): Payer {
  if (model.provider === "google") return { account: "default", signIn: "api-key" };
  const location = options.env?.GOOGLE_CLOUD_LOCATION || runtime.env.GOOGLE_CLOUD_LOCATION || undefined;
  // Vertex serves a key from its global location, whichever is set.
  return { account: "default", signIn: "cloud", location: options.apiKey ? undefined : location };
}
