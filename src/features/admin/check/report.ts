// The results of the checks, for the screen and for a bug report.
import { PAYERS } from "../../../accounts/sign-in.ts";
import type { Failure } from "../../../core/failure.ts";
import { packageVersion } from "../../../runtime/version.ts";
import type { CheckPlan, PlannedCheck } from "./planned.ts";

export interface CheckResult {
  check: PlannedCheck;
  outcome: "passed" | "failed" | "skipped";
  durationMs: number;
  /** What was wrong with an answer, in our own fixed words. */
  fault?: string;
  failure?: Failure;
}

const titleOf = ({ way, signIn }: PlannedCheck): string => `${way} · ${PAYERS[signIn].label}`;

export function tally(results: CheckResult[]): string {
  const groups = Map.groupBy(results, ({ outcome }) => outcome);
  const counts = (["passed", "failed", "skipped"] as const).flatMap((outcome) =>
    groups.has(outcome) ? `${groups.get(outcome)?.length} ${outcome}` : [],
  );
  return `${counts.join(", ")}.`;
}

/** One line for each route, and under it the cause and the fix of each failure. */
export function summary(results: CheckResult[], { leftOut }: CheckPlan): string {
  const marks = { passed: "✓", failed: "✗", skipped: "–" };
  const lines = [...Map.groupBy(results, ({ check }) => titleOf(check))].flatMap(([title, group]) => {
    const unpassed = group.filter(({ outcome }) => outcome !== "passed");
    const byReason = Map.groupBy(unpassed, ({ fault, failure }) => failure?.message ?? fault);
    // A mark and its name stay on one line.
    const marked = group.map(({ outcome, check }) => `${marks[outcome]} ${check.name}`.replaceAll(" ", "\u00a0"));
    return [
      `${title}: ${marked.join("  ")}`,
      ...[...byReason].map(([reason, some]) => `  ${some.map(({ check }) => check.name).join(", ")}: ${reason}`),
    ];
  });
  return [...lines, ...leftOut.map((reason) => `Not checked: ${reason}`)].join("\n");
}

/**
 * The report is built only from our own fixed words, versions and numbers. A failure's message is left out, since it
 * can quote a path, a project or what Google said.
 */
export function report(results: CheckResult[], { programs, leftOut }: CheckPlan, now: Date): string {
  const engine = process.versions.bun ? `Bun ${process.versions.bun}` : `Node ${process.versions.node}`;
  const versions = [`pi-gemini ${packageVersion()}`, ...programs, engine];
  const rows = results.map(({ check, outcome, durationMs, fault, failure }) => {
    const why = [fault, failure?.kind, failure?.code, failure?.status && `HTTP ${failure.status}`].filter(Boolean);
    // A gateway's or a tuned model's name can hold a project's.
    const model = /^gemini-[\w.-]+$/.test(check.model) ? check.model : "another";
    const seconds = (durationMs / 1000).toFixed(1);
    return [check.name, check.way, PAYERS[check.signIn].label, model, outcome, seconds, why.join(", ")];
  });
  const heading = ["Check", "Through", "Sign-in", "Model", "Outcome", "Seconds", "Why"];
  return [
    "# pi-gemini check",
    `${now.toISOString().slice(0, 10)}: ${tally(results)}`,
    `${versions.join(", ")}, on ${process.platform} ${process.arch}.`,
    [heading, heading.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n"),
    ...leftOut.map((reason) => `Not checked: ${reason}`),
  ].join("\n\n");
}
