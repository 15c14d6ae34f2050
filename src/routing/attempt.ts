import { modelFor, withModelChoices } from "../accounts/models.ts";
import { payerOf } from "../accounts/sign-in.ts";
import { withEndpoint } from "../backends/api/endpoint.ts";
import { givenRequestSize } from "../backends/api/errors.ts";
import { CUT_OFF } from "../backends/api/finish-reason.ts";
import { anyOf } from "../core/abort.ts";
import { nearestThinkingLevel } from "../core/catalogue.ts";
import { type Activity, type AgentEvent, isOver, type Usage } from "../core/events.ts";
import { CANCELLED, type Failure, failureOf } from "../core/failure.ts";
import { uncutAudioNotices } from "../core/media.ts";
import { clip, formatDuration, oneLine, plural } from "../core/text.ts";
import type { Answer, RequestContext, ToolRequest } from "../core/tool-request.ts";
import { estimatedTokens } from "../core/window.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { expectedCall, expectedChargeFor, mayBeBilled } from "./estimate.ts";
import type { AttemptOutcome, PreparedAttempt } from "./loop.ts";
import { type Meter, searchesIn, type Used } from "./meter.ts";
import type { Route } from "./routes.ts";

const MAX_SEARCHES = 5;

export type Findings = Omit<Answer, "payerNotices" | "route" | "payer">;

const EMPTY: Failure = { kind: "empty", message: "Gemini gave no answer. Reword the request, or try again." };
const TOO_LARGE: Failure = { kind: "invalid", message: "The request is larger than the model can read. Send less." };
const SEARCH_BILLING =
  "If the key is on the free tier, search probably needs billing on its project; requests without search still work.";

/** One request on one route. It gathers the events, and enforces the deadline and the cap on searches. */
export class Attempt {
  readonly #runtime: Runtime;
  readonly #route: Route;
  #toolRequest: ToolRequest;
  readonly #context: RequestContext;
  readonly #stop = new AbortController();
  readonly #found: Findings = { text: "", groundings: [], searches: 0, usage: [], notices: [], isUnconfirmed: true };
  readonly #searchIds = new Set<string>();
  /** The size of each model call, which is all that an agent reports of a prompt that it does not finish. */
  readonly #contextSizes: number[] = [];
  /** Set once the request, or a file for it, has been sent. */
  #clock?: NodeJS.Timeout;
  /** A model call has been sent that has not been reported. */
  #isCalling = false;
  /** The size that the model call under way is expected to have. */
  #inputTokens = 0;
  /** Calls whose reply broke off, and that the agent made again by itself. It reports only the last try. */
  readonly #lost: Usage[] = [];
  #cutShort?: Failure;

  constructor(runtime: Runtime, route: Route, toolRequest: ToolRequest, context: RequestContext) {
    this.#runtime = runtime;
    this.#route = route;
    this.#toolRequest = toolRequest;
    this.#context = context;
  }

