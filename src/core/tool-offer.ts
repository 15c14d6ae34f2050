// Tools that Gemini may call on its way to an answer.
import type { SignIn } from "./account.ts";
import type { BridgeOffer } from "./bridge.ts";
import type { Usage } from "./events.ts";
import type { Failure } from "./failure.ts";
import type { Screened } from "./screened.ts";

/**
 * The API makes one step for each request, and hands its calls back. An agent makes every step within one request,
 * and runs its calls through `call`.
 */
export interface ToolOffer extends BridgeOffer {
  /** The system prompt, on a route that offers the tools. */
  instructions: string;
  /** A route that cannot offer the tools is passed over. Otherwise it answers without them. */
  isRequired: boolean;
  /** The tools stay declared, which keeps the prefix that Google has cached, but the model may not call them. */
  isClosed: boolean;
  /** An agent reports each of its model calls. `false` means that it has gone on past a limit, and is to be stopped. */
  countStep(usage: Usage, signIn?: SignIn): boolean;
}

export interface FunctionCall {
  id?: string;
  name: string;
  args: Record<string, unknown>;
}

/** A reply that calls tools in place of answering. */
export interface Step {
  /** As Google sent them. They hold thought signatures, so they go back unchanged. */
  parts: object[];
  calls: FunctionCall[];
}

export interface AnsweredStep extends Step {
  /** One for each call. */
  results: { text: Screened<string>; isError: boolean }[];
}

export const NO_TOOLS: Failure = {
  kind: "unfit",
  message: "This route cannot let Gemini open files. The api route can, with GEMINI_API_KEY, and so can the acp route.",
};

export const KEPT_CALLING: Failure = {
  kind: "invalid",
  message: "Gemini kept opening files after it was asked for its answer, so it was stopped. Ask a narrower question.",
};
