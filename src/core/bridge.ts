import type { Content } from "./events.ts";

export interface ToolSpec {
  name: string;
  description: string;
  /** A JSON Schema, passed through untouched. */
  parameters: object;
}

export interface BridgeResult {
  content: Content[];
  isError: boolean;
}

export const bridgeError = (text: string): BridgeResult => ({ content: [{ type: "text", text }], isError: true });

/** The tools of one agent session. */
export interface BridgeOffer {
  tools: ToolSpec[];
  /** `signal` aborts if the agent cancels the call or disconnects before its result. It never aborts afterwards. */
  call(name: string, args: Record<string, unknown>, signal?: AbortSignal): Promise<BridgeResult>;
}

export interface ServeOptions {
  /** Sends every result, errors included, as bare text and images. */
  plainResults?: boolean;
}

export interface BridgeAddress {
  url: string;
  token: string;
  /** The same server, for an agent that takes MCP over stdio. */
  stdio: { command: string; args: string[]; env: { name: string; value: string }[] };
}

/** The name under which agents know the bridge. They prefix its tools with `mcp_pi_`. */
export const BRIDGE_NAME = "pi";

/** How long an agent has to ask for the list of tools, once its session is open. */
export const BRIDGE_WAIT_MS = 15_000;

export interface Bridge {
  readonly address: BridgeAddress;
  /**
   * Serves `offer` to the sessions that connect from now on; earlier ones keep theirs. Resolves once one has asked
   * for the list of tools.
   */
  serve(offer: BridgeOffer, options?: ServeOptions): Promise<void>;
  close(): void;
}
