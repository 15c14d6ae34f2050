import type { Content, Grounding, Usage } from "./events.ts";
import type { Failure } from "./failure.ts";
import type { Readiness, SignIn } from "./sign-in.ts";

export type RouteName = "api" | "a2a" | "acp" | "agy" | "cli";

/** One self-contained request to Gemini. It shares no conversation and sees no project. */
export interface Task {
  /** A `search` may use Google Search and nothing else; an `answer` has no tool. */
  kind: "search" | "answer";
  content: Content[];
  model: string;
}

export interface Answer {
  /** What the model wrote. Empty where a search needed no synthesis. */
  text: string;
  /** One entry per search whose result could be read. */
  groundings: Grounding[];
  /** How many searches ran, read or not. */
  searches: number;
  usage: Usage[];
  /** Things the user must be told, such as a change of payer or a search that was cut short. */
  notices: string[];
  route: RouteName;
  account: string;
  signIn: SignIn;
}

export interface TaskContext {
  signal?: AbortSignal;
  onProgress(text: string): void;
  /** Asks a yes-or-no question, or is absent when there is nobody to ask. */
  confirm?(title: string, message: string): Promise<boolean>;
}

export interface RouteStatus {
  route: RouteName;
  account: string;
  readiness: Readiness;
  /** Set while the route rests or its quota is used up. */
  resting?: { until: number; failure: Failure };
}

/** Every route was tried or ruled out. */
export class RoutesError extends Error {
  readonly reasons: { route: RouteName; account: string; failure: Failure }[];

  constructor(message: string, reasons: RoutesError["reasons"]) {
    super(message);
    this.reasons = reasons;
  }
}

export interface TaskRunner {
  /** Rejects with a `RoutesError`, or with a `FailureError` when cancelled. */
  run(task: Task, context: TaskContext): Promise<Answer>;
  /** The routes in the order they would be tried. Makes no model call and changes nothing. */
  status(model: string): Promise<RouteStatus[]>;
  close(): Promise<void>;
}
