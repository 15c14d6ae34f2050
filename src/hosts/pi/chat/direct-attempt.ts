// One try at a direct reply: checked, timed, traced and billed.
import { AccountHealth } from "../../../accounts/health.ts";
import { payerOf } from "../../../accounts/sign-in.ts";
import { anyOf } from "../../../core/abort.ts";
import type { Account, Credential, Payer } from "../../../core/account.ts";
import { CANCELLED, type Failure, withAdvice } from "../../../core/failure.ts";
import { formatDuration } from "../../../core/text.ts";
import { Watchdog } from "../../../routing/watchdog.ts";
import type { Host } from "../host.ts";
import { type AssistantMessage, estimateTokens, type Message } from "../sdk.ts";
import { bill, costNotices, toPiUsage } from "./billing.ts";
import { DirectClient } from "./direct-client.ts";
import type { Relay } from "./relay.ts";
import type { ProviderCall } from "./requests.ts";
import type { SharedChat } from "./shared-chat.ts";

export interface DirectStep {
  host: Host;
  shared: SharedChat;
  call: ProviderCall;
  relay: Relay;
  isChat: boolean;
  /** How long the turn has waited for Google, over all of its steps. */
  clock: { elapsedMs: number };
}

/** `message` is absent if nothing was sent. */
export type Attempt =
  { message: AssistantMessage; failure?: undefined } | { message?: AssistantMessage; failure: Failure };

export async function attemptDirect(step: DirectStep, account: Account, messages: Message[]): Promise<Attempt> {
  const { host, call, relay, clock } = step;
  const { signal } = call.options;
  await host.askAboutEndpoint(account, signal);
  const refusal = signal?.aborted ? CANCELLED : new AccountHealth(host.runtime).refusal(account);
  if (refusal) return { failure: refusal };

  const redactor = host.runtime.redactor();
  const client = new DirectClient(host.runtime, call, account);
  const deadline = new AbortController();
  const watchdog = watch(step, (failure) => deadline.abort(failure));
  const startedAt = Date.now();
  let firstTextMs: number | undefined;
  host.runtime.trace("prompt.start", { mode: "direct", messages: messages.length });
  const message = await relay
    .forward(client.stream(messages, anyOf(signal, deadline.signal)), (type) => {
      watchdog.progress();
      if (type === "text_delta") firstTextMs ??= Date.now() - startedAt;
    })
    .finally(() => watchdog.stop());

  const whyAborted: Failure = signal?.aborted ? CANCELLED : (deadline.signal.reason ?? CANCELLED);
  const failure = message.stopReason === "aborted" ? whyAborted : client.failureOf(message, messages);
  const durationMs = Date.now() - startedAt;
  const toolCalls = message.content.filter(({ type }) => type === "toolCall").length;
  clock.elapsedMs += durationMs;
  host.runtime.trace("prompt.end", { outcome: failure?.kind ?? "done", durationMs, firstTextMs, toolCalls });
  if (message.usage.totalTokens > 0) charge(step, message, client, account, failure === undefined);
  else if (message.content.length > 0) chargeEstimate(step, messages, client.modelId, account);
  // A call's arguments stay as they are, or the tool would write a mask into the user's file.
  const content = message.content.map((block) => (block.type === "toolCall" ? block : redactor.data(block)));
  // In this provider's messages, `responseId` names an agent's session.
  const reply = { ...message, content, model: call.model.id, responseId: undefined };
  return failure ? { message: reply, failure } : { message: reply };
}

function watch({ host, isChat, clock }: DirectStep, fail: (failure: Failure) => void): Watchdog {
  const { promptIdleTimeoutMs: silenceMs, promptTimeoutMs } = host.runtime.settings.current;
  const isWatched = isChat && host.context()?.mode === "tui";
  const leftMs = promptTimeoutMs - clock.elapsedMs;
  // In the TUI the total limit only warns, and an earlier step of this turn has done so.
  const totalMs = promptTimeoutMs === 0 || (isWatched && leftMs <= 0) ? 0 : Math.max(1, leftMs);
  const onDeadline = (deadline: string): void => {
    const tooLong = `This turn has run for ${formatDuration(promptTimeoutMs)}`;
    if (deadline === "silenceMs") {
      const cause = `Gemini made no progress for ${formatDuration(silenceMs)}.`;
      fail({ kind: "stalled", ...withAdvice(cause, "Send it again.") });
    } else if (isWatched) host.say(`${tooLong}. Esc stops it.`, "warning");
    else {
      const message = `${tooLong}, which is the limit with nobody watching. docs/settings.md says how to raise it.`;
      fail({ kind: "invalid", message });
    }
  };
  const watched = { isWaiting: () => false, runningTools: () => [], onDeadline };
  return new Watchdog({ silenceMs, toolMs: 0, totalMs }, watched);
}

const directPayer = (account: Account): Payer => payerOf(account, (account.credential as Credential).signIn);

/** Vertex counts tokens only as a reply ends, but one that is stopped or breaks off has been paid for too. */
function chargeEstimate({ host, call }: DirectStep, sent: Message[], model: string, account: Account): void {
  const input = sent.reduce((sum, message) => sum + estimateTokens(message), 0);
  bill(host, call.model, [{ model, input, cached: 0, output: 0, estimated: true }], directPayer(account));
}

/** A failed attempt may be replaced by another, so its tokens go to Pi's total apart from the message. */
function charge(
  { host, shared, call }: DirectStep,
  message: AssistantMessage,
  client: DirectClient,
  account: Account,
  isKept: boolean,
): void {
  const { input, cacheRead: cached, output } = message.usage;
  const usage = { ...client.tokens, model: client.modelId, input, cached, output };
  const payer = directPayer(account);
  message.usage = isKept
    ? { ...message.usage, cost: toPiUsage(host, call.model, [usage], payer).cost }
    : toPiUsage(host, call.model, []);
  if (usage.model !== call.model.id) message.responseModel = usage.model;
  bill(host, call.model, [usage], payer, isKept ? usage : undefined);
  shared.sayOnce(costNotices(host, call.model.id, [usage], payer));
}
