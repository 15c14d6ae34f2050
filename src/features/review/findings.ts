export const SEVERITIES = ["blocker", "important", "optional"] as const;
export type Severity = (typeof SEVERITIES)[number];

export const VERDICTS = ["confirmed", "refuted", "unchecked"] as const;

/** A finding as Gemini gave it. */
export interface Claim {
  severity: Severity;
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
  /** The verifier's, with its reason. A quick review has none, and nor has an optional finding. */
  verdict?: (typeof VERDICTS)[number];
  reason?: string;
}

export const isAtLeast = (severity: Severity, { severity: found }: Claim): boolean =>
  SEVERITIES.indexOf(found) <= SEVERITIES.indexOf(severity);
