import { type CommandFor, type Fix, withFix } from "./fix.ts";
import { ToolError } from "./tool-error.ts";

export type FailureKind =
  | "quota"
  | "rate-limit"
  | "transient"
  | "auth"
  | "missing"
  | "too-old"
  /** This route cannot serve the request, or cannot limit its tools as required. Another may. */
  | "unfit"
  /** The program started but never became ready. */
  | "unresponsive"
  | "stalled"
  | "crashed"
  | "corrupt-history"
  | "session-lost"
  | "overflow"
  | "empty"
  | "refused"
  | "banned"
  | "invalid"
  | "cancelled";

/** Tells apart failures of one kind that call for different handling. */
export type FailureCode =
  /** There is no credential at all. */
  | "signed-out"
  /** Google no longer serves the account through this program, so signing in again would not help. */
  | "turned-away"
  /** The account is signed in, but lacks a project, a licence, a role, a supported location or Google's verification. */
  | "account-setup"
  /** Google does not serve the model to this account. Another account may have it. */
  | "no-model"
  /** The request alone has more tokens than the account may send in a minute. Another account may have room. */
  | "over-minute-quota"
  /** A recording or an upload could not be used, which says nothing about the account or the route. */
  | "media"
  /** The account has reached Google's spending cap, or has no credit left. */
  | "no-funds"
  /** Something between here and Google answered with a web page. */
  | "web-page"
  /** The connection to the endpoint failed. */
  | "unreachable"
  /** A key is available, but the user has not agreed to have it billed. */
  | "no-consent"
  /** The key would go to an endpoint that its owner has not paired it with. */
  | "unpaired"
  /** The user's own limit on spending has been reached. */
  | "spend-limit"
  /** The user has turned it off. */
  | "disabled"
  /** The agent reached its limit of model calls for one prompt. */
  | "step-limit";

export interface Failure {
  /** What `decide` acts on. */
  kind: FailureKind;
  code?: FailureCode;
  /** Our own words: the cause, then any advice that is the same in every host. */
  message: string;
  /** `withFix` puts it after the message, where the failure is shown. */
  fix?: Fix;
  /** The cause alone, for when the fix is not the user's to make. Set by `withAdvice`. */
  cause?: string;
  /** What the program or the API said, for diagnostics. */
  raw?: string;
  /** The HTTP status, when the API refused. */
  status?: number;
  /** How long until the limit lifts, when the refusal says. */
  resetMs?: number;
}

/** Carries a classified failure through a `throw`. */
export class FailureError extends Error {
  readonly failure: Failure;

  constructor(failure: Failure) {
    super(failure.message);
    this.failure = failure;
  }
}

/** A failure's wording, for one that we may recover from ourselves: the advice is then left out. */
export const withAdvice = (cause: string, advice: string | Fix): Pick<Failure, "message" | "cause" | "fix"> =>
  typeof advice === "string" ? { message: `${cause} ${advice}`, cause } : { message: cause, cause, fix: advice };

/** The failure with its fix in the host's words, for a message that is joined to others. It must not be stored. */
export const worded = (failure: Failure, commandFor: CommandFor): Failure => ({
  ...failure,
  message: withFix(failure, commandFor),
  fix: undefined,
});

export const CANCELLED: Failure = { kind: "cancelled", message: "Cancelled." };

export const BANNED: Failure = {
  kind: "banned",
  message: "Google has disabled this service for the account over its terms. Nothing more will be sent.",
  fix: { lead: "Appeal to Google; once it is restored, run", command: "clear-ban" },
};

export const TURNED_AWAY: Failure = {
  kind: "auth",
  code: "turned-away",
  message:
    "Gemini CLI no longer serves free, AI Pro and Ultra accounts. Use an API key (set GEMINI_API_KEY, and pick it as the sign-in in gemini), a Code Assist licence or Antigravity. On Ultra, a chat can also use the google-ai-ultra provider.",
};

export const OVERFLOW: Failure = {
  kind: "overflow",
  ...withAdvice("Gemini ran out of room for this conversation.", "Compact it, or send less."),
};

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** An error that nobody classified is not understood, so it is never retried. */
export function failureOf(error: unknown): Failure {
  if (error instanceof FailureError) return error.failure;
  return { kind: "invalid", message: messageOf(error), ...(error instanceof ToolError && { fix: error.fix }) };
}

/** What a person is told of an error: its message, and its fix in the host's words. */
export const explain = (error: unknown, commandFor: CommandFor): string => withFix(failureOf(error), commandFor);
