// What SARIF and GitHub's annotations have in common.

import { posix } from "node:path";
import type { Finding } from "../findings.ts";
import type { ReviewData } from "../report.ts";
import { verdictOf } from "./markdown.ts";

/** How a review ended, as its tool's result says. */
export interface ReviewOutcome {
  /** Absent if it failed. */
  data?: ReviewData;
  /** Why it failed, or what it is missing. */
  faults: string[];
  notes: string[];
}

export interface Annotation {
  /** From the top of the repository. Absent if Gemini named something outside it. */
  path?: string;
  /** Absent unless the quotation is on that line now. */
  line?: number;
  message: string;
}

export function annotationOf(finding: Finding, reviewed: ReviewData["reviewed"]): Annotation {
  const { file, line, check, quote, problem, fix } = finding;
  const path = (posix.isAbsolute(file) ? file : posix.join(reviewed?.folder ?? "", file)).toWellFormed();
  const caveats = {
    found: undefined,
    removed: `This is about removed lines, at line ${line} of the old file:\n${quote.trim()}`,
    "not found": `Unverified: the quotation that Gemini gave for line ${line} is not in this file.`,
  };
  return {
    path: /^(\/|\.\.?(\/|$))/.test(path) ? undefined : path,
    line: check === "found" && line >= 1 ? line : undefined,
    message: [problem, caveats[check], `Fix: ${fix}`, verdictOf(finding)].filter(Boolean).join("\n\n"),
  };
}
