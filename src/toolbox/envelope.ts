// Turns what a tool found, or how it failed, into the result that every host returns.

import type { Report } from "../archive/report.ts";
import { ANSWER_ID, attachmentList } from "../archive/results.ts";
import { formatCount } from "../core/numbers.ts";
import { formatDollars } from "../core/prices.ts";
import type { RouteName } from "../core/settings.ts";
import { clip, formatDuration, paragraphs, printable } from "../core/text.ts";
import { localDate } from "../core/time.ts";
import { type Gap, messagesOf, type Note } from "../core/warning.ts";
import type { CallCost } from "./cost.ts";
import type { Tool } from "./define.ts";
import { describeError, type ErrorDetails, ownCodeOf } from "./errors.ts";
import { PROVIDER } from "./gemini.ts";
import type { Caller } from "./host.ts";
import { bytesShown, withinBytes, withinOutputLimit } from "./output-limit.ts";

const MAX_WARNING_CHARS = 1000;
const MAX_ERROR_CHARS = 4000;
/** Room in a host's cap for the footer, and for the calls that get what was cut. */
const FRAME_BYTES = 1500;
/** Pi saves `details` in its session file, and reads that whole on every resume. */
const MAX_DETAILS_CHARS = 1_000_000;

export interface ToolResult {
  /** For the model. */
  content: [{ type: "text"; text: string }];
  /** For the card and the session's history. */
  details: Details;
  /** For scripts. It fits the tool's `outputSchema`. */
  structuredContent: Record<string, JsonValue>;
  usage?: CallCost["usage"];
  isError?: boolean;
}

type JsonValue = string | number | boolean | null | JsonValue[] | { [name: string]: JsonValue };

export interface Details {
  status: "ok" | "needs_attention" | "error";
  timing: { startedAt: string; durationMs: number };
  route?: RouteName;
  spent?: CallCost["spent"];
  payer?: CallCost["payer"];
  /** The messages of `gaps` and `notes`. */
  warnings?: string[];
  gaps?: Gap[];
  notes?: Note[];
  responseId?: string;
  fullOutputPath?: string;
  /** When the answer was made, as an ISO date. A reused one keeps its first. */
  createdAt?: string;
  cache?: Report["reused"];
  /** Where the answer lies in the text, between the warnings and the footer. */
  answerSpan?: [start: number, end: number];
  /** Where its Markdown ends. The rest, such as the names of sources, is plain text. */
  markdownEnd?: number;
  data?: object;
  error?: ErrorDetails;
}

/** What is known of a call, however it ended. */
export interface CallSummary {
  tool: Tool;
  caller: Pick<Caller, "wantsWholeAnswer" | "maxResultBytes">;
  startedAt: number;
  cost?: CallCost;
  /** About the call and not its answer, such as a change of payer. They are not stored. */
  notes: Note[];
}

export function successResult(report: Report, summary: CallSummary): ToolResult {
  const { tool, caller } = summary;
  const { stored, origin, reused, gaps } = report;
  const notes = [...summary.notes, ...(report.notes ?? [])];
  const warnings = messagesOf({ gaps, notes });
  const room = (caller.maxResultBytes ?? Infinity) - FRAME_BYTES - bytesShown(warningNotes(warnings, caller));
  const { answer, body } = bodyOf(report, room, caller.wantsWholeAnswer || tool.pagesItself || report.cannotBePaged);
  // Some results state their gap in their own text.
  const head = warningNotes(
    warnings.filter((warning) => !body.includes(warning)),
    caller,
  );
  const isMarkdown = origin && !report.isPlainText;
  const footer = !tool.pagesItself && footerOf(report, summary);
  return resultOf(paragraphs(head + body, footer), summary, {
    status: gaps.length > 0 ? "needs_attention" : "ok",
    route: origin?.route,
    warnings,
    gaps,
    notes,
    responseId: stored?.responseId,
    fullOutputPath: stored?.path,
    createdAt: stored?.createdAt,
    cache: reused,
    answerSpan: [head.length, head.length + (report.isDocument ? answer : body).length],
    markdownEnd: head.length + (isMarkdown ? answer.length : 0),
    data: report.data,
  });
}

