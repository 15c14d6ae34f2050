import type { Readiness } from "../core/account.ts";
import type { Failure, FailureKind } from "../core/failure.ts";
import { type CommandFor, withFix } from "../core/fix.ts";

const FAILURE_KINDS: Partial<Record<Readiness["state"], FailureKind>> = {
  disabled: "missing",
  banned: "banned",
  missing: "missing",
  "too-old": "too-old",
  hung: "unresponsive",
  silent: "unresponsive",
  "signed-out": "auth",
  "turned-away": "auth",
};

/** The failure that using a program in this state would meet, if any. */
export function failureWhenUsed({ state, gap }: Readiness): Failure | undefined {
  const kind = FAILURE_KINDS[state];
  const code = state === "signed-out" || state === "turned-away" ? state : undefined;
  return (
    kind && { kind, code, ...(gap ? { message: gap } : { message: "It is not ready.", fix: { command: "status" } }) }
  );
}

const STATES_AFTER_FAILURE: Partial<Record<FailureKind, Readiness["state"]>> = {
  unresponsive: "hung",
  auth: "signed-out",
  refused: "signed-out",
  banned: "banned",
  quota: "unconfirmed",
  "rate-limit": "unconfirmed",
  transient: "unconfirmed",
};

/** Corrects what a check found by how the program then failed to start. */
export function afterFailedStart(checked: Readiness, failure: Failure, commandFor: CommandFor): Readiness {
  const state = failure.code === "turned-away" ? "turned-away" : (STATES_AFTER_FAILURE[failure.kind] ?? "silent");
  return { ...checked, state, signIn: undefined, gap: withFix(failure, commandFor) };
}
