// Judges claims by what pages say. Gemini gives each verdict, and it stands only if its quotation is on the page.

import { uncited } from "../../citations/citations.ts";
import { openQuoteChecker, type QuoteChecker } from "../../citations/quote-checker.ts";
import type { LongText } from "../../core/long-text.ts";
import { oneLine, plural } from "../../core/text.ts";
import { gapsOf } from "../../core/warning.ts";
import type { Draft } from "../../toolbox/archiving.ts";
import type { Call } from "../../toolbox/call.ts";
import { type AnswerWithPrompt, promptOf, quoted } from "../../toolbox/gemini.ts";
import { completeJson } from "../../toolbox/structured.ts";
import type { EvidenceSource } from "./evidence.ts";
import { reportOf, wholeTextOf } from "./report.ts";

/** For all the pages together. A longer page is reduced to its passages that best fit the claims. */
const MAX_EVIDENCE_CHARS = 200_000;
const INSTRUCTION =
  "Judge each claim by these sources alone, never from memory. It is supported or contradicted only if a source says " +
  "so: then give that source's number, and the deciding sentence copied exactly. Otherwise it is not found.";

const SCHEMA = {
  type: "array",
  items: {
    type: "object",
    properties: {
      claim: { type: "integer" },
      verdict: { type: "string", enum: ["supported", "contradicted", "not found"] },
      source: { type: "integer" },
      quotation: { type: "string" },
    },
    required: ["claim", "verdict"],
  },
};

/** As Gemini gave it, with the claim and the source by number. */
interface Judgement {
  claim: number;
  verdict: "supported" | "contradicted" | "not found";
  source?: number;
  quotation?: string;
}

interface CheckedClaim {
  claim: string;
  verdict: Judgement["verdict"] | "not checked";
  sourceId?: string;
  url?: string;
  /** It is in the source's text. */
  quotation?: string;
  note?: string;
}

type ReadSource = EvidenceSource & { text: LongText };

const unchecked = (claims: string[], note?: string): CheckedClaim[] =>
  claims.map((claim) => ({ claim, verdict: "not checked", note }));

/** Keeps the sources that searches have been paid for, when judging by them has failed. */
export function withoutVerdicts(claims: string[], sources: EvidenceSource[], about: object, reason: string): Draft {
  const checked = unchecked(claims);
  const text = checked.map(entryOf).join("\n");
  const report = reportOf({ ...uncited(text), sources, checks: new Map() }, { ...about, claims: checked });
  const gap = `No claim was judged. To try again without paying for the searches, pass the addresses below as sources. ${reason}`;
  return { ...report, answers: [], gaps: [...report.gaps, ...gapsOf("unchecked", gap)] };
}

/** `unsearched` are the claims whose own search failed. Another's sources may still decide one. */
export async function checkClaims(
  call: Call,
  claims: string[],
  sources: EvidenceSource[],
  about: object,
  unsearched: string[] = [],
): Promise<Draft> {
  const read = sources.flatMap((source): ReadSource[] => {
    const text = wholeTextOf(source)?.text;
    return text ? [{ ...source, text }] : [];
  });
  const { checked: judged, answers } =
    read.length > 0
      ? await judge(call, openQuoteChecker(call.runtime.converters, call.signal), claims, read)
      : { checked: unchecked(claims, "No source could be read."), answers: [] };
  const checked = judged.flatMap((entry) =>
    entry.verdict === "not found" && unsearched.includes(entry.claim)
      ? unchecked([entry.claim], "Its search failed.")
      : entry,
  );
  const text = checked.map(entryOf).join("\n");
  const report = reportOf({ ...uncited(text), sources, checks: new Map() }, { ...about, claims: checked });
  const note =
    `Verdicts are Gemini's, from ${read.length} of ${sources.length} sources, and each quotation is in its source's text. ` +
    '"not found" does not mean false.';
  const references = [report.references, note].filter(Boolean).join("\n\n");
  const open = checked.filter(({ note }) => note).length;
  const gaps = gapsOf("unchecked", open > 0 && `${plural(open, "claim")} got no verdict that a source backs.`);
  return { ...report, references, answers, gaps: [...report.gaps, ...gaps] };
}

async function judge(
  call: Call,
  checker: QuoteChecker,
  claims: string[],
  sources: ReadSource[],
): Promise<{ checked: CheckedClaim[]; answers: AnswerWithPrompt[] }> {
  const materials: string[] = [];
  for (const { ranking, text } of sources) {
    const excerpts = await checker.run("excerptsFor", text, claims, MAX_EVIDENCE_CHARS / sources.length);
    materials.push(quoted(`Source ${ranking}`, excerpts));
  }
  const numbered = claims.map((claim, index) => `${index + 1}. ${claim}`).join("\n");
  const prompt = promptOf(...materials, quoted("Claims", numbered), INSTRUCTION);
  const { value, reply } = await completeJson(call, prompt, SCHEMA, "GEMINI_RESEARCH_VERDICT_MISMATCH");
  const checked = await Promise.all(
    claims.map(async (claim, index) => {
      const judgement = (value as Judgement[]).find(({ claim }) => claim === index + 1);
      return { claim, ...(await verified(checker, judgement, sources, call.screen)) };
    }),
  );
  return { checked, answers: [reply] };
}

async function verified(
  checker: QuoteChecker,
  judgement: Judgement | undefined,
  sources: ReadSource[],
  screen: Call["screen"],
): Promise<Omit<CheckedClaim, "claim">> {
  if (!judgement) return { verdict: "not checked", note: "Gemini gave no verdict on it." };
  const { verdict, quotation = "" } = judgement;
  if (verdict === "not found") return { verdict };
  const source = sources.find(({ ranking }) => ranking === judgement.source);
  // A fetched page is masked only as it is sent, so the quotation is looked for in both forms.
  for (const form of new Set([quotation, screen.restore(quotation)])) {
    if (!source || !(await checker.run("hasQuotation", source.text, form))) continue;
    return { verdict, sourceId: source.id, url: source.url, quotation: oneLine(quotation) };
  }
  return {
    verdict: "not found",
    note: `Gemini called it ${verdict}, but its quotation is not in the source it named.`,
  };
}

function entryOf({ claim, verdict, sourceId, quotation, note }: CheckedClaim): string {
  const backing = quotation ? `"${quotation}" [${sourceId?.slice(1)}]` : note;
  return `- **${verdict}**: ${claim}${backing ? `\n  ${backing}` : ""}`;
}
