import type { BridgeAddress } from "./agent.ts";
import type { Content } from "./events.ts";

export interface ToolSpec {
  name: string;
  description: string;
  /** A JSON Schema, passed through untouched. */
  parameters: object;
}

export interface ToolResult {
  content: Content[];
  isError: boolean;
}

export const toolError = (text: string): ToolResult => ({ content: [{ type: "text", text }], isError: true });

/** The tools of one agent session. */
export interface BridgeOffer {
  tools: ToolSpec[];
  call(name: string, args: Record<string, unknown>): Promise<ToolResult>;
}

export interface Bridge {
  readonly address: BridgeAddress;
  /**
   * Serves `offer` to the sessions that connect from now on; earlier ones keep theirs. Resolves once one has asked
   * for the list of tools.
   */
  serve(offer: BridgeOffer): Promise<void>;
  close(): void;
}
