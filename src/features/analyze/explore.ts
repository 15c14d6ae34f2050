// Answers a question about a codebase of any size, by letting Gemini open the files that it needs.
import type { Report, Selection } from "../../archive/report.ts";
import { ArgumentError, refuseUnused, required } from "../../core/arguments.ts";
import type { RequestPart } from "../../core/media.ts";
import { formatDollars } from "../../core/prices.ts";
import { clip, oneLine, printable } from "../../core/text.ts";
import { notesOf } from "../../core/warning.ts";
import { isNamedForReader } from "../../documents/readers.ts";
import { archiveReport } from "../../toolbox/archiving.ts";
import type { Call } from "../../toolbox/call.ts";
import { dryRunReport } from "../../toolbox/dry-run.ts";
import { explore, LIMITS } from "../../toolbox/explore.ts";
import { PROVIDER, promptOf, quoted, toolsModel } from "../../toolbox/gemini.ts";
import { leftOutMessages, leftOutNotes, listing, MANY_NAMES } from "../../toolbox/screening.ts";
import { isAddress, splitPaths } from "../../workspace/files/targets.ts";
import { listingOf } from "../../workspace/read-only/tools.ts";
import { openPaths } from "../../workspace/read-only/tree.ts";
import { checkQuotations, HOW_TO_QUOTE } from "./quotations.ts";
import { type Arguments, NAME } from "./schema.ts";

const EXAMPLE = { explore: true, paths: ["src"], instructions: "Where are retries decided?" };
const MAX_OPENED_CHARS = 2000;

/** The answer rests on files that are not in the prompt, so it is stored but never reused. */
export async function analyzeByExploring(call: Call, args: Arguments): Promise<Report> {
  refuseUnused(args, ["git", "imageDataBase64", "mode", "start", "end"], "with explore", EXAMPLE);
  const question = required("instructions", args.instructions, EXAMPLE.instructions);
  const selection = selectionOf(call, args);
  const named = splitPaths(call, selection);
  const notText = named.paths.find((path) => isAddress(path) || isNamedForReader(path));
  if (notText) throw new ArgumentError("explore", `opens only text files, and not ${oneLine(notText)}`, EXAMPLE);
  const { tree, leftOut } = await openPaths(call, named.paths.length > 0 ? named : { ...named, paths: ["."] });

  const parts: RequestPart[] = [{ type: "text", text: promptOf(question, HOW_TO_QUOTE) }];
  // This saves the first step.
  const names: RequestPart = { type: "text", text: quoted("The project's files", listingOf(tree.paths)) };
  const content = [names, ...parts];
  if (args.dryRun) {
    return dryRunReport(call, {
      subject: "a question for which Gemini opens the files that it needs",
      requests: [content],
      details: [listing("Gemini may open", tree.paths, MANY_NAMES), ...leftOutMessages(leftOut, MANY_NAMES)],
      caveat: `Looking around costs more, and stops at about ${formatDollars(LIMITS.maxDollars)}.`,
    });
  }
  const { answer, opened, passages, limit } = await explore(call, tree, { content, needsTools: true });
  const { text, quotations } = await checkQuotations(printable(answer.text).trim(), tree, passages);
  const atLimit = limit && `Gemini was asked for its answer at the limit on ${limit}, so it may have missed something.`;
  return archiveReport(
    call,
    { tool: NAME, subject: [...selection.paths, question].join(" ") },
    {
      text,
      references: clip(`Opened: ${oneLine(opened.join(", ")) || "no file"}`, MAX_OPENED_CHARS),
      data: { provider: PROVIDER, model: toolsModel(call.settings), text, opened, quotations },
      gaps: [],
      notes: [...leftOutNotes(leftOut), ...notesOf("other", atLimit)],
      answers: [{ ...answer, sent: { explored: { ...selection, cwd: named.base }, parts } }],
    },
  );
}

/** A follow-up that names no files goes on among those of the answer before it. */
function selectionOf({ followUp }: Call, { paths = [], cwd }: Arguments): Selection {
  return (paths.length === 0 && !cwd && followUp?.explored) || { paths, cwd };
}
