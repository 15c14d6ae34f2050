import { ArgumentError, clamp } from "../../core/arguments.ts";
import { plural } from "../../core/text.ts";
import { gapsOf } from "../../core/warning.ts";
import type { Call } from "../../toolbox/call.ts";
import { complete, numbered, promptOf, quoted } from "../../toolbox/gemini.ts";
import { type Material, readMaterial } from "../../toolbox/material.ts";
import { askingForJson, parseJson } from "../../toolbox/structured.ts";
import { sectionsOf } from "../../workspace/screen/diff.ts";
import { checkFinding, type Passage, passagesOfPatch } from "../review/check.ts";
import { REVIEW_SCHEMA, type Review, reviewText, SEVERITIES, unfinishedText } from "../review/findings.ts";
import { salvagedFindings } from "../review/salvage.ts";
import { commonParts, type Outcome, type TaskPlan } from "./plan.ts";
import type { Arguments } from "./schema.ts";
import { EXAMPLES } from "./tasks.ts";

const THRESHOLDS = {
  all: "",
  important: "Report only blockers and important findings.",
  blockers: "Report only blockers.",
};
const FINDINGS =
  "For each, give its file, its line, the problem with its effect, and a fix. As its quote, copy the line or lines at " +
  "fault exactly, without line numbers or diff marks. Under validation, list what to run or check.";
const NO_FILES: Material = { selection: { paths: [] }, files: [], leftOut: [], blocks: [], content: [], digest: "" };
const UNCHECKED = "Gemini did not list its findings in the form asked for, so none was checked against the code.";
const UNFINISHED = "Only these findings could be read from Gemini's reply. There may be others.";

export async function planReview(args: Arguments, call: Call): Promise<TaskPlan> {
  const { diff, code, git, paths = [], filename } = args;
  const hasFiles = Boolean(git) || paths.length > 0;
  if (!hasFiles && !diff?.trim() && !code?.trim()) {
    throw new ArgumentError("git, paths, diff or code", "is required", EXAMPLES.code_review);
  }
  const material = hasFiles ? await readMaterial(call, { paths, git, hasLineNumbers: true }) : undefined;
  const isAllWithheld =
    !!diff && call.screen.leftOut.length > 0 && ![...sectionsOf(diff)].some(({ hunks }) => hunks.length > 0);
  const focus = args.focus?.length ? args.focus.join(", ") : "correctness";
  const most = plural(clamp(1, 50, args.maxFindings ?? 12), "finding");
  const prompt = promptOf(
    diff && quoted("Diff", diff),
    code && quoted(filename ? `File ${filename}` : "Code", numbered(code)),
    !code && filename && `File: ${filename}`,
    args.language && `Language: ${args.language}`,
    `Review ${git || diff ? "this change" : "this code"} for ${focus}. Give at most ${most}, worst first. ${FINDINGS}`,
    git && "The changed files are given whole, as context. Report what the change causes or leaves undone.",
    THRESHOLDS[args.severityThreshold ?? "all"],
    args.prompt,
    ...commonParts(args),
  );
  const passages = (): Passage[] => [
    ...(material?.files ?? []).map(({ path, text = "" }) => ({ file: path, firstLine: 1, text })),
    ...(material?.change?.patches ?? []).flatMap(({ path, patch }) => passagesOfPatch(patch, path)),
    ...(code ? [{ file: filename, firstLine: 1, text: code }] : []),
    ...(diff ? passagesOfPatch(diff) : []),
  ];
  return {
    subject: ["review", git, ...paths, filename, diff || code].filter(Boolean).join(" "),
    prompt,
    material: material ?? (isAllWithheld ? NO_FILES : undefined),
    isEmpty: !material?.content.length && (!diff || isAllWithheld) && !code,
    run: () => review(call, prompt, material, passages),
  };
}

/** A reply in another form is shown as it is. Asking again could cost a million tokens more. */
async function review(
  call: Call,
  prompt: string,
  material: Material | undefined,
  passages: () => Passage[],
): Promise<Outcome> {
  const reply = await complete(call, askingForJson(prompt, REVIEW_SCHEMA), { material, responseSchema: REVIEW_SCHEMA });
  const checked = (claims: Review["findings"]) => {
    const code = passages();
    const worstFirst = SEVERITIES.flatMap((severity) => claims.filter((claim) => claim.severity === severity));
    return worstFirst.map((claim) => checkFinding(claim, code));
  };
  const { value, faults } = parseJson(reply.text, REVIEW_SCHEMA);
  if (!faults) {
    const { findings: claims, validation = [] } = value as Review;
    const findings = checked(claims);
    return { data: { text: reviewText(findings, validation), findings }, reply, gaps: [] };
  }
  const { claims, rest } = salvagedFindings(reply.text);
  if (claims.length === 0) return { data: { text: reply.text }, reply, gaps: gapsOf("malformed", UNCHECKED) };
  const findings = checked(claims);
  return { data: { text: unfinishedText(findings, rest), findings }, reply, gaps: gapsOf("malformed", UNFINISHED) };
}
