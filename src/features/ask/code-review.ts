// The `code_review` task, which is the reviewer at its quick depth.

import type { Report } from "../../archive/report.ts";
import { ArgumentError } from "../../core/arguments.ts";
import type { Call } from "../../toolbox/call.ts";
import type { ReviewData } from "../review/report.ts";
import { review } from "../review/review.ts";
import { commonParts } from "./plan.ts";
import { type Arguments, NAME } from "./schema.ts";
import { EXAMPLES } from "./tasks.ts";

const THRESHOLDS = {
  all: undefined,
  important: "Report only blockers and important findings.",
  blockers: "Report only blockers.",
};

export async function codeReview(call: Call, args: Arguments): Promise<Report<ReviewData & { task: string }>> {
  const { git, paths = [], diff, code, filename } = args;
  if (!git && paths.length === 0 && !diff?.trim() && !code?.trim()) {
    throw new ArgumentError("git, paths, diff or code", "is required", EXAMPLES.code_review);
  }
  const isChange = git || (paths.length > 0 && !diff && paths.every((path) => path.startsWith("!")));
  const report = await review(call, {
    tool: NAME,
    ...(isChange ? { change: { git, paths } } : paths.length > 0 && { files: { paths } }),
    diff: diff ? { text: diff, paths: [] } : undefined,
    code: code ? { text: code, filename } : undefined,
    depth: "quick",
    focus: args.focus,
    instructions: [
      !code && filename && `File: ${filename}`,
      args.language && `Language: ${args.language}`,
      THRESHOLDS[args.severityThreshold ?? "all"],
      args.prompt,
      ...commonParts(args),
    ],
    maxFindings: args.maxFindings,
    dryRun: args.dryRun,
    bypassCache: args.bypassCache || args.useCache === false,
  });
  return { ...report, data: { ...report.data, task: "code_review" } };
}
