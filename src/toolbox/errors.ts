import { ArgumentError } from "../core/arguments.ts";
import { type Failure, type FailureKind, failureOf, messageOf } from "../core/failure.ts";
import type { RouteName } from "../core/settings.ts";
import { type Phase, ToolError } from "../core/tool-error.ts";
import { RoutesError } from "../core/tool-request.ts";
import type { Tool } from "./define.ts";
import { PROVIDER } from "./gemini.ts";

export interface ErrorDetails {
  code: string;
  phase: Phase;
  message: string;
  /** For a wrong argument: the message without its example. */
  reason?: string;
  retryable: boolean;
  provider: string;
  /** Each route's own reason, when none could answer. */
  routes?: { route: RouteName; account: string; kind: FailureKind; message: string }[];
}

const RETRYABLE: FailureKind[] = ["rate-limit", "transient", "unresponsive", "stalled", "crashed", "empty"];

const CODES: Partial<Record<FailureKind, string>> = {
  missing: "GEMINI_ACP_COMMAND_NOT_FOUND",
  auth: "GEMINI_ACP_UNAUTHENTICATED",
  cancelled: "GEMINI_ACP_ABORTED",
  empty: "GEMINI_ACP_EMPTY_RESULTS",
};

/** The failure that decides the error's code. Routes that are not installed, or do not suit the request, come last. */
function mainReason(error: unknown): { route?: RouteName; failure: Failure } {
  if (!(error instanceof RoutesError)) return { failure: failureOf(error) };
  // A CLI's failure tells the user more than the API route's lack of a key, or of consent to bill one.
  const reasons = error.reasons.filter(
    ({ route, failure }) => route !== "api" || (failure.code !== "signed-out" && failure.code !== "no-consent"),
  );
  const present = reasons.filter(({ failure }) => failure.kind !== "missing");
  return (
    present.find(({ failure }) => failure.kind !== "unfit") ??
    present[0] ??
    reasons[0] ??
    error.reasons[0] ?? { failure: failureOf(error) }
  );
}

export function describeError(error: unknown, toolName: string): ErrorDetails {
  const common = { message: messageOf(error), retryable: false, provider: PROVIDER };
  if (error instanceof ToolError) return { ...common, code: error.code, phase: error.phase };
  if (error instanceof ArgumentError) {
    return {
      ...common,
      code: `${toolName.toUpperCase()}_INVALID_PARAMETER`,
      phase: "input_validation",
      reason: error.reason,
    };
  }
  const { route, failure } = mainReason(error);
  const isKeyFault = route === "api" && failure.kind !== "missing" && failure.kind !== "empty";
  const reasons = error instanceof RoutesError ? error.reasons : undefined;
  return {
    ...common,
    code: isKeyFault ? "GEMINI_API_KEY_FAILED" : (CODES[failure.kind] ?? "GEMINI_ACP_FAILED"),
    phase: "provider",
    retryable: RETRYABLE.includes(failure.kind),
    routes: reasons?.map(({ route, account, failure: { kind, message } }) => ({ route, account, kind, message })),
  };
}

/** The code that opens the error's text, for a tool that has codes of its own. */
export const ownCodeOf = (error: unknown, { errorCodes }: Tool): string | undefined =>
  errorCodes && (errorCodes.byKind[mainReason(error).failure.kind] ?? errorCodes.otherwise);
