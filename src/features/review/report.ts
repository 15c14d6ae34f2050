// The last step: the result, which says first what was reviewed and then what was found.

import type { Report } from "../../archive/report.ts";
import { formatDollars } from "../../core/prices.ts";
import { plural } from "../../core/text.ts";
import { gapsOf, messagesOf, type Note, notesOf } from "../../core/warning.ts";
import type { Draft } from "../../toolbox/archiving.ts";
import type { Call } from "../../toolbox/call.ts";
import { inputFilesOf } from "../../toolbox/change-content.ts";
import { dryRunReport } from "../../toolbox/dry-run.ts";
import { PROVIDER, toolsModel } from "../../toolbox/gemini.ts";
import { filesData, notesOnFiles } from "../../toolbox/material.ts";
import { leftOutGaps, leftOutNotes, MANY_NAMES, maskedMessages } from "../../toolbox/screening.ts";
import { type Coverage, coverageOf, detailsOf, extentOf } from "./coverage.ts";
import { findingTask } from "./find.ts";
import type { Finding } from "./findings.ts";
import { findingsText } from "./formats/markdown.ts";
import type { ReviewMaterial } from "./material.ts";
import type { Merged } from "./merge.ts";
import { contentOf } from "./reviewer.ts";
import type { Scope } from "./scope.ts";
import { MAX_VERIFYING_DOLLARS } from "./verify.ts";

export interface ReviewData {
  text: string;
  reviewed?: Coverage;
  /** Absent if Gemini listed none in a form that could be read, or was not asked. */
  findings?: Finding[];
  refuted?: Finding[];
}

const RAN_QUICK = "It ran quick, since the route that answered cannot offer Gemini the tools to look around.";

const withDetails = (opening: string, details: string[]): string =>
  [opening, details.map((detail) => `- ${detail}`).join("\n")].filter(Boolean).join("\n\n");

const filesOf = ({ changed, standing, leftOut }: Scope) =>
  filesData({ files: [...inputFilesOf(changed), ...(standing?.files ?? [])], leftOut });

const notesOn = ({ change, standing, leftOut }: Scope): Note[] => [
  ...notesOf("argument", change?.comparison.caution),
  ...leftOutNotes(leftOut, MANY_NAMES),
  ...notesOnFiles(standing?.files ?? []),
];

export function reportOf(call: Call, scope: Scope, material: ReviewMaterial, merged: Merged): Draft<ReviewData> {
  const { findings, refuted, opened, failed, gaps } = merged;
  const depth = merged.hadTools ? "thorough" : "quick";
  const reviewed: Coverage = { ...coverageOf(scope, material.rules), depth, opened, failed };
  const limits = notesOf("other", depth !== material.depth && RAN_QUICK, ...merged.limits);
  const isWhole =
    gaps.length + leftOutGaps(scope.leftOut).length === 0 && !merged.answers.some(({ isCutShort }) => isCutShort);
  const inParts = material.parts.length > 1 ? `, in ${material.parts.length} parts` : "";
  const opening = `${isWhole ? "Reviewed" : "Partly reviewed"} ${extentOf(reviewed)}${inParts}. Depth: ${depth}.`;
  const details = [
    ...messagesOf({ gaps, notes: limits }),
    ...detailsOf(scope, reviewed),
    ...maskedMessages(call.screen.masked),
  ];
  const text = `${withDetails(opening, details)}\n\n${findingsText(merged, isWhole && !merged.isCapped)}`;
  const isProse = findings.length + refuted.length === 0 && merged.unread !== "";
  const lists = isProse ? {} : { findings, refuted };
  const data = { provider: PROVIDER, model: toolsModel(call.settings), text, reviewed, ...lists, ...filesOf(scope) };
  // An unconfirmed answer is never reused, and a quick review must not stand in for a later thorough one.
  const answers = merged.answers.map((answer) => ({
    ...answer,
    sent: material.sent,
    isUnconfirmed: answer.isUnconfirmed || depth !== material.depth,
  }));
  return { text, data, gaps, notes: [...notesOn(scope), ...limits], answers };
}

/** It is partial, so that neither a script nor a model takes it for a clean review. */
export function nothingToReview(scope: Scope): Report<ReviewData> {
  const reviewed = coverageOf(scope);
  const isUnchanged = !scope.changed.some(({ path }) => path) && scope.leftOut.length === 0;
  const opening = `Nothing was reviewed. ${isUnchanged ? "No file differs" : "No file is left to read"} in ${scope.title}. Nothing was sent to Gemini.`;
  const text = withDetails(opening, detailsOf(scope, reviewed));
  const data = { provider: "local", text, reviewed, ...filesOf(scope) };
  return { text, data, gaps: [...gapsOf("unread", opening), ...leftOutGaps(scope.leftOut)], notes: notesOn(scope) };
}

export async function previewOf(call: Call, scope: Scope, material: ReviewMaterial): Promise<Report<ReviewData>> {
  const { parts, depth } = material;
  const task = findingTask(material);
  const reviewed = coverageOf(scope, material.rules);
  const most = formatDollars(parts.length * (task.maxDollars + MAX_VERIFYING_DOLLARS));
  const report = await dryRunReport(call, {
    subject: `a ${depth} review of ${extentOf(reviewed)}${parts.length > 1 ? `, in ${plural(parts.length, "part")}` : ""}`,
    requests: parts.map((part) => contentOf(call, part, task)),
    paths: [...scope.changed, ...(scope.standing?.files ?? [])].flatMap(({ path }) => path || []),
    details: detailsOf(scope, reviewed),
    caveat:
      depth === "thorough" ? `Looking around and verifying cost more, and stop at about ${most} in all.` : undefined,
  });
  return { ...report, data: { ...report.data, reviewed, ...filesOf(scope) }, notes: notesOn(scope) };
}
