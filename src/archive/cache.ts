import { digestOf } from "../core/digest.ts";
import { formatDuration, printable } from "../core/text.ts";
import { WEEK_MS } from "../core/time.ts";
import { projectOf } from "../runtime/project.ts";
import type { Call, Report } from "../toolbox/call.ts";
import { noticesOf } from "../toolbox/gemini.ts";
import { Screen } from "../workspace/screen/screen.ts";
import { recall } from "./recall.ts";
import { type ArchiveEntry, openResult, saveResult } from "./results.ts";
import { newestRows, visibilityFrom } from "./rows.ts";
import { freshForMs, type Recency, similarityOf } from "./same-question.ts";
import { screenedReport } from "./screened-report.ts";

export interface CacheRequest extends Pick<ArchiveEntry, "tool" | "subject"> {
  /** Everything that shapes the result apart from `input`, such as the model. Reuse needs equal options. */
  options: unknown;
  /** The question or material. The cache needs it to be equal; recall accepts a similar `subject` instead. */
  input: unknown;
  /** How old a result for the same input may be. At 0 the cache is written but not read. */
  cacheMs: number;
  /** `subject` is the whole question, so `useRecall` may answer it from another wording. */
  isQuestion?: boolean;
  /** How far back the search looks, if it was limited. An earlier result then goes out of date sooner. */
  recency?: Recency;
  /** From the tool's arguments. */
  flags?: { bypassCache?: boolean; useRecall?: boolean; bypassRecall?: boolean };
}

const digest = (...parts: unknown[]): string => digestOf(parts).slice(0, 32);

/** Returns a cached result, or a recalled one, or else calls `run` and stores its result. An error is never stored. */
export async function reuseOrRun<Data extends object>(
  call: Call,
  request: CacheRequest,
  run: () => Promise<Report<Data>>,
): Promise<Report<Data>> {
  const { tool, subject } = request;
  // Read now, so that a flag counts as used even where an earlier one settles the matter.
  const { bypassCache, useRecall, bypassRecall } = request.flags ?? {};
  const scope = digest(tool, request.options, ...[call.thinking, call.followUp].filter(Boolean));
  const cacheKey = call.settings.cacheEnabled ? digest(scope, request.input) : undefined;
  try {
    const recalled = () => (useRecall && !bypassRecall ? findRecalled(call, scope, request) : undefined);
    const earlier = !bypassCache && (findCached(call, cacheKey, request) ?? recalled());
    if (earlier) return earlier as Report<Data>;
  } catch {
    // A store that cannot be read counts as a cache miss.
  }
  const report = await run();
  const isPartial = report.partial || call.answers.some(({ isCutShort, isUnconfirmed }) => isCutShort || isUnconfirmed);
  return archiveReport(call, isPartial ? { tool, subject } : { tool, subject, cacheKey, scope }, report);
}

/** Stores a result under the caller's project. One that the disk will not take is kept in memory, with a warning. */
export async function archiveReport<Data extends object>(
  call: Call,
  entry: ArchiveEntry,
  found: Report<Data>,
): Promise<Report<Data>> {
  const last = call.answers.at(-1);
  const origin = last ? { route: last.route, model: last.usage.at(-1)?.model ?? "unknown" } : found.origin;
  const warningsWith = (notices: string[]): string[] => [...new Set([...notices, ...(found.warnings ?? [])])];
  const warnings = warningsWith(noticesOf(call.answers));
  // A notice about the answer, such as that it was cut off, holds whenever it is reused. One about the payer does not.
  const storedWarnings = warningsWith(call.answers.flatMap(({ notices }) => notices));
  // The model that answered need not be the one that was asked for.
  const model = last?.usage.at(-1)?.model;
  const data = model && "model" in found.data ? { ...found.data, model } : found.data;
  const report = { ...found, data, text: printable(found.text), origin, warnings };
  const project = projectOf(call.cwd, call.runtime.home);
  const kept = { ...report, warnings: storedWarnings, sent: call.sent, followsUp: call.followUp?.responseId };
  // A paid answer is kept even if the call is cancelled now, so this screen has no signal.
  const screen = new Screen(call.runtime, call.cwd);
  const row = await screen.mask({ ...entry, project });
  const { fault, ...stored } = await saveResult(call.runtime, row, await screenedReport(screen, kept));
  if (!fault) return { ...report, stored };
  const warning = `This result was not stored on disk (${fault}). gemini_results can read it until this session ends.`;
  return { ...report, stored, warnings: [...warnings, warning] };
}

function findCached(call: Call, cacheKey: string | undefined, request: CacheRequest): Report | undefined {
  const freshMs = request.isQuestion ? freshForMs(request.subject, request.recency) : Infinity;
  const maxAgeMs = Math.min(request.cacheMs, freshMs);
  if (!cacheKey || maxAgeMs === 0) return undefined;
  const [row] = newestRows(call.runtime.store, visibilityFrom(call.runtime, call.cwd), 1, cacheKey);
  const ageMs = Date.now() - Number(row?.savedAt);
  const report = row && ageMs < maxAgeMs ? openResult(call, row.responseId) : undefined;
  return report && { ...report, reused: { source: "cache", ageMs } };
}

function findRecalled(call: Call, scope: string, request: CacheRequest): Report | undefined {
  const { runtime, settings } = call;
  const { subject, recency } = request;
  if (!request.isQuestion || !settings.recallEnabled) return undefined;
  // Any one word can change the answer, so only the user can accept a question that differs in one.
  const threshold = settings.recallThreshold ?? 1;
  const since = Date.now() - Math.min(settings.recallMaxAgeMs ?? WEEK_MS, freshForMs(subject, recency));
  const [hit] = recall(runtime.store, subject, { ...visibilityFrom(runtime, call.cwd), since, scope })
    .map((row) => ({ ...row, similarity: similarityOf(subject, row.subject) }))
    // The end of a long question is not stored, and may be where the two differ.
    .filter((row) => row.similarity > 0 && row.similarity >= threshold && !row.subject.endsWith("…"))
    .sort((a, b) => b.similarity - a.similarity || b.savedAt - a.savedAt);
  const report = hit && openResult(call, hit.responseId);
  if (!report) return undefined;
  const ageMs = Date.now() - hit.savedAt;
  const { similarity } = hit;
  const note = `Recalled from ${formatDuration(ageMs)} ago, for "${hit.subject}" (similarity ${similarity.toFixed(2)}).`;
  return { ...report, warnings: [note, ...(report.warnings ?? [])], reused: { source: "recall", ageMs, similarity } };
}
