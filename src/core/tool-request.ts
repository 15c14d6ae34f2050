import type { Account, Charge, Payer, Readiness } from "./account.ts";
import { type Grounding, textsOf, type Usage } from "./events.ts";
import type { Failure } from "./failure.ts";
import type { RequestPart } from "./media.ts";
import type { RouteName, SettingsStore } from "./settings.ts";
import type { AnsweredStep, Step, ToolOffer } from "./tool-offer.ts";
import type { Questions } from "./ui.ts";

export const THINKING_LEVELS = ["minimal", "low", "medium", "high", "xhigh"] as const;
export type ThinkingLevel = (typeof THINKING_LEVELS)[number];

/** One self-contained request to Gemini. It shares no conversation, and sees of a project only what it is offered. */
export interface ToolRequest {
  /** A `search` may use Google Search and nothing else; an `answer` has only the tools of its `offer`. */
  kind: "search" | "answer";
  content: RequestPart[];
  model: string;
  /** The nearest level that the model has is sent. Without it, the level is the route's default for the model. */
  thinking?: ThinkingLevel;
  /** A JSON Schema for the answer. Only some routes can pass it on, so `content` must give it too. */
  responseSchema?: object;
  /** The time before which a search should find no pages. As with the schema, `content` must say so too. */
  publishedAfter?: number;
  /** Google is to fetch the addresses that `content` names. */
  needsUrlContext?: boolean;
  /** It is to wait for spare capacity, at half the price. */
  isFlex?: boolean;
  offer?: ToolOffer;
  /** The calls that the model has made since `content`, with their results. */
  steps?: AnsweredStep[];
  /** Where those steps were taken. No other route or account can go on from them. */
  only?: RouteChoice;
}

/** What became of an address that Google tried to fetch. */
export interface Retrieval {
  url: string;
  status: "success" | "error" | "paywall" | "unsafe";
}

export interface Answer {
  /** What the model wrote. Empty where a search's own result is the whole answer. */
  text: string;
  /** One entry per search whose result could be read. */
  groundings: Grounding[];
  /** The only sign of whether the model saw a page: it answers either way. */
  retrievals?: Retrieval[];
  /** How many searches ran, read or not. */
  searches: number;
  usage: Usage[];
  /** Warnings about the answer itself, such as that it was cut off. They hold whenever it is reused. */
  notices: string[];
  /** Warnings about who paid this time, or how much has been spent. */
  payerNotices: string[];
  /** It ended early, so another attempt could find more. */
  isCutShort?: boolean;
  /** The route cannot tell whether Google let it finish, so it is never reused. */
  isUnconfirmed?: boolean;
  /** The model had the tools of the request's `offer`. */
  hadTools?: boolean;
  /** It called them, and has yet to answer. */
  step?: Step;
  route: RouteName;
  payer: Payer;
}

/** One route on one account, by their names. */
export interface RouteChoice {
  route: RouteName;
  account: string;
}

/** Is told of an answer while it is written. */
export interface AnswerListener {
  text(piece: string): void;
  /** The text so far is no part of the answer. Another may follow. */
  retract(): void;
}

export interface RequestContext extends Pick<Questions, "confirm"> {
  /** Allows no other route, for a request that is there to test this one. */
  only?: RouteChoice;
  /** The settings as the caller has read them. Without them, they are read as the request begins. */
  settings?: SettingsStore;
  /** The host's session, under which spending is recorded. */
  session?: string;
  signal?: AbortSignal;
  onProgress(text: string): void;
  /** It gets the text as it arrives, neither masked nor printable. */
  listener?: AnswerListener;
  /** Called for every attempt that used anything, failed ones included. */
  onCharge?(charge: Charge): void;
}

export interface RouteStatus {
  route: RouteName;
  account: string;
  payer?: Payer;
  readiness: Readiness;
  needsConsent: boolean;
  /** The model that a request would be sent to. */
  model?: string;
  cooldown?: { until: number; failure: Failure };
  /** Its place among the routes that a request would be sent on now, from 0. Absent if none would be. */
  rank?: number;
}

/** Every route was tried or ruled out. */
export class RoutesError extends Error {
  readonly reasons: { route: RouteName; account: string; failure: Failure }[];

  constructor(message: string, reasons: RoutesError["reasons"]) {
    super(message);
    this.reasons = reasons;
  }
}

/** An account on which a back end could run a request. The two flags apply to the automatic order only. */
export interface RouteAccount {
  account: Account;
  /** It would change who pays, so it comes after every other route. */
  isFallback?: boolean;
  /** The user has not agreed to have it billed. */
  needsConsent?: boolean;
}

/** The text of a request, for an estimate of its size, or for a back end that takes nothing else. */
export const textOf = ({ content, steps = [] }: ToolRequest): string =>
  textsOf(content)
    .concat(steps.flatMap(({ results }) => results.map(({ text }) => text)))
    .join("\n\n");
