// One small real call for each capability and route, and a report that is safe to share.

import { randomInt } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { PAYERS } from "../../../accounts/sign-in.ts";
import { withDeadline } from "../../../core/abort.ts";
import type { Failure } from "../../../core/failure.ts";
import { costOf, formatDollars, searchFee } from "../../../core/prices.ts";
import { formatDuration, plural } from "../../../core/text.ts";
import type { Runtime } from "../../../runtime/runtime.ts";
import type { Admin, CommandOutput } from "../admin.ts";
import { onlyFailureOf } from "../setup/first-answer.ts";
import { keywords, UsageError } from "../words.ts";
import { planChecks } from "./plan.ts";
import type { PlannedCheck } from "./planned.ts";
import { type CheckResult, report, summary, tally } from "./report.ts";

/** A short answer with its thoughts. */
const OUTPUT_TOKENS = 500;
const LIMIT_MS = 180_000;
const TOO_SLOW: Failure = { kind: "stalled", message: `There was no answer in ${formatDuration(LIMIT_MS)}.` };

export async function runChecks(admin: Admin, words: string[]): Promise<CommandOutput | string> {
  const { runtime, ui } = admin;
  const [word] = keywords(words, 1);
  if (word && word !== "confirm") throw new UsageError();
  const plan = await ui.wait("Looking for routes and sign-ins…", () => planChecks(admin));
  if (plan.checks.length === 0) {
    const setup = runtime.commandFor({ command: "setup" });
    return [`Skipped: there is no credential to check. Run ${setup}.`, summary([], plan)].join("\n");
  }
  const cost = costStatement(runtime, plan.checks);
  if (word) ui.say(cost);
  else if (!ui.confirm)
    throw new Error(`${cost}\nTo go ahead, run ${runtime.commandFor({ command: "check confirm" })}.`);
  else if (!(await ui.confirm("Check Gemini with real requests?", cost))) return "Nothing was sent.";

  const results: CheckResult[] = [];
  for (const [index, check] of plan.checks.entries()) {
    const progress = `Check ${index + 1} of ${plan.checks.length}: ${check.name} through ${check.way}…`;
    const result = await ui.wait(progress, (signal) => runCheck(check, signal)).catch(() => undefined);
    // `runCheck` never rejects, so the user has given up.
    if (!result) break;
    results.push(result);
  }
  if (results.length === 0) return "Stopped.";
  if (results.length < plan.checks.length) {
    plan.leftOut.push(`the last ${plural(plan.checks.length - results.length, "check")}, after you stopped it.`);
  }

  const file = join(runtime.root, "check-report.md");
  await mkdir(runtime.root, { recursive: true, mode: 0o700 });
  await writeFile(file, `${report(results, plan, new Date())}\n`);
  const text = `${tally(results)}\n${summary(results, plan)}\n\nA report with no keys, prompts or paths, for a bug report: ${file}`;
  return { text, needsAttention: results.some(({ outcome }) => outcome === "failed") };
}

function costStatement({ priceOf }: Runtime, checks: PlannedCheck[]): string {
  const lines = [...Map.groupBy(checks, ({ signIn }) => signIn)].map(([signIn, group]) => {
    const { label, isPlan } = PAYERS[signIn];
    const costs = group.map(({ model, estimate: { inputTokens: input, searches } }) => {
      const price = priceOf(model);
      return price
        ? costOf({ input, cached: 0, output: OUTPUT_TOKENS }, price).total + searchFee(model, searches)
        : NaN;
    });
    const total = costs.reduce((sum, cost) => sum + cost);
    const amount = Number.isNaN(total) ? "at a price that is not known" : `about ${formatDollars(total)}`;
    return `${plural(group.length, "small check")} on your ${label}: ${isPlan ? "counted against its quota" : amount}.`;
  });
  const notices = new Set(checks.flatMap(({ notice }) => notice ?? []));
  return [...lines, ...notices, "Nothing from your project or your chat is sent."].join("\n");
}

async function runCheck(check: PlannedCheck, signal: AbortSignal | undefined): Promise<CheckResult> {
  const startedAt = Date.now();
  const ended = (result: Pick<CheckResult, "outcome" | "fault" | "failure">): CheckResult => ({
    check,
    durationMs: Date.now() - startedAt,
    ...result,
  });
  try {
    const fault = await check.run(`plum${randomInt(1e5, 1e6)}`, withDeadline(signal, LIMIT_MS));
    return ended({ outcome: fault ? "failed" : "passed", fault });
  } catch (error) {
    const failure = onlyFailureOf(error);
    // Once the user has given up nobody reads this result, so a cancel here is the deadline's.
    if (failure.kind === "cancelled") return ended({ outcome: "failed", failure: TOO_SLOW });
    // Only a request can show that a CLI has no key stored.
    const isSkipped = failure.kind === "unfit" || failure.code === "signed-out";
    return ended({ outcome: isSkipped ? "skipped" : "failed", failure });
  }
}
