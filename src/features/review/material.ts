// Step two: all that Gemini is sent. The code comes first and the task last, so that Google's cache serves the verifier.

import type { Sent } from "../../archive/report.ts";
import type { Passage } from "../../citations/code-quotes.ts";
import { once } from "../../core/lazy.ts";
import { clamp, sum } from "../../core/numbers.ts";
import { blocksOfChange, digestOfChange, linesShownOf } from "../../toolbox/change-content.ts";
import { type FileBlock, packed } from "../../toolbox/packing.ts";
import type { ChangedFile } from "../../workspace/changes/listing.ts";
import { passagesOf } from "./check.ts";
import { type Part, splitIntoParts } from "./parts.ts";
import { reviewPrompt } from "./prompts.ts";
import type { Depth, ReviewRequest } from "./request.ts";
import { fitRules, type Rules, rulesFor } from "./rules.ts";
import type { Scope } from "./scope.ts";

export interface ReviewMaterial {
  /** What the prompts call the thing under review. */
  subject: "change" | "code";
  depth: Depth;
  parts: Part[];
  /** The task, which follows each part. */
  prompt: string;
  rules: Pick<Rules, "path" | "isCut">[];
  /** The most that the whole review lists, and the most that is asked of one part. */
  maxFindings: { inAll: number; inPart: number };
  /** Where a quotation is looked for. */
  passages(): Passage[];
  /** What is stored for a follow-up. */
  sent: Sent;
}

const USUAL_FINDINGS = 12;
const MOST_FINDINGS = 50;
const RULES_CHARS = { least: 2000, most: 64_000, inSmallRequest: 15_000, perLine: 400 };

export function materialOf(scope: Scope, request: ReviewRequest): ReviewMaterial {
  const { change, pasted, standing, code } = scope;
  const parts = partsOf(scope);
  const sentRules = Map.groupBy(
    parts.flatMap(({ rules }) => rules),
    ({ path }) => path,
  );
  const rules = [...sentRules].map(([path, copies]) => ({ path, isCut: copies.some(({ isCut }) => isCut) }));
  const subject = scope.changed.length > 0 ? "change" : "code";
  // Models write 0 for a number that they do not want to give.
  const inPart = clamp(1, MOST_FINDINGS, request.maxFindings || USUAL_FINDINGS);
  const inAll = request.maxFindings ? inPart : Math.min(MOST_FINDINGS, inPart * parts.length);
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

function partsOf({ change, changed, standing, code, leftOut, rules }: Scope): Part[] {
  const groups = splitIntoParts(changed);
  const unsplit = [...(standing?.blocks ?? []), ...(code ? [code.block] : [])];
  return groups.map((files, index) => {
    const paths = [...new Set(files.flatMap(({ path }) => path || []))];
    const place = groups.length > 1 ? { number: index + 1, count: groups.length } : undefined;
    const blocks = [...blocksOfChange({ ...change, files, leftOut }), ...(index === 0 ? unsplit : [])];
    return { paths, place, blocks, rules: fitRules(rulesFor(rules, paths), roomForRules(files, blocks)) };
  });
}

/** Rules fill what the code leaves of a small request, and get more room as more lines change. */
function roomForRules(files: ChangedFile[], blocks: FileBlock[]): number {
  const codeChars = sum(blocks.map(({ text = "" }) => text.length));
  const { least, most, inSmallRequest, perLine } = RULES_CHARS;
  return clamp(least, most, Math.max(inSmallRequest - codeChars, linesShownOf(files) * perLine));
}
