// What the router needs of a back end. Each request brings its own runtime, on the settings as they were read for it.
import type { Account, Readiness, StatusDepth } from "../core/account.ts";
import type { AgentEvent } from "../core/events.ts";
import type { RouteName, Settings } from "../core/settings.ts";
import type { Step } from "../core/tool-offer.ts";
import type { Retrieval, RouteAccount, ToolRequest } from "../core/tool-request.ts";
import type { Runtime } from "../runtime/runtime.ts";

/** One attempt at a request. */
export interface RouteCall {
  runtime: Runtime;
  toolRequest: ToolRequest;
  account: Account;
  /** Stops this call and no other. What has been found by then is still reported. */
  signal: AbortSignal;
  emit(event: AgentEvent): void;
  /** Shows the caller what is happening before there is an answer, such as an upload. */
  progress(text: string): void;
  reportRetrievals(retrievals: Retrieval[]): void;
  /** Called if the model had the offer's tools, with its calls if they are the caller's to run. */
  reportTools(step?: Step): void;
  /** Called as the request is sent, or for a `stage` that is not billed. Starts the deadline, or starts it again. */
  startClock(stage?: "uploading"): void;
  /** Called once Google's own reason for ending the answer is known. Without this call, the answer is unconfirmed. */
  confirm(ending: "whole" | "output-limit"): void;
}

/** A way to reach Gemini. It translates and classifies, and never retries. */
export interface RouteBackend {
  readonly route: RouteName;
  /** Most users lack it, so the automatic order leaves it out while it is not installed. */
  readonly isOptional?: boolean;
  /** It can take a request that `needsUrlContext`. */
  readonly hasUrlContext?: boolean;
  /** It can give the model the tools of an `offer`. */
  readonly offersTools?: boolean;
  /** It can take a request that `isFlex`. */
  readonly hasFlexTier?: boolean;
  /** It has Google cut a range out of audio, so that the rest is not billed. */
  readonly cutsAudio?: boolean;
  /** The back end's own limit on one attempt, where it is shorter than the request's. */
  limitMs?(settings: Settings): number;
  /** In the user's order. */
  accounts(runtime: Runtime): RouteAccount[];
  /** A sign-in that the result leaves out counts as personal, and is sent nothing. */
  status(runtime: Runtime, account: Account, depth: StatusDepth): Promise<Readiness>;
  /** The model that would answer for `model` here, if the back end knows more than the account's saved list does. */
  modelFor?(runtime: Runtime, account: Account, model: string, signal: AbortSignal): Promise<string>;
  /** Why it cannot take this request, if it cannot. */
  declines?(toolRequest: ToolRequest, account: Account): string | undefined;
  /** Settles as the call ends. Each search is a `web-search` activity, with `sources` if they can be read. */
  run(routeCall: RouteCall): Promise<void>;
  close?(): Promise<void>;
}
