// Turns the arguments of `gemini_review` into a review, or into a question about an earlier one.

import type { Report } from "../../archive/report.ts";
import { refuseUnused } from "../../core/arguments.ts";
import { isInside, realPath } from "../../runtime/paths.ts";
import { checkoutOf } from "../../runtime/project.ts";
import { archiveReport } from "../../toolbox/archiving.ts";
import type { Call } from "../../toolbox/call.ts";
import { dryRunReport } from "../../toolbox/dry-run.ts";
import { complete, PROVIDER, toolsModel } from "../../toolbox/gemini.ts";
import { locate } from "../../workspace/files/access.ts";
import { isExclusion } from "../../workspace/files/patterns.ts";
import type { ReviewRequest } from "./request.ts";
import { review } from "./review.ts";
import { type Arguments, NAME } from "./schema.ts";

export function run(call: Call, args: Arguments): Promise<Report> {
  const { git, base, cwd, diff, paths = [], prompt, focus, maxFindings, dryRun, bypassCache } = args;
  const namesNothing = !git && !base && !cwd && !diff && paths.length === 0;
  if (call.followUp && prompt && namesNothing) return answerFollowUp(call, prompt, args);
  // The files on disk need not be those that a pasted diff was made from, and could refute a true finding.
  const depth = args.depth ?? (diff ? "quick" : "thorough");
  const how = { depth, focus, instructions: [prompt], maxFindings, dryRun, bypassCache };
  return review(call, { tool: NAME, ...subjectOf(call, args), ...how });
}

function subjectOf(call: Call, args: Arguments): Pick<ReviewRequest, "change" | "diff" | "files"> {
  const { git, base, cwd, diff, paths = [] } = args;
  if (diff) {
    refuseUnused(args, ["git", "base", "cwd"], "with a pasted diff", { git: "main...HEAD" });
    return { diff: { text: diff, paths } };
  }
  const namesFiles = paths.some((path) => !isExclusion(path) && !isOtherCheckout(call, cwd, path));
  return namesFiles && !git && !base ? { files: { cwd, paths } } : { change: { git, base, cwd, paths } };
}

/** The top of a worktree or a nested repository stands for its change, and not for all its files. */
function isOtherCheckout(call: Call, cwd = ".", path: string): boolean {
  const base = locate(call, call.cwd, cwd);
  const place = realPath(locate(call, base, path));
  return checkoutOf(place) === place && !isInside(place, realPath(base));
}

async function answerFollowUp(call: Call, question: string, args: Arguments): Promise<Report> {
  const example = { followUp: args.followUp, prompt: "Why is the first one a blocker?" };
  const unused = ["focus", "maxFindings", ...(args.depth === "thorough" ? ["depth" as const] : [])] as const;
  refuseUnused(args, unused, "by a question about an earlier review", example);
  if (args.dryRun)
    return dryRunReport(call, { subject: "a question about a review", requests: [[{ type: "text", text: question }]] });
  const reply = await complete(call, question);
  const data = { provider: PROVIDER, model: toolsModel(call.settings), text: reply.text };
  return archiveReport(call, { tool: NAME, subject: question }, { text: reply.text, data, gaps: [], answers: [reply] });
}
