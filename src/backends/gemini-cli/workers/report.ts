import type { AgentEvent, Grounding, Outcome, Usage } from "../../../core/events.ts";
import { type Failure, FailureError } from "../../../core/failure.ts";
import { type Finish, failureOfFinish, isAtOutputLimit, usedOutputLimit } from "../../api/finish-reason.ts";
import type { RouteCall } from "../../route-backend.ts";
import type { ReplyLog } from "../reply-log.ts";
import type { WorkerConfig } from "./config.ts";
import { classifyProse } from "./search-result.ts";

/** How a run ends when it reaches its limit of turns, which is how a search is meant to end. */
export const TURN_LIMIT: Failure = { kind: "empty", code: "step-limit", message: "Gemini ran out of turns." };

const NOTHING_FOUND: Failure = { kind: "empty", message: "Google found nothing for this. Reword the query." };
export const NOTHING_RETURNED: Failure = {
  kind: "empty",
  message: "Google found nothing or blocked the search, and this route cannot tell which. Reword the query.",
};
const NO_ANSWER: Failure = { kind: "empty", message: "Gemini neither searched nor answered. Reword the request." };
const LOG_UNREADABLE: Failure = {
  kind: "session-lost",
  message: "Gemini CLI searched, but its log of the result could not be read. Update pi-gemini.",
};

/** Remembers whether this CLI's log can be read. Once it cannot, only the model can say what a search found. */
export interface LogState {
  isUnreadable: boolean;
}

/** An unknown finish reason is no failure. */
const failureOf = (finish: Finish | undefined): Failure | undefined => (finish ? failureOfFinish(finish) : undefined);

/** Passes one CLI run's events on to its call, and adds what the CLI keeps from its client. */
export class WorkerReport {
  readonly #routeCall: RouteCall;
  readonly #config: WorkerConfig;
  readonly #log: LogState;
  readonly #replies: ReplyLog;
  readonly #usage: Usage[] = [];
  /** What the model has written since its last tool call. */
  #answer = "";
  #hasSearched = false;
  #searchFailure?: Failure;

  constructor(routeCall: RouteCall, config: WorkerConfig, log: LogState, replies: ReplyLog) {
    this.#replies = replies;
    this.#routeCall = routeCall;
    this.#config = config;
    this.#log = log;
  }

  onEvent(event: AgentEvent): void {
    if (event.type === "text") this.#answer += event.text;
    if (event.type === "usage") this.#usage.push(event.usage);
    if (event.type === "retract" || event.type === "activity") this.#answer = "";
    if (event.type === "activity" && event.activity.kind === "web-search") {
      const { status, output = "" } = event.activity;
      this.#hasSearched ||= status === "done";
      if (status === "failed") this.#searchFailure = classifyProse(output);
    }
    this.#routeCall.emit(event);
  }

  /** Emits the sources, then throws if the run failed. */
  settle(outcome: Outcome, readLog: () => Grounding[]): void {
    const searches = (this.#hasSearched ? readLog() : []).map((logged) => this.#replies.takeSearch(logged));
    const found = searches.filter(({ grounding, finish }) => grounding.text !== "" && !failureOf(finish));
    for (const { grounding } of found) this.#routeCall.emit({ type: "sources", grounding });

    const failure = outcome.status === "failed" && outcome.failure.code !== "step-limit" ? outcome.failure : undefined;
    const hasReplied = outcome.status === "done" || failure?.kind === "empty" || failure?.kind === "refused";
    const finishes = searches.map(({ finish }) => finish);
    if (hasReplied) finishes.push(this.#replies.takeFinish("answer", this.#answer));
    const failures = [...finishes.map(failureOf), failure].filter((failure) => failure !== undefined);
    const mostSerious = failures.find(({ kind }) => kind === "banned") ?? failures[0];
    if (mostSerious) throw new FailureError(mostSerious);

    const isKnown = !finishes.includes(undefined);
    const isCutOff = finishes.some(isAtOutputLimit) || (!isKnown && usedOutputLimit(this.#usage));
    if (isCutOff) this.#routeCall.confirm("output-limit");
    else if (isKnown) this.#routeCall.confirm("whole");
    if (found.length > 0) return;
    if (this.#searchFailure) throw new FailureError(this.#searchFailure);
    if (searches.length > 0) throw new FailureError(finishes.includes(undefined) ? NOTHING_RETURNED : NOTHING_FOUND);
    if (outcome.status === "done") return;
    if (!this.#hasSearched || this.#config.writesUpSearches) throw new FailureError(NO_ANSWER);
    this.#log.isUnreadable = true;
    throw new FailureError(LOG_UNREADABLE);
  }
}
