// A review as a SARIF 2.1.0 log, for code scanning and editors.

import { packageVersion } from "../../../runtime/version.ts";
import { type Finding, SEVERITIES } from "../findings.ts";
import type { ReviewData } from "../report.ts";
import { annotationOf, type ReviewOutcome } from "./annotation.ts";

const RULES = {
  blocker: { level: "error", text: "It must not be merged." },
  important: { level: "warning", text: "It should be fixed before it is merged." },
  optional: { level: "note", text: "It works, and could be better." },
};

/** In a SARIF message, braces mark a placeholder and brackets a link. */
const messageOf = (text: string) => ({ text: text.replace(/[{}]/g, "$&$&").replace(/\](?=\()/g, "\\]") });

export function sarifOf({ data, faults, notes }: ReviewOutcome): object {
  const rules = SEVERITIES.map((id) => ({
    id,
    shortDescription: { text: RULES[id].text },
    defaultConfiguration: { level: RULES[id].level },
  }));
  const notifications = [
    ...faults.map((text) => ({ level: "error", message: messageOf(text) })),
    ...notes.map((text) => ({ level: "note", message: messageOf(text) })),
  ];
  const run = {
    tool: { driver: { name: "pi-gemini", version: packageVersion(), rules } },
    invocations: [{ executionSuccessful: faults.length === 0, toolExecutionNotifications: notifications }],
    // To SARIF an empty list means a clean run, and a missing one that nothing was analysed.
    results: data?.findings?.map((finding) => resultOf(finding, data)),
    properties: { reviewed: data?.reviewed, refuted: data?.refuted },
  };
  return { $schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] };
}

function resultOf(finding: Finding, data: ReviewData): object {
  const { severity, quote, check, verdict } = finding;
  const { path, line, message } = annotationOf(finding, data.reviewed);
  const physicalLocation = {
    artifactLocation: { uri: path?.split("/").map(encodeURIComponent).join("/") },
    region: line && { startLine: line, snippet: { text: quote } },
  };
  return {
    ruleId: severity,
    level: RULES[severity].level,
    message: messageOf(message),
    locations: path ? [{ physicalLocation }] : [],
    properties: { check, verdict },
  };
}
