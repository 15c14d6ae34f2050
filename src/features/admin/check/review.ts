// Reviews a change with planted bugs, on one route, as `gemini_review` would.

import type { RouteChoice } from "../../../core/tool-request.ts";
import type { Tool } from "../../../toolbox/define.ts";
import { Toolbox } from "../../../toolbox/toolbox.ts";
import { reviewTool } from "../../review/definition.ts";
import { missedBugs, withPlantedBugs } from "../../review/planted-bugs.ts";
import type { ReviewData } from "../../review/report.ts";
import { reviewWithoutStoring } from "../../review/review.ts";
import type { Admin } from "../admin.ts";

/** A few steps of looking around, and as many of verifying. */
export const REVIEW_STEPS = 6;

/** Resolves to what was missed, if anything. */
export async function checkReview(admin: Admin, only: RouteChoice, signal?: AbortSignal): Promise<string | undefined> {
  const router = await admin.router();
  const toolbox = new Toolbox({
    runtime: admin.runtime,
    warn: admin.ui.say,
    router: async () => ({
      run: (request, context) => router.run(request, { ...context, only }),
      status: (...args) => router.status(...args),
    }),
  });
  // The toolbox words a failure for a model, and the report needs it as it was.
  let outcome: Promise<{ data: ReviewData }> | undefined;
  const run: Tool["run"] = (call) => {
    const report = reviewWithoutStoring(call, {
      tool: reviewTool.name,
      change: { git: "working", paths: [] },
      depth: "thorough",
      instructions: [],
    });
    outcome = report;
    return report;
  };
  const { details } = await withPlantedBugs((cwd) =>
    toolbox.run({ ...reviewTool, run }, {}, { cwd, sessionId: admin.sessionId ?? "check", signal, mayReadFiles: true }),
  );
  if (!outcome) throw new Error(details.error?.message);
  return missedBugs((await outcome).data.findings ?? []);
}
