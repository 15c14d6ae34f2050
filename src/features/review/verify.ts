// Step six: a second reader, with the same tools, tries to refute each blocker and important finding.

import { messageOf } from "../../core/failure.ts";
import { gapsOf } from "../../core/warning.ts";
import { checkClaims } from "./check.ts";
import type { Found } from "./find.ts";
import { type Finding, isAtLeast, VERDICTS } from "./findings.ts";
import type { ReviewMaterial } from "./material.ts";
import type { Part } from "./parts.ts";
import { verifyPrompt } from "./prompts.ts";
import { listIn } from "./replies.ts";
import type { Reviewer } from "./reviewer.ts";

interface Judgement extends Required<Pick<Finding, "verdict" | "reason">> {
  id: number;
  file?: string;
  quote?: string;
}

const string = { type: "string" };
const JUDGEMENT = {
  type: "object",
  // A model writes these in order, so it gives its reason before its verdict.
  properties: {
    id: { type: "integer" },
    reason: string,
    file: string,
    quote: string,
    verdict: { ...string, enum: VERDICTS },
  },
  required: ["id", "reason", "verdict"],
};
const SCHEMA = {
  type: "object",
  properties: { verdicts: { type: "array", items: JUDGEMENT } },
  required: ["verdicts"],
};
const NO_EVIDENCE = "The verifier doubts it, but quoted no code that could be found.";

export const MAX_VERIFYING_DOLLARS = 0.5;

/** A finding is never lost here. One that gets no verdict stands as unchecked. */
export async function verify(reviewer: Reviewer, material: ReviewMaterial, part: Part, found: Found): Promise<Found> {
  const serious = found.findings.filter((finding) => isAtLeast("important", finding));
  if (serious.length === 0) return found;
  const judged = (judgements: Judgement[]): Finding[] =>
    found.findings.map((finding) => {
      if (!serious.includes(finding)) return finding;
      const { verdict = "unchecked", reason } = judgements.find(({ id }) => serious[id - 1] === finding) ?? {};
      return { ...finding, verdict, reason };
    });
  try {
    const prompt = verifyPrompt(material.subject, serious);
    const task = { name: "Verifying", prompt, schema: SCHEMA, maxDollars: MAX_VERIFYING_DOLLARS };
    const { answer, opened, passages } = await reviewer.ask(part, task);
    const { items } = listIn<Judgement>(answer.text, "verdicts", JUDGEMENT);
    // A refutation can open the gate, so it counts only with a quotation of the code as it is after the change.
    const evidence = items.map((item) => ({ file: "", quote: "", ...item, line: 1 }));
    const checked = await checkClaims(reviewer, evidence, [...material.passages(), ...found.passages, ...passages]);
    const judgements = checked.map(
      (item): Judgement =>
        item.verdict === "refuted" && item.check !== "found"
          ? { ...item, verdict: "unchecked", reason: NO_EVIDENCE }
          : item,
    );
    const gaps = gapsOf(
      "unchecked",
      items.length === 0 && "The verifier's reply could not be read, so the findings stand unverified.",
    );
    return {
      ...found,
      findings: judged(judgements),
      opened: [...found.opened, ...opened],
      gaps: [...found.gaps, ...gaps],
      answers: [...found.answers, answer],
    };
  } catch (error) {
    const gaps = gapsOf("unchecked", `The findings stand unverified, since the verifier failed. ${messageOf(error)}`);
    return { ...found, findings: judged([]), gaps: [...found.gaps, ...gaps] };
  }
}
