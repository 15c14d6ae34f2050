// Gives each session of a worker the tools that its own request offers.

import { unlessAborted, within } from "../../../core/abort.ts";
import { BRIDGE_WAIT_MS, type Bridge } from "../../../core/bridge.ts";
import type { AgentEvent } from "../../../core/events.ts";
import { type Failure, FailureError } from "../../../core/failure.ts";
import { oneAtATime } from "../../../core/lazy.ts";
import type { ToolOffer } from "../../../core/tool-offer.ts";
import type { Connection } from "../../acp/connection.ts";
import { startBridge } from "../../bridge/server.ts";
import type { RouteCall } from "../../route-backend.ts";
import { bridgeServerAt } from "../bridge-access.ts";

export const NO_BRIDGE: Failure = {
  kind: "unfit",
  message: "Gemini CLI did not connect to the tools that open files. Check that its settings allow MCP servers.",
};

export class OfferBridge {
  /** The bridge serves its latest offer to whichever session connects next. */
  readonly #queue = oneAtATime();
  #bridge?: Promise<Bridge>;
  /** A session that did not connect could yet do so, and would take the next request's tools. */
  #isSkipped = false;

  /** Resolves to the id of a session that has the offer's tools. */
  openSession(connection: Connection, cwd: string, routeCall: RouteCall, offer: ToolOffer): Promise<string> {
    const call: ToolOffer["call"] = async (name, args) => {
      routeCall.signal.throwIfAborted();
      const result = await offer.call(name, args);
      // Each step has the time that it would have as a request of its own.
      if (!routeCall.signal.aborted) routeCall.startClock();
      return result;
    };
    const opened = this.#queue(async () => {
      if (this.#isSkipped) throw new FailureError(NO_BRIDGE);
      this.#bridge ??= startBridge();
      const bridge = await this.#bridge;
      const isListed = bridge.serve({ tools: offer.tools, call }, { plainResults: true }).then(() => true);
      const mcpServers = [bridgeServerAt(bridge.address)];
      const { sessionId } = await connection.open("session/new", { cwd, mcpServers });
      // The CLI says nothing of a server that it skipped.
      const limitMs = Math.min(BRIDGE_WAIT_MS, connection.runtime.settings.current.startupTimeoutMs);
      if (await within(limitMs, isListed)) return sessionId ?? "";
      this.#isSkipped = true;
      throw new FailureError(NO_BRIDGE);
    });
    return unlessAborted(opened, routeCall.signal);
  }

  async close(): Promise<void> {
    (await this.#bridge?.catch(() => undefined))?.close();
  }
}

/** Whether the agent has gone on past the offer's limits. It reports only each call's size, which is priced as uncached. */
export const isPastLimits = ({ toolRequest: { offer, model }, account }: RouteCall, event: AgentEvent): boolean =>
  event.type === "context" &&
  offer?.countStep({ model, input: event.tokens, cached: 0, output: 0 }, account.credential?.signIn) === false;
