// Step five: looks for each quotation in the code, and so places its finding. That vouches for the quotation alone.

import { checkQuote, type Passage, passagesOfPatch } from "../../citations/code-quotes.ts";
import type { ChangedFile } from "../../workspace/changes/listing.ts";
import { decodedLines, isNotebook } from "../../workspace/changes/notebook.ts";
import type { Claim, Finding } from "./findings.ts";
import type { Reviewer } from "./reviewer.ts";
import type { Scope } from "./scope.ts";

type Quoted = Pick<Claim, "file" | "line" | "quote">;

export function passagesOf({ changed, standing, code }: Scope): Passage[] {
  const files = (standing?.files ?? []).map(({ path, text = "" }) => ({ file: path, firstLine: 1, text }));
  return [...changed.flatMap(passagesOfFile), ...files, ...(code ? [code.passage] : [])];
}

function passagesOfFile({ path, text, patch }: ChangedFile): Passage[] {
  const passages = [
    ...(text === undefined ? [] : [{ file: path, firstLine: 1, text }]),
    ...(patch === undefined ? [] : passagesOfPatch(patch, path || undefined)),
  ];
  if (!isNotebook(path)) return passages;
  return passages.flatMap((passage) => [{ ...passage, text: decodedLines(passage.text) }, passage]);
}

/** A quotation that is in none of the passages may be from a file outside the change, which is then read. */
export async function checkClaims<T extends Quoted>(
  reviewer: Reviewer,
  claims: T[],
  passages: Passage[],
): Promise<(T & Pick<Finding, "check">)[]> {
  const checked = claims.map((claim) => checkQuote(claim, passages));
  const others = await reviewer.read(checked.filter(({ check }) => check === "not found").map(({ file }) => file));
  return checked.map((claim) => (claim.check === "not found" ? checkQuote(claim, others) : claim));
}
