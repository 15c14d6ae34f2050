// A review for GitHub Actions: workflow commands that annotate the code, and Markdown for the job's summary.

import { printable } from "../../../core/text.ts";
import { extentOf } from "../coverage.ts";
import { annotationOf, type ReviewOutcome } from "./annotation.ts";

const LEVELS = { blocker: "error", important: "warning", optional: "notice" };

/** A line end would start another command, and the runner also takes `##[` for one, anywhere in a line. */
const escaped = (text: string): string =>
  printable(text)
    .replace(/[%\n\u2028\u2029]/g, encodeURIComponent)
    .replaceAll("##[", "## [");

function command(level: string, properties: Record<string, string | number | undefined>, message: string): string {
  const written = Object.entries(properties).flatMap(([name, value]) =>
    value === undefined ? [] : `${name}=${escaped(String(value)).replace(/[:,]/g, encodeURIComponent)}`,
  );
  return `::${level} ${written.join(",")}::${escaped(message)}`;
}

export function annotationsOf({ data, faults, notes }: ReviewOutcome): string {
  const title = "Gemini review";
  const extent = data?.reviewed?.depth && `Reviewed ${extentOf(data.reviewed)}.`;
  const about = [extent, ...notes].filter(Boolean).join("\n");
  const findings = (data?.findings ?? []).map((finding) => {
    const { path, line, message } = annotationOf(finding, data?.reviewed);
    return command(
      LEVELS[finding.severity],
      { file: path, line: path && line, title: `${title}: ${finding.severity}` },
      message,
    );
  });
  return [
    ...(about ? [command("notice", { title }, about)] : []),
    ...faults.map((fault) => command(data ? "warning" : "error", { title }, fault)),
    ...findings,
  ].join("\n");
}

/** A change could have had Gemini write a picture, which GitHub would fetch, or HTML that hides the findings below it. */
export function summaryOf({ data, faults }: ReviewOutcome): string {
  const text = [...faults.filter((fault) => !data?.text.includes(fault)), data?.text].filter(Boolean).join("\n\n");
  return `# Gemini review\n\n${printable(text).replace(/!(?=\[)|<(?=[a-z!/?])/gi, "$&\u200b")}\n`;
}
