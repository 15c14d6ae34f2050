import { clip, oneLine } from "../../core/text.ts";
import { fenced } from "../../toolbox/gemini.ts";

export const SEVERITIES = ["blocker", "important", "optional"] as const;

/** A finding as Gemini gave it. */
export interface Claim {
  severity: (typeof SEVERITIES)[number];
  file: string;
  line: number;
  quote: string;
  problem: string;
  fix: string;
}

/** Where the quotation was found, `file` and `line` are where it is, whatever Gemini said. */
export interface Finding extends Claim {
  /** `removed` is a quotation of lines that the change deletes, and `line` is then the old file's. */
  check: "found" | "removed" | "not found";
}

export interface Review {
  findings: Claim[];
  validation?: string[];
}

const string = { type: "string" };
const fields = {
  file: string,
  line: { type: "integer" },
  quote: string,
  problem: string,
  fix: string,
  severity: { type: "string", enum: SEVERITIES },
};

export const REVIEW_SCHEMA = {
  type: "object",
  properties: {
    findings: { type: "array", items: { type: "object", properties: fields, required: Object.keys(fields) } },
    validation: { type: "array", items: string },
  },
  required: ["findings"],
};

const HEADINGS = { blocker: "Blockers", important: "Important", optional: "Optional" };
const MARKS = {
  found: "",
  removed: " (removed lines)",
  "not found": " **(unverified: the quotation is not in this file)**",
};
const MAX_QUOTE_CHARS = 600;

const section = (heading: string, items: string[]): string => `## ${heading}\n\n${items.join("\n") || "None."}`;

const sectionsBySeverity = (findings: Finding[], severities: readonly Claim["severity"][]): string[] =>
  severities.map((severity) =>
    section(HEADINGS[severity], findings.filter((finding) => finding.severity === severity).map(itemOf)),
  );

export function reviewText(findings: Finding[], validation: string[]): string {
  const steps = validation.map((step) => `- ${oneLine(step)}`);
  return [...sectionsBySeverity(findings, SEVERITIES), section("Validation", steps)].join("\n\n");
}

/** No section says "None", since the missing part of the reply may have had some. */
export function unfinishedText(findings: Finding[], rest: string): string {
  const present = SEVERITIES.filter((severity) => findings.some((finding) => finding.severity === severity));
  const unfinished = rest ? [section("Unfinished", [fenced(rest)])] : [];
  return [...sectionsBySeverity(findings, present), ...unfinished].join("\n\n");
}

function itemOf({ file, line, quote, problem, fix, check }: Finding): string {
  const place = `\`${oneLine(file).replaceAll("`", "'")}:${line}\``;
  const details = [fenced(clip(quote.trim(), MAX_QUOTE_CHARS)), `Fix: ${fix}`].join("\n");
  return `- ${place}${MARKS[check]} ${oneLine(problem)}\n${details.replace(/^(?=.)/gm, "  ")}`;
}
