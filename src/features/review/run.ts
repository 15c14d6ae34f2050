// Turns the arguments of `gemini_review` into a review, or into a question about an earlier one.

import type { Report } from "../../archive/report.ts";
import { refuseUnused } from "../../core/arguments.ts";
import type { RequestPart } from "../../core/media.ts";
import { printable } from "../../core/text.ts";
import { isInside, realPath } from "../../runtime/paths.ts";
import { checkoutOf } from "../../runtime/project.ts";
import { archiveReport } from "../../toolbox/archiving.ts";
import type { Call } from "../../toolbox/call.ts";
import { dryRunReport } from "../../toolbox/dry-run.ts";
import { explore } from "../../toolbox/explore.ts";
import { type AnswerWithPrompt, complete, PROVIDER, toolsModel } from "../../toolbox/gemini.ts";
import { listing, MANY_NAMES } from "../../toolbox/screening.ts";
import { locate } from "../../workspace/files/access.ts";
import { isExclusion } from "../../workspace/files/patterns.ts";
import type { ReviewRequest } from "./request.ts";
import { review } from "./review.ts";
import { treeOf } from "./reviewer.ts";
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
  refuseUnused(args, ["focus", "maxFindings"], "by a question about an earlier review", example);
  if (args.dryRun)
    return dryRunReport(call, { subject: "a question about a review", requests: [[{ type: "text", text: question }]] });
  const depth = args.depth ?? (call.followUp?.subject ? "thorough" : "quick");
  const { reply, opened = [] } =
    depth === "thorough" ? await lookAround(call, question) : { reply: await complete(call, question) };
  const { text } = reply;
  const references = opened.length > 0 ? listing("Opened", opened, MANY_NAMES) : undefined;
  const data = { provider: PROVIDER, model: toolsModel(call.settings), text };
  return archiveReport(call, { tool: NAME, subject: question }, { text, references, data, gaps: [], answers: [reply] });
}

/** Gemini has the tools of the review, on the same revision. */
async function lookAround(call: Call, question: string): Promise<{ reply: AnswerWithPrompt; opened?: string[] }> {
  const { change, selection = { paths: [] } } = call.followUp?.subject ?? {};
  const parts: RequestPart[] = [{ type: "text", text: question }];
  const { answer, opened } = await explore(call, await treeOf(call, { change, narrowing: selection }), {
    content: parts,
  });
  return { reply: { ...answer, text: printable(answer.text).trim(), sent: { parts } }, opened };
}
