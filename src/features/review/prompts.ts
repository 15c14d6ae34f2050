// Puts together what the reviewer is told. The words themselves are in prompts/.

import { readFileSync } from "node:fs";
import { plural } from "../../core/text.ts";
import { packagePath } from "../../runtime/package-files.ts";
import { promptOf, quoted } from "../../toolbox/gemini.ts";
import type { Finding } from "./findings.ts";
import type { ReviewRequest } from "./request.ts";

type PromptName = "review" | "severities" | "verify" | "rules" | "part";

/** The text of a prompt, with each `{{name}}` filled in. */
export const promptText = (name: PromptName, values: Record<string, string | number> = {}): string =>
  readFileSync(packagePath(`src/features/review/prompts/${name}.md`), "utf8")
    .trim()
    .replace(/\{\{(\w+)\}\}/g, (_, key: string) => String(values[key]));

export function reviewPrompt(request: ReviewRequest, subject: string, maxFindings: number): string {
  const focus = request.focus?.join(", ") || "correctness";
  const values = { subject, focus, severities: promptText("severities"), most: plural(maxFindings, "finding") };
  return promptOf(promptText("review", values), ...request.instructions);
}

/** A finding's id is its place in the list, from 1. */
export function verifyPrompt(subject: string, findings: Finding[]): string {
  const listed = findings.map(({ file, line, quote, problem }, index) => ({
    id: index + 1,
    file,
    line,
    quote,
    problem,
  }));
  return promptOf(promptText("verify", { subject }), quoted("Findings", JSON.stringify(listed, null, 1)));
}
