import type { Charge } from "../core/account.ts";
import type { LongText } from "../core/long-text.ts";
import type { RequestPart } from "../core/media.ts";
import type { RouteName, Settings } from "../core/settings.ts";
import type { Answer, RouteAccount, RouteStatus, ThinkingLevel, ToolRequest } from "../core/tool-request.ts";
import type { Questions } from "../core/ui.ts";
import type { Network } from "../web/network.ts";
import type { FileContext } from "../workspace/files/context.ts";
import type { TimeRange } from "../workspace/files/input.ts";
import type { Comparison } from "../workspace/files/revisions.ts";

/** What a tool is given for one call, besides its arguments. */
export interface Call extends FileContext {
  settings: Settings;
  network: Network;
  /** The names of all the tools. */
  toolNames: readonly string[];
  sessionId: string;
  /** The caller is not a model, and cannot page through a long answer. */
  wantsWholeAnswer?: boolean;
  /** Screens a request and sends it to Gemini, on the first route that answers. */
  run(request: ToolRequest): Promise<Answer>;
  /** The routes in the order that they would be tried. */
  routeStatus(): Promise<RouteStatus[]>;
  /** The accounts of the `api` route, for work that outlasts one request. */
  apiAccounts(): Promise<RouteAccount[]>;
  /** Asks the user a yes-or-no question. Absent when there is nobody to ask. */
  confirm?: Questions["confirm"];
  /** The answers that `run` has returned so far. The call's cost and notices are worked out from these. */
  answers: Answer[];
  /** What every attempt so far has used, failed ones included. */
  charges: Charge[];
  /** `run` applies it to every request. */
  thinking?: ThinkingLevel;
  /** The result that this call follows up. `run` puts its `content` before every request's own. */
  followUp?: { responseId: string; content: RequestPart[] };
  /** The call's first prompt, once it has been sent. */
  sent?: Sent;
}

/** The files that a call asks for, in its own words. */
export interface Selection {
  paths: string[];
  git?: string;
  /** The commits that `git` named when it was first read. */
  compared?: Comparison;
  cwd?: string;
  range?: TimeRange;
  hasLineNumbers?: boolean;
}

/** A prompt as it is stored for a follow-up. Files are kept by name, with a digest that shows whether they changed. */
export interface Sent {
  files?: { selection: Selection; digest: string };
  parts: RequestPart[];
}

/** What a tool found. */
export interface Report<Data extends object = object> {
  /** Markdown, for the model and the card. */
  text: string;
  /** `text` is data or someone's exact words, which Markdown would alter. Text without an `origin` always is. */
  isPlainText?: boolean;
  /** Sources and notes on them. They follow the text even when that has to be cut short. */
  references?: string;
  data: Data;
  warnings?: string[];
  /** The whole text of sources, by id. It is stored for paging and never returned at once. */
  pages?: Record<string, LongText>;
  /** These three are stored for a follow-up, and never returned. `followsUp` is a `responseId`. */
  sent?: Sent;
  followsUp?: string;
  privateAddresses?: string[];
  /** The result is incomplete, so the cache and recall never reuse it. */
  partial?: boolean;
  /** The text holds secrets that its stored copy masks, so it is returned whole. */
  cannotBePaged?: boolean;
  /** Makes the result's status `needs_attention`. */
  needsAttention?: boolean;
  /** Absent when Gemini was not involved. */
  origin?: { route: RouteName; model: string };
  /** There is no `path` while the result is only in memory. `createdAt` is an ISO date. */
  stored?: { responseId: string; path?: string; createdAt: string };
  reused?: { source: "cache" | "recall"; ageMs: number; similarity?: number };
}