/** The answer and what follows it, in `room` bytes. If both are long, the sources get a third. */
function bodyOf(report: Report, room: number, isUnpaged = false): { answer: string; body: string } {
  const { stored } = report;
  const [whole, allReferences] = [printable(report.text), printable(report.references ?? "")];
  const attachments = attachmentList(report) ?? "";
  const shared = room - bytesShown(attachments);
  const references = shortened(allReferences, Math.max(shared / 3, shared - bytesShown(whole)));
  const answer = isUnpaged ? whole : shortened(whole, shared - bytesShown(references));
  const body = paragraphs(
    answer,
    answer !== whole && stored && nextPageHint(stored, whole.length, answer.length - 1),
    attachments,
    references,
    references !== allReferences &&
      stored &&
      `All sources: gemini_results {"action":"get","responseId":"${stored.responseId}"}`,
  );
  return { answer, body };
}

export function errorResult(cause: unknown, summary: CallSummary): ToolResult {
  const { tool, notes } = summary;
  const warnings = messagesOf({ notes });
  const error = describeError(cause, tool.name);
  const code = ownCodeOf(cause, tool) ?? error.code;
  const text = `${warningNotes(warnings, summary.caller)}${code}: ${clip(printable(error.message), MAX_ERROR_CHARS)}`;
  return {
    ...resultOf(paragraphs(text, summary.cost && costLine(summary.cost)), summary, {
      status: "error",
      warnings,
      notes,
      error,
    }),
    isError: true,
  };
}

function warningNotes(warnings: string[], { maxResultBytes = Infinity }: CallSummary["caller"]): string {
  const all = warnings.map((warning) => `Note: ${clip(printable(warning), MAX_WARNING_CHARS)}\n\n`).join("");
  const start = withinBytes(all, maxResultBytes / 4);
  return start === all ? all : `${start}…\n\n`;
}

function shortened(text: string, maxBytes: number): string {
  const start = withinBytes(withinOutputLimit(text), maxBytes);
  return start === text ? text : `${start}…`;
}

function nextPageHint({ responseId, path }: NonNullable<Report["stored"]>, length: number, shown: number): string {
  const next = { action: "get", responseId, view: "source", sourceId: ANSWER_ID, cursor: String(shown), limit: 40_000 };
  const hint = `${formatCount(length - shown)} more characters: gemini_results ${JSON.stringify(next)}`;
  return path ? `${hint}\nfullOutputPath: ${path}` : hint;
}

function costLine({ spent: { tokens, dollars, onPlan } }: CallCost): string {
  const price = dollars === undefined ? "unknown" : `${formatDollars(dollars)}${onPlan ? " (a plan pays)" : ""}`;
  return `tokens: ${tokens}, cost: ${price}`;
}

function footerOf({ origin, reused, stored }: Report, { tool, cost }: CallSummary): string {
  const spent = cost && costLine(cost);
  if (!origin && !stored) return spent ?? "";
  const date = `date: ${localDate(stored ? Date.parse(stored.createdAt) : Date.now())}`;
  const when = reused ? `${date}, from ${reused.source}, ${formatDuration(reused.ageMs)} old` : date;
  if (tool.hasBriefFooter) return [when, spent].filter(Boolean).join(", ");
  const via = origin ? `provider: ${PROVIDER}, route: ${origin.route}, model: ${origin.model}` : "provider: local";
  return [when, via, spent, stored && `responseId: ${stored.responseId}`].filter(Boolean).join(", ");
}

function resultOf(text: string, { startedAt, cost }: CallSummary, outcome: Omit<Details, "timing">): ToolResult {
  const timing = { startedAt: new Date(startedAt).toISOString(), durationMs: Date.now() - startedAt };
  const { status, route, responseId, createdAt, warnings, gaps, notes, data, error } = outcome;
  const { spent, payer } = cost ?? {};
  const json = JSON.stringify({ status, route, responseId, createdAt, spent, warnings, gaps, notes, data, error });
  // Large data is left out of `details` only if it can be read from the stored result.
  const inlineData = responseId && json.length > MAX_DETAILS_CHARS ? undefined : data;
  const details: Details = { ...outcome, data: inlineData, timing, spent, payer };
  return { content: [{ type: "text", text }], details, structuredContent: JSON.parse(json), usage: cost?.usage };
}
