// Turns what a tool made of Gemini's answers into a stored report, and reuses one where it may.
import { findCached, findRecalled } from "../archive/cache.ts";
import type { Report } from "../archive/report.ts";
import { type ArchiveEntry, saveResult } from "../archive/results.ts";
import { freshForMs, type Recency } from "../archive/same-question.ts";
import { screenedReport } from "../archive/screened-report.ts";
import { digestOf } from "../core/digest.ts";
import { printable } from "../core/text.ts";
import { type Gap, gapsOf, notesOf } from "../core/warning.ts";
import { projectOf } from "../runtime/project.ts";
import { Screen } from "../workspace/screen/screen.ts";
import type { Call } from "./call.ts";
import type { AnswerWithPrompt } from "./gemini.ts";

/** A report with the answers that it was made from. They give it its origin, and any gap of their own. */
export interface Draft<Data extends object = object> extends Report<Data> {
  answers: AnswerWithPrompt[];
}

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
  flags: { bypassCache?: boolean; useRecall?: boolean };
  /** What the input is already known to lack. */
  gaps?: Gap[];
}

/** A subject may be a whole pasted text, of which only the start is kept. This is room for any secret that begins there. */
const MAX_SUBJECT_CHARS = 50_000;

const digest = (...parts: unknown[]): string => digestOf(parts).slice(0, 32);

/** Returns a cached result, or a recalled one, or else calls `run` and stores its result. An error is never stored. */
export async function reuseOrRun<Data extends object>(
  call: Call,
  request: CacheRequest,
  run: () => Promise<Draft<Data>>,
): Promise<Report<Data>> {
  const { tool, subject, gaps = [] } = request;
  const followed = call.followUp && [call.followUp.responseId, call.followUp.content];
  const scope = digest(tool, request.options, ...[call.thinking, followed].filter(Boolean));
  const cacheKey = call.settings.cacheEnabled ? digest(scope, request.input) : undefined;
  const earlier = gaps.length === 0 && findEarlier(call, request, scope, cacheKey);
  if (earlier) return earlier as Report<Data>;
  const draft = await run();
  return archiveReport(call, { tool, subject, cacheKey, scope }, { ...draft, gaps: [...gaps, ...draft.gaps] });
}

function findEarlier(call: Call, request: CacheRequest, scope: string, cacheKey?: string): Report | undefined {
  const { subject, recency, isQuestion, flags } = request;
  if (flags.bypassCache) return undefined;
  const maxAgeMs = Math.min(request.cacheMs, isQuestion ? freshForMs(subject, recency) : Infinity);
  const mayRecall = flags.useRecall && isQuestion && call.settings.recallEnabled;
  try {
    const cached = cacheKey && maxAgeMs > 0 ? findCached(call, cacheKey, maxAgeMs) : undefined;
    return cached ?? (mayRecall ? findRecalled(call, scope, subject, recency) : undefined);
  } catch {
    // A store that cannot be read counts as a cache miss.
    return undefined;
  }
}

/** Stores a result under the caller's project. One that the disk will not take is kept in memory, with a note. */
export async function archiveReport<Data extends object>(
  { runtime, cwd, followUp }: Call,
  { tool, subject, ...keys }: ArchiveEntry,
  draft: Draft<Data>,
): Promise<Report<Data>> {
  const report = reportFrom(draft);
  const isKnownWhole = report.gaps.length === 0 && !draft.answers.some(({ isUnconfirmed }) => isUnconfirmed);
  const kept = { ...report, sent: draft.answers.find(({ sent }) => sent)?.sent, followsUp: followUp?.responseId };
  // A paid answer is kept even if the call is cancelled now, so this screen has no signal.
  const screen = new Screen(runtime, cwd);
  const project = projectOf(cwd, runtime.home);
  const row = await screen.mask({
    tool,
    subject: subject.slice(0, MAX_SUBJECT_CHARS),
    ...(isKnownWhole && keys),
    project,
  });
  const { fault, ...stored } = await saveResult(runtime, row, await screenedReport(screen, kept));
  const note =
    fault && `This result was not stored on disk (${fault}). gemini_results can read it until this session ends.`;
  return { ...report, stored, notes: [...(report.notes ?? []), ...notesOf("storage", note)] };
}

function reportFrom<Data extends object>({ answers, ...found }: Draft<Data>): Report<Data> {
  const last = answers.at(-1);
  // The model that answered need not be the one that was asked for.
  const model = last?.usage.at(-1)?.model;
  const endings = answers.map(
    ({ isCutShort, notices }) => isCutShort && (notices.join(" ") || "The answer ended early."),
  );
  const notices = answers.flatMap(({ isCutShort, notices }) => (isCutShort ? [] : notices));
  return {
    ...found,
    text: printable(found.text),
    data: model && "model" in found.data ? { ...found.data, model } : found.data,
    origin: last ? { route: last.route, model: model ?? "unknown" } : found.origin,
    gaps: [...gapsOf("cut-off", ...new Set(endings)), ...found.gaps],
    notes: [...notesOf("route", ...new Set(notices)), ...(found.notes ?? [])],
  };
}
