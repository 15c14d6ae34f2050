import { clip, oneLine } from "../../../core/text.ts";
import { fenced } from "../../../toolbox/gemini.ts";
import { type Finding, SEVERITIES } from "../findings.ts";
import type { Merged } from "../merge.ts";

const HEADINGS = { blocker: "Blockers", important: "Important", optional: "Optional" };
const MARKS = {
  found: "",
  removed: " (removed lines)",
  "not found": " **(unverified: the quotation is not in this file)**",
};
const VERDICTS = { confirmed: "Confirmed.", refuted: "Refuted.", unchecked: "Neither confirmed nor refuted." };
const MAX_QUOTE_CHARS = 600;

/** Only a whole review may say that it found none of a kind. */
export function findingsText({ findings, refuted, validation, unread }: Merged, isWhole: boolean): string {
  const section = (heading: string, items: string[], ifNone: string | false = false): string | false =>
    items.length > 0 ? `## ${heading}\n\n${items.join("\n")}` : ifNone && `## ${heading}\n\n${ifNone}`;
  const bySeverity = SEVERITIES.map((severity) =>
    section(
      HEADINGS[severity],
      findings.filter((finding) => finding.severity === severity).map(itemOf),
      isWhole && "None.",
    ),
  );
  const steps = validation.map((step) => `- ${oneLine(step)}`);
  const sections = [
    ...bySeverity,
    section("Refuted", refuted.map(itemOf)),
    section("Validation", steps, isWhole && "None."),
    section("Gemini's reply, unchecked", unread ? [unread] : []),
  ];
  return sections.filter(Boolean).join("\n\n") || "There are no findings in what could be reviewed.";
}

export const verdictOf = ({ verdict, reason = "" }: Finding): string | undefined =>
  verdict && oneLine(`${VERDICTS[verdict]} ${reason}`);

function itemOf(finding: Finding): string {
  const { file, line, quote, problem, fix, check, verdict } = finding;
  const place = `\`${oneLine(file).replaceAll("`", "'")}:${line}\``;
  const details = [
    fenced(clip(quote.trim(), MAX_QUOTE_CHARS)),
    verdict !== "refuted" && `Fix: ${fix}`,
    verdictOf(finding),
  ];
  const indented = details
    .filter(Boolean)
    .join("\n")
    .replace(/^(?=.)/gm, "  ");
  return `- ${place}${MARKS[check]} ${oneLine(problem)}\n${indented}`;
}
