// Step two: all that Gemini is sent. The code comes first and the task last, so that Google's cache serves the verifier.

import type { Sent } from "../../archive/report.ts";
import type { Passage } from "../../citations/code-quotes.ts";
import { clamp } from "../../core/arguments.ts";
import { once } from "../../core/lazy.ts";
import type { Call } from "../../toolbox/call.ts";
import { blocksOfChange, digestOfChange } from "../../toolbox/change-content.ts";
import { packed } from "../../toolbox/packing.ts";
import { passagesOf } from "./check.ts";
import { type Part, splitIntoParts } from "./parts.ts";
import { promptText, reviewPrompt } from "./prompts.ts";
import type { Depth, ReviewRequest } from "./request.ts";
import { type Rules, readRules, rulesText } from "./rules.ts";
import type { Scope } from "./scope.ts";

export interface Material {
  /** What the prompts call the thing under review. */
  subject: "change" | "code";
  depth: Depth;
  parts: Part[];
  /** The task, which follows each part. */
  prompt: string;
  rules: Rules[];
  /** The most that the whole review lists, and the most that is asked of one part. */
  maxFindings: { inAll: number; inPart: number };
  /** Where a quotation is looked for. */
  passages(): Passage[];
  /** What is stored for a follow-up. */
  sent: Sent;
}

const USUAL_FINDINGS = 12;
const MOST_FINDINGS = 50;

export async function materialOf(call: Call, scope: Scope, request: ReviewRequest): Promise<Material> {
  const { change, pasted, standing, code } = scope;
  const rules = change ? await readRules(call, change) : [];
  const parts = partsOf(scope, rules);
  const subject = scope.changed.length > 0 ? "change" : "code";
  const inPart = clamp(1, MOST_FINDINGS, request.maxFindings ?? USUAL_FINDINGS);
  const inAll = request.maxFindings === undefined ? Math.min(MOST_FINDINGS, inPart * parts.length) : inPart;
  const prompt = reviewPrompt(request, subject, inPart);
  // Files are never stored, so a follow-up reads them again. Pasted text has nowhere else to come from.
  const files = change
    ? { selection: change.selection, digest: digestOfChange(change) }
    : standing && { selection: standing.selection, digest: standing.digest };
  const pastedContent = packed([...blocksOfChange({ files: pasted, leftOut: [] }), ...(code ? [code.block] : [])]);
  return {
    subject,
    depth: request.depth,
    parts,
    prompt,
    rules,
    maxFindings: { inAll, inPart },
    passages: once(() => passagesOf(scope)),
    sent: { files, parts: [...pastedContent, { type: "text", text: prompt }] },
  };
}

function partsOf({ change, changed, standing, code, leftOut }: Scope, rules: Rules[]): Part[] {
  const groups = splitIntoParts(changed);
  const unsplit = [...(standing?.blocks ?? []), ...(code ? [code.block] : [])];
  return groups.map((files, index) => {
    const paths = [...new Set(files.flatMap(({ path }) => path || []))];
    const place = groups.length > 1 ? { number: index + 1, count: groups.length } : undefined;
    const blocks = [...blocksOfChange({ ...change, files, leftOut }), ...(index === 0 ? unsplit : [])];
    const briefing = [rulesText(rules, paths), place && promptText("part", { ...place, files: JSON.stringify(paths) })];
    return { paths, place, blocks, briefing: briefing.filter((text) => text !== undefined) };
  });
}
