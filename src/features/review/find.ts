// Step four: asks for one part's findings.

import type { Passage } from "../../citations/code-quotes.ts";
import { printable } from "../../core/text.ts";
import type { Answer } from "../../core/tool-request.ts";
import { type Gap, gapsOf } from "../../core/warning.ts";
import type { Explored } from "../../toolbox/explore.ts";
import { fenced } from "../../toolbox/gemini.ts";
import { parseJson } from "../../toolbox/structured.ts";
import { checkClaims } from "./check.ts";
import { type Claim, type Finding, SEVERITIES } from "./findings.ts";
import type { ReviewMaterial } from "./material.ts";
import type { Part } from "./parts.ts";
import { listIn } from "./replies.ts";
import type { Reviewer, ReviewerTask } from "./reviewer.ts";

/** What came of reviewing one part. */
export interface Found extends Pick<Explored, "hadTools" | "opened" | "limit"> {
  findings: Finding[];
  validation: string[];
  /** What Gemini wrote that could not be read as findings. */
  unread: string;
  gaps: Gap[];
  answers: Answer[];
  /** The code that Gemini looked up. */
  passages: Passage[];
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
const CLAIM = { type: "object", properties: fields, required: Object.keys(fields) };
const SCHEMA = {
  type: "object",
  properties: { findings: { type: "array", items: CLAIM }, validation: { type: "array", items: string } },
  required: ["findings"],
};

const UNCHECKED = "Gemini did not list its findings in the form asked for, so none was checked against the code.";
const UNFINISHED = "Only these findings could be read from Gemini's reply. There may be others.";

export const findingTask = ({ prompt }: ReviewMaterial): ReviewerTask => ({ prompt, schema: SCHEMA, maxDollars: 1 });

export async function find(reviewer: Reviewer, material: ReviewMaterial, part: Part): Promise<Found> {
  const { answer, ...explored } = await reviewer.ask(part, findingTask(material));
  const { claims, ...rest } = readReply(printable(answer.text).trim());
  const findings = await checkClaims(reviewer, claims, [...material.passages(), ...explored.passages]);
  return { ...explored, ...rest, findings, answers: [answer] };
}

/** A reply in another form is shown as it is. Asking again would cost as much once more. */
function readReply(reply: string): Pick<Found, "validation" | "unread" | "gaps"> & { claims: Claim[] } {
  const { value, faults } = parseJson(reply, SCHEMA);
  if (!faults) {
    const { findings, validation = [] } = value as { findings: Claim[]; validation?: string[] };
    return { claims: findings, validation, unread: "", gaps: [] };
  }
  const { items, rest } = listIn<Claim>(reply, "findings", CLAIM);
  const isProse = items.length === 0;
  return {
    claims: items,
    validation: [],
    unread: isProse ? reply : rest && fenced(rest),
    gaps: gapsOf("malformed", isProse ? UNCHECKED : UNFINISHED),
  };
}
