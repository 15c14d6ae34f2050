import { within } from "../core/abort.ts";
import { type BridgeOffer, type BridgeResult, bridgeError, type ToolSpec } from "../core/bridge.ts";

const WAIT: ToolSpec = {
  name: "wait",
  description: "Waits for a call that answered with a ticket, and returns its result.",
  parameters: { type: "object", properties: { ticket: { type: "string" } }, required: ["ticket"] },
};

/**
 * Wraps bridged tools for an agent that abandons a slow call. Shortly before it would, the call returns a ticket,
 * and the model passes that to a `wait` tool to get the real result.
 */
export class TicketedOffer implements BridgeOffer {
  readonly tools: ToolSpec[];
  readonly #offer: BridgeOffer;
  readonly #limitMs: number;
  readonly #pending = new Map<string, Promise<BridgeResult>>();
  #issued = 0;

  constructor(offer: BridgeOffer, limitMs: number) {
    this.tools = [...offer.tools, WAIT];
    this.#offer = offer;
    this.#limitMs = limitMs;
  }

  /** Whether Pi's transcript holds a result that the agent never collected. */
  get hasUnredeemed(): boolean {
    return this.#pending.size > 0;
  }

  async call(name: string, args: Record<string, unknown>, signal?: AbortSignal): Promise<BridgeResult> {
    const ticket = name === WAIT.name ? String(args.ticket) : `ticket-${++this.#issued}`;
    // Giving up on a `wait` does not cancel the call behind its ticket.
    const running = name === WAIT.name ? this.#pending.get(ticket) : this.#offer.call(name, args, signal);
    if (!running) return bridgeError(`There is no open ticket ${ticket}.`);

    const result = await within(this.#limitMs, running);
    if (signal?.aborted) return bridgeError("The call was cancelled.");
    if (result) {
      this.#pending.delete(ticket);
      return result;
    }
    this.#pending.set(ticket, running);
    const text = `Still running. Do not call it again: call the wait tool with {"ticket":"${ticket}"} for its result.`;
    return { content: [{ type: "text", text }], isError: false };
  }
}
