import { givenRequestSize } from "../../backends/api/errors.ts";
import type { Payer } from "../../core/account.ts";
import { type AgentEvent, type Content, failed, isOver, type Usage } from "../../core/events.ts";
import type { Failure } from "../../core/failure.ts";
import { AUTO_MODEL, DEFAULT_MODEL } from "../../core/models.ts";
import { estimatedTokens } from "../../core/window.ts";
import { expectedCall, expectedCharge, inputTokensOf, mayBeBilled } from "../../routing/estimate.ts";
import { Meter } from "../../routing/meter.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import type { ChatSession } from "../chat-session.ts";
import { payerOfAgent } from "../process-holder.ts";
import type { ChatRequest } from "../request.ts";
import type { UsageTally } from "../usage-tally.ts";

/** An agent's own prompt and tool declarations, until it has reported the size of its context. */
const AGENT_TOKENS = 5000;

/** The running cost of one attempt at an agent's turn. Each model call that it is about to make is reserved. */
export class TurnCost {
  readonly payer: Payer;
  readonly #model: string;
  readonly #tally: UsageTally;
  readonly #meter: Meter;
  readonly #meterFor: (inputTokens: number) => Meter;
  /** The size that the next model call will have. */
  #inputTokens: number;
  /** A model call may be under way that the agent has not reported. */
  #isCalling = false;
  /** Calls whose reply broke off, and that the agent made again by itself. It reports only the last try. */
  readonly #lost: Usage[] = [];

  constructor(runtime: Runtime, request: ChatRequest, { agent, contextTokens }: ChatSession, tally: UsageTally) {
    const { billing, model } = request;
    this.payer = payerOfAgent(agent);
    this.#model = model.id === AUTO_MODEL ? DEFAULT_MODEL : model.id;
    this.#tally = tally;
    this.#inputTokens = contextTokens || AGENT_TOKENS + estimatedTokens(request.instructions(agent.launch.mode));
    const paidFor = { route: billing.route, payer: this.payer, model: this.#model };
    this.#meterFor = (inputTokens) => new Meter(runtime, billing, expectedCharge(paidFor, inputTokens));
    this.#meter = this.#meterFor(this.#inputTokens);
  }

  /** Must pass before the agent is given a prompt or a tool's result. */
  reserve(added: Content[]): Failure | undefined {
    this.#inputTokens += inputTokensOf(added);
    const refusal = this.#meter.reserveAnother({ usage: this.#soFar() }, this.#inputTokens);
    this.#isCalling ||= !refusal;
    return refusal;
  }

  /** Returns a refusal if the agent has gone on by itself to a call that does not fit within the limits. */
  onEvent(event: AgentEvent): Failure | undefined {
    if (event.type === "usage") this.#tally.addSum(event.usage);
    if (event.type === "context" && event.tokens > 0) {
      this.#tally.addCall(event.tokens);
      this.#inputTokens = event.tokens;
      this.#isCalling = false;
      this.#meter.settle({ usage: this.#soFar() });
    }
    if (event.type === "end") {
      const { outcome } = event;
      const isReported = this.#tally.read(this.#model).length > 0;
      this.#isCalling &&= outcome.status === "done" ? !isReported : mayBeBilled(outcome.failure);
    }
    if (event.type === "retract") {
      this.#lost.push(expectedCall(this.#model, this.#inputTokens));
      return this.#afterAgentCalls([]);
    }
    if (event.type !== "activity") return undefined;
    this.#tally.addActivity(event.activity);
    if (!isOver(event.activity)) return undefined;
    return this.#afterAgentCalls([{ type: "text", text: event.activity.output ?? "" }]);
  }

  /** The event, with any failure as it reads once the size of the model call is known. */
  withSize(event: AgentEvent): AgentEvent {
    if (event.type !== "end" || event.outcome.status !== "failed") return event;
    return failed(givenRequestSize(event.outcome.failure, this.#inputTokens));
  }

  /** Counts a call that a background task led to after the turn. Returns a refusal if another like it would not fit. */
  countLaterCall(inputTokens: number): Failure | undefined {
    const usage = [{ ...expectedCall(this.#model, inputTokens), output: 0 }];
    const meter = this.#meterFor(inputTokens);
    const refusal = meter.reserve({ usage });
    meter.settle({ usage });
    return refusal;
  }

  /** Returns the model calls that the agent reported. */
  settle(): Usage[] {
    const usage = this.#tally.read(this.#model);
    this.#meter.settle({ usage: this.#soFar(), uncounted: this.#isCalling ? { output: 0 } : undefined });
    this.#tally.clear();
    return usage;
  }

  /** The agent does not wait for us, so the call counts even if it does not fit. */
  #afterAgentCalls(added: Content[]): Failure | undefined {
    this.#isCalling = true;
    return this.reserve(added);
  }

  #soFar(): Usage[] {
    return [...this.#lost, ...this.#tally.read(this.#model)];
  }
}
