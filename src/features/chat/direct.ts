// A direct reply: one call to Google for each attempt. No tool runs during a call, so sending it again repeats nothing.
import { AccountHealth } from "../../accounts/health.ts";
import { modelFor } from "../../accounts/models.ts";
import { payerOf } from "../../accounts/sign-in.ts";
import { anyOf } from "../../core/abort.ts";
import type { Account, Charge, Payer } from "../../core/account.ts";
import { CANCELLED, type Failure, withAdvice } from "../../core/failure.ts";
import { AUTO_MODEL, DEFAULT_MODEL } from "../../core/models.ts";
import { formatDuration } from "../../core/text.ts";
import { chatRetryRules, type RetryHost } from "../../routing/chat-rules.ts";
import { expectedCharge } from "../../routing/estimate.ts";
import { type AttemptOutcome, runAttempts } from "../../routing/loop.ts";
import type { Used } from "../../routing/meter.ts";
import { Watchdog } from "../../routing/watchdog.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import type { ChatRequest, SharedFailover } from "../../sessions/request.ts";

export interface DirectTurn extends SharedFailover {
  /** How long the turn has waited for Google, over all of its steps. */
  elapsedMs: number;
}

/** A `failure` of the kind `cancelled` means that the request's signal ended it. */
export type DirectReply<Message> = { value: Message; failure?: Failure; used: Used; toolCalls: number };

/** One call from the host, which has a client for Google and its own form of message. */
export interface DirectCall<Message> extends RetryHost, Pick<ChatRequest, "billing" | "signal"> {
  model: string;
  /** Whether a person is at the TUI. */
  isWatched: boolean;
  size(): Promise<{ messages: number; tokens: number }>;
  askAboutEndpoint(account: Account, signal?: AbortSignal): Promise<void>;
  /** Never rejects. */
  send(request: DirectRequest): Promise<DirectReply<Message>>;
  onCharge(charge: Charge, outcome: AttemptOutcome<Message>): void;
}

export interface DirectRequest {
  account: Account;
  model: string;
  signal: AbortSignal;
  onProgress(isText: boolean): void;
}

/** Ends early, with a failure, if the turn moves on to an account that needs the agent. `onPayer` hears of each account tried. */
export function answerDirectly<Message>(
  runtime: Runtime,
  turn: DirectTurn,
  call: DirectCall<Message>,
  onPayer: (payer: Payer) => Promise<void>,
): Promise<AttemptOutcome<Message>> {
  const { accounts } = turn;
  const { billing, signal, onCharge } = call;
  const rules = chatRetryRules(runtime, call, accounts, {
    restarting: "Sending the request again",
    // There is no session to rebuild: the history is the host's own, and only the host can compact it.
    mayResend: ({ kind }) => kind !== "overflow" && kind !== "corrupt-history",
    mustHandOver: () => !turn.isDirect(accounts.current),
  });
  const prepare = async () => {
    const account = accounts.current;
    const payer = payerOf(account, account.credential?.signIn ?? "api-key");
    call.working();
    await onPayer(payer);
    await call.askAboutEndpoint(account, signal);
    // Only the CLI can choose a model for each prompt.
    const model = modelFor(runtime, account, call.model === AUTO_MODEL ? DEFAULT_MODEL : call.model);
    const { messages, tokens } = await call.size();
    const send = () => {
      runtime.trace("prompt.start", { mode: "direct", messages });
      return sendTimed(runtime, turn, call, { account, model });
    };
    const expected = expectedCharge({ route: billing.route, payer, model }, tokens);
    return new AccountHealth(runtime).refusal(account) ?? { expected, send };
  };
  return runAttempts(runtime, { ...rules, billing, signal, prepare, onCharge }).finally(() => call.working());
}

async function sendTimed<Message>(
  runtime: Runtime,
  turn: DirectTurn,
  call: DirectCall<Message>,
  request: Pick<DirectRequest, "account" | "model">,
): Promise<DirectReply<Message>> {
  const deadline = new AbortController();
  const watchdog = watch(runtime, turn, call, (failure) => deadline.abort(failure));
  const startedAt = Date.now();
  let firstTextMs: number | undefined;
  const onProgress = (isText: boolean): void => {
    watchdog.progress();
    if (isText) firstTextMs ??= Date.now() - startedAt;
  };
  const signal = anyOf(call.signal, deadline.signal);
  const reply = await call.send({ ...request, signal, onProgress }).finally(() => watchdog.stop());
  const isOverdue = reply.failure?.kind === "cancelled" && !call.signal?.aborted;
  const failure: Failure | undefined = isOverdue ? (deadline.signal.reason ?? CANCELLED) : reply.failure;
  const durationMs = Date.now() - startedAt;
  turn.elapsedMs += durationMs;
  runtime.trace("prompt.end", {
    outcome: failure?.kind ?? "done",
    durationMs,
    firstTextMs,
    toolCalls: reply.toolCalls,
  });
  return { ...reply, failure };
}

function watch(
  { settings }: Runtime,
  { elapsedMs }: DirectTurn,
  { isWatched, say }: Pick<DirectCall<unknown>, "isWatched" | "say">,
  fail: (failure: Failure) => void,
): Watchdog {
  const { promptIdleTimeoutMs: silenceMs, promptTimeoutMs } = settings.current;
  const leftMs = promptTimeoutMs - elapsedMs;
  // In the TUI the total limit only warns, and an earlier step of this turn has done so.
  const totalMs = promptTimeoutMs === 0 || (isWatched && leftMs <= 0) ? 0 : Math.max(1, leftMs);
  const onDeadline = (deadline: string): void => {
    const tooLong = `This turn has run for ${formatDuration(promptTimeoutMs)}`;
    if (deadline === "silenceMs") {
      const cause = `Gemini made no progress for ${formatDuration(silenceMs)}.`;
      fail({ kind: "stalled", ...withAdvice(cause, "Send it again.") });
    } else if (isWatched) say(`${tooLong}. Esc stops it.`, "warning");
    else {
      const message = `${tooLong}, which is the limit with nobody watching. docs/settings.md says how to raise it.`;
      fail({ kind: "invalid", message });
    }
  };
  const watched = { isWaiting: () => false, runningTools: () => [], onDeadline };
  return new Watchdog({ silenceMs, toolMs: 0, totalMs }, watched);
}
