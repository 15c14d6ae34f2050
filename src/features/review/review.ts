// The reviewer, a file for each step:
// scope ─ material ─ parts ─ find (may look around) ─ check quotations ─ verify ─ merge ─ report

import type { Report } from "../../archive/report.ts";
import { Semaphore } from "../../core/semaphore.ts";
import { WEEK_MS } from "../../core/time.ts";
import { type Draft, reuseOrRun } from "../../toolbox/archiving.ts";
import type { Call } from "../../toolbox/call.ts";
import { toolsModel } from "../../toolbox/gemini.ts";
import { leftOutGaps } from "../../toolbox/screening.ts";
import { isCommitted } from "../../workspace/changes/comparison.ts";
import { find } from "./find.ts";
import { materialOf, type ReviewMaterial } from "./material.ts";
import { merge, type PartOutcome } from "./merge.ts";
import type { Part } from "./parts.ts";
import { nothingToReview, previewOf, type ReviewData, reportOf } from "./report.ts";
import type { ReviewRequest } from "./request.ts";
import { openReviewer, type Reviewer } from "./reviewer.ts";
import { type Scope, scopeOf } from "./scope.ts";
import { verify } from "./verify.ts";

const PARTS_AT_ONCE = 4;

export async function review(plain: Call, request: ReviewRequest): Promise<Report<ReviewData>> {
  const call = askingOnce(plain, request);
  const scope = await scopeOf(call, request);
  if (scope.isEmpty) return nothingToReview(scope);
  const material = materialOf(scope, request);
  if (request.dryRun) return previewOf(call, scope, material);

  // A thorough review depends on files that are not in its material, and only a commit holds those still.
  const { comparison } = scope.change ?? {};
  const isRepeatable = request.depth === "quick" || (comparison !== undefined && isCommitted(comparison));
  const cacheRequest = {
    tool: request.tool,
    subject: `review ${scope.subject}`,
    options: ["code_review", request.depth, toolsModel(call.settings)],
    input: [scope.title, comparison, material.sent.files, material.parts, material.prompt, material.maxFindings],
    cacheMs: isRepeatable ? WEEK_MS : 0,
    flags: request,
    gaps: leftOutGaps(scope.leftOut),
  };
  return reuseOrRun(call, cacheRequest, () => reviewParts(call, scope, material));
}

/** For a change that is not the user's own, such as that of a check. */
export async function reviewWithoutStoring(call: Call, request: ReviewRequest): Promise<Draft<ReviewData>> {
  const scope = await scopeOf(call, request);
  return reviewParts(call, scope, materialOf(scope, request));
}

/** One part that fails leaves the others' findings standing. If all fail, so does the review. */
async function reviewParts(call: Call, scope: Scope, material: ReviewMaterial): Promise<Draft<ReviewData>> {
  const reviewer = await openReviewer(call, scope, material.depth);
  const slots = new Semaphore(PARTS_AT_ONCE);
  const outcomes = await Promise.all(
    material.parts.map(async (part): Promise<PartOutcome> => {
      const release = await slots.take(call.signal ?? new AbortController().signal);
      return reviewPart(reviewer, material, part)
        .catch((error: unknown) => ({ part, error }))
        .finally(release);
    }),
  );
  call.signal?.throwIfAborted();
  const failed = outcomes.filter((outcome) => "error" in outcome);
  if (failed.length === outcomes.length) throw failed[0]?.error;
  return reportOf(call, scope, material, merge(outcomes, material.maxFindings, call.runtime.commandFor));
}

async function reviewPart(reviewer: Reviewer, material: ReviewMaterial, part: Part): Promise<PartOutcome> {
  const found = await find(reviewer, material, part);
  return { part, found: found.hadTools ? await verify(reviewer, material, part, found) : found };
}

/** The user is asked one question, which covers all that this review may send. */
function askingOnce(call: Call, { depth }: ReviewRequest): Call {
  const others = depth === "thorough" ? ["any other file of the project that Gemini opens"] : [];
  let answer: Promise<boolean> | undefined;
  return { ...call, mayRead: (names) => (answer ??= call.mayRead([...names, ...others])) };
}
