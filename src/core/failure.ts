export type FailureKind =
  | "quota"
  | "rate-limit"
  | "transient"
  | "auth"
  | "missing"
  | "too-old"
  /** This route cannot do the task, or not within its limits. Another may. */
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

export interface Failure {
  kind: FailureKind;
  /** Our own words: the cause, then the fix. */
  message: string;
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

export const CANCELLED: Failure = { kind: "cancelled", message: "Cancelled." };

export const BANNED: Failure = {
  kind: "banned",
  message:
    "Google has disabled this service for the account over its terms. Nothing more will be sent. Appeal to Google; once it is restored, run /gemini-config clear-ban.",
};

export const TURNED_AWAY: Failure = {
  kind: "auth",
  message:
    "Gemini CLI no longer serves free, AI Pro and Ultra accounts. Use an API key (set GEMINI_API_KEY, and pick it under /auth in gemini), a Code Assist licence, an antigravity/ model, or on Ultra, Pi's own google-ai-ultra provider.",
};

/** Signing in again would not help. */
export const isTurnedAway = ({ message }: Failure): boolean => message === TURNED_AWAY.message;

export const OVERFLOW: Failure = {
  kind: "overflow",
  message: "Gemini ran out of room for this conversation. Run /compact, or send less.",
};

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** An error that nobody classified is not understood, so it is never retried. */
export function failureOf(error: unknown): Failure {
  return error instanceof FailureError ? error.failure : { kind: "invalid", message: messageOf(error) };
}
