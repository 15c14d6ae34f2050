// Step seven: makes one list of the parts' findings.

import { explain } from "../../core/failure.ts";
import type { CommandFor } from "../../core/fix.ts";
import { plural } from "../../core/text.ts";
import type { Answer } from "../../core/tool-request.ts";
import { type Gap, gapsOf } from "../../core/warning.ts";
import type { Found } from "./find.ts";
import { type Finding, SEVERITIES } from "./findings.ts";
import type { ReviewMaterial } from "./material.ts";
import type { Part } from "./parts.ts";

export type PartOutcome = { part: Part; found: Found } | { part: Part; error: unknown };

export interface Merged extends Pick<Found, "findings" | "validation" | "unread" | "opened" | "hadTools"> {
  refuted: Finding[];
  /** There may be more findings than are listed. */
  isCapped: boolean;
  /** The files of the parts that failed. */
  failed: string[];
  gaps: Gap[];
  /** About the limits that the review met. */
  limits: string[];
  answers: Answer[];
}

const LIMITS = {
  steps: "its limit of steps",
  dollars: "its limit in dollars",
  window: "the end of its window",
  spending: "the spending limit",
  retries: "its limit of retries",
  "faulty replies": "its limit of faulty calls",
};

export function merge(
  outcomes: PartOutcome[],
  { inAll, inPart }: ReviewMaterial["maxFindings"],
  commandFor: CommandFor,
): Merged {
  const parts = outcomes.flatMap((outcome) => ("found" in outcome ? outcome.found : []));
  const failures = outcomes.filter((outcome) => "error" in outcome);
  const { standing = [], refuted = [] } = Object.groupBy(
    SEVERITIES.flatMap((severity) =>
      parts.flatMap(({ findings }) => findings.filter((each) => each.severity === severity)),
    ),
    ({ verdict }) => (verdict === "refuted" ? "refuted" : "standing"),
  );
  const findings = withoutRepeats(standing, parts);
  const isCapped = findings.length > inAll || parts.some((part) => part.findings.length >= inPart);
  const cap = `The cap of ${plural(findings.length > inAll ? inAll : inPart, "finding")} was reached, so there may be more.`;
  const stops = new Set(parts.flatMap(({ limit }) => limit ?? []));
  const failure = `${failures.length} of ${outcomes.length} parts failed. ${explain(failures[0]?.error, commandFor)}`;
  return {
    findings: findings.slice(0, inAll),
    refuted,
    isCapped,
    validation: [...new Set(parts.flatMap(({ validation }) => validation))],
    unread: parts.flatMap(({ unread }) => unread || []).join("\n\n"),
    opened: [...new Set(parts.flatMap(({ opened }) => opened))],
    hadTools: parts.every(({ hadTools }) => hadTools),
    failed: [...new Set(failures.flatMap(({ part }) => part.paths))],
    gaps: [...gapsOf("failed", failures.length > 0 && failure), ...parts.flatMap(({ gaps }) => gaps)],
    limits: [
      ...(isCapped ? [cap] : []),
      ...[...stops].map((stop) => `Gemini stopped looking around at ${LIMITS[stop]}.`),
    ],
    answers: parts.flatMap(({ answers }) => answers),
  };
}

/** Two parts may report one fault, such as a caller that both break. One part's two findings on a line are two faults. */
function withoutRepeats(worstFirst: Finding[], parts: Found[]): Finding[] {
  const partOf = (finding: Finding): Found | undefined => parts.find(({ findings }) => findings.includes(finding));
  const places = Map.groupBy(worstFirst, ({ file, line, quote }) => JSON.stringify([file, line, quote.trim()]));
  return [...places.values()]
    .flatMap((group) => group.filter((finding) => partOf(finding) === partOf(group[0] ?? finding)))
    .sort((a, b) => worstFirst.indexOf(a) - worstFirst.indexOf(b));
}