  async prepare(limitMs: number): Promise<PreparedAttempt<Findings> | Failure> {
    const { backend, account, signIn } = this.#route;
    const signal = anyOf(this.#stop.signal, this.#context.signal);
    const failure = await this.#fitToRoute(signal).then(() => undefined, failureOf);
    if (failure) return this.#runtime.redactor().data(this.#inContext(withEndpoint(failure, account.credential)));
    const expected = await expectedChargeFor(this.#toolRequest, backend.route, payerOf(account, signIn));
    this.#inputTokens = expected.usage[0]?.input ?? 0;
    return {
      expected,
      send: async (meter) => {
        const ending = await this.#send(limitMs, signal, meter).then(() => undefined, failureOf);
        clearTimeout(this.#clock);
        const outcome = this.#outcomeOf(ending);
        if (outcome.failure) this.#context.listener?.retract();
        return { ...outcome, used: this.#used(signal.aborted ? CANCELLED : ending) };
      },
    };
  }

  async #fitToRoute(signal: AbortSignal): Promise<void> {
    const { backend, account } = this.#route;
    const asked = this.#toolRequest.model;
    const model =
      (await backend.modelFor?.(this.#runtime, account, asked, signal)) ?? modelFor(this.#runtime, account, asked);
    const { thinking, content } = this.#toolRequest;
    this.#toolRequest = { ...this.#toolRequest, model, thinking: thinking && nearestThinkingLevel(model, thinking) };
    // Gemini 2 ignores a range of audio.
    if (!backend.cutsAudio || model.startsWith("gemini-2.")) this.#found.notices.push(...uncutAudioNotices(content));
  }

  async #send(limitMs: number, signal: AbortSignal, meter: Meter): Promise<void> {
    const { backend, account } = this.#route;
    const message = `Gemini did not finish in ${formatDuration(limitMs)}. Try again, or ask for less.`;
    await backend.run({
      runtime: this.#runtime,
      toolRequest: this.#toolRequest,
      account,
      signal,
      emit: (event) => this.#onEvent(event, meter),
      progress: (text) => this.#progress(text),
      confirm: (ending) => this.#confirm(ending),
      reportRetrievals: (retrievals) => {
        this.#found.retrievals = retrievals;
      },
      reportTools: (step) => Object.assign(this.#found, { hadTools: true, step }),
      startClock: (stage) => {
        this.#isCalling ||= !stage && !signal.aborted;
        clearTimeout(this.#clock);
        this.#clock = setTimeout(() => this.#stopEarly({ kind: "stalled", message }), limitMs).unref();
      },
    });
  }

  #onEvent(event: AgentEvent, meter: Meter): void {
    const found = this.#found;
    switch (event.type) {
      case "text":
        found.text += event.text;
        this.#context.listener?.text(event.text);
        this.#progress(`Writing (${plural(found.text.length, "character")})`);
        break;
      case "retract":
        found.text = "";
        if (event.wasWhole) break;
        this.#lost.push(expectedCall(this.#toolRequest.model, this.#inputTokens));
        this.#reserveCall(this.#inputTokens, meter);
        this.#context.listener?.retract();
        break;
      case "sources":
        found.groundings.push(event.grounding);
        break;
      case "usage":
        found.usage.push(event.usage);
        break;
      case "context":
        this.#contextSizes.push(event.tokens);
        this.#isCalling = false;
        break;
      case "activity":
        this.#countSearch(event.activity);
        this.#reserveCallAfter(event.activity, meter);
        break;
      case "notice":
        if (event.kind === "retry") this.#progress(event.text);
        else found.notices.push(event.text);
    }
  }

  #confirm(ending: "whole" | "output-limit"): void {
    this.#found.isUnconfirmed = false;
    if (ending === "whole") return;
    this.#found.isCutShort = true;
    this.#found.notices.push(CUT_OFF);
  }

  #countSearch({ id, kind, status, title }: Activity): void {
    if (kind !== "web-search" || status === "denied") return;
    if (status === "done") this.#found.searches++;
    if (this.#searchIds.has(id)) return;
    this.#searchIds.add(id);
    // What the model wrote before a search announced it, and is no answer.
    this.#found.text = "";
    if (this.#searchIds.size <= MAX_SEARCHES) this.#progress(clip(oneLine(title), 120));
    else
      this.#stopEarly({
        kind: "empty",
        message: `Gemini was stopped after ${MAX_SEARCHES} searches. Narrow the query.`,
      });
  }

  #searches(): number {
    const { groundings, searches, usage } = this.#found;
    return Math.max(
      searches,
      searchesIn(usage),
      groundings.reduce((sum, { queries }) => sum + Math.max(1, queries.length), 0),
    );
  }

  /** An agent calls the model again after each tool. Searches are few, and bounded by their own cap. */
  #reserveCallAfter(activity: Activity, meter: Meter): void {
    if (activity.kind === "web-search" || !isOver(activity)) return;
    this.#reserveCall((this.#contextSizes.at(-1) ?? 0) + estimatedTokens(activity.output ?? ""), meter);
  }

  #reserveCall(inputTokens: number, meter: Meter): void {
    this.#isCalling = true;
    this.#inputTokens = inputTokens;
    const refusal = meter.reserveAnother(this.#used(), inputTokens);
    if (refusal) this.#stopEarly(refusal);
  }

  #used(ending?: Failure): Used {
    const { usage, text } = this.#found;
    const { model } = this.#toolRequest;
    const searches = this.#searches();
    if (usage.length > 0) return { usage: [...this.#lost, ...usage], searches };
    const isBilled = this.#isCalling && (!ending || text !== "" || mayBeBilled(ending));
    const sized = this.#contextSizes.map((input) => ({ model, input, cached: 0, output: 0, estimated: true }));
    const uncounted = isBilled ? { output: estimatedTokens(text) } : undefined;
    return { usage: [...this.#lost, ...sized], searches, uncounted };
  }

  #outcomeOf(ending: Failure | undefined): AttemptOutcome<Findings> {
    if (this.#context.signal?.aborted) return { failure: CANCELLED };
    // Sources are read from files, and text is joined from pieces, so only here has all of it been seen whole.
    const result = this.#runtime.redactor().data(this.#resultOf(ending));
    return "kind" in result ? { failure: result } : { value: result };
  }

  #progress(text: string): void {
    if (!this.#context.signal?.aborted) this.#context.onProgress(text);
  }

  #stopEarly(why: Failure): void {
    this.#cutShort ??= why;
    this.#stop.abort();
  }

  #resultOf(ending: Failure | undefined): Findings | Failure {
    const found = { ...this.#found, searches: this.#searches() };
    const hasText = found.text.trim() !== "";
    if (!ending) return hasText || found.groundings.length > 0 || found.retrievals || found.step ? found : EMPTY;

    // An upload that ran out of time says so itself, and is not begun again by another payer.
    if (ending.code === "media") return ending;
    const sized = givenRequestSize(ending, this.#inputTokens);
    const failure = this.#cutShort ?? this.#inContext(withEndpoint(sized, this.#route.account.credential));
    // Half a translation is no translation, but each search stands by itself.
    const isUsable = found.groundings.length > 0 || (this.#cutShort && hasText && found.searches > 0);
    if (!isUsable || failure.kind === "banned" || failure.kind === "unfit") return failure;
    const notices = [...found.notices, `This is what was found before it ended: ${failure.message}`];
    return { ...found, notices, isCutShort: true };
  }

  #inContext(failure: Failure): Failure {
    if (failure.code === "no-model") {
      return withModelChoices(this.#runtime, this.#route.account, this.#toolRequest.model, failure);
    }
    // What goes wrong before the request is sent, such as a model that this program lacks, is no fault of the request's.
    if (!this.#clock && ["invalid", "refused"].includes(failure.kind)) return { ...failure, kind: "unfit" };
    if (failure.kind === "overflow") return { ...failure, ...TOO_LARGE };
    const isKeySearch = this.#toolRequest.kind === "search" && this.#route.signIn === "api-key";
    const isOpenEnded = ["quota", "rate-limit"].includes(failure.kind) && !failure.resetMs && !failure.code;
    return isKeySearch && isOpenEnded ? { ...failure, message: `${failure.message} ${SEARCH_BILLING}` } : failure;
  }
}
