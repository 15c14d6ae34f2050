import { openResult } from "../../archive/results.ts";
import { formatDollars } from "../../core/prices.ts";
import { clip, formatDuration } from "../../core/text.ts";
import type { Call } from "../../toolbox/call.ts";
import type { Job } from "./jobs.ts";

/** A job as `data` shows it. */
export interface JobSummary extends Pick<Job, "id" | "state" | "dollars"> {
  /** Absent once its stored result has been deleted. */
  query?: string;
  startedAt: string;
  progress?: string;
}

export const queryOfJob = (call: Call, { responseId = "" }: Job): string | undefined =>
  openResult(call, responseId)?.asked?.subject;

export function summaryOf(call: Call, job: Job, progress?: string): JobSummary {
  const { id, state, dollars, startedAt } = job;
  return { id, state, query: queryOfJob(call, job), startedAt: new Date(startedAt).toISOString(), progress, dollars };
}

export function listLine({ id, state, query = "", startedAt, dollars }: JobSummary): string {
  const age = formatDuration(Date.now() - Date.parse(startedAt));
  return `${id} · ${state} · started ${age} ago · ${formatDollars(dollars)} counted · ${clip(query, 100)}`;
}

export const mayHaveStarted = ({ id }: Job): string =>
  `Google has not confirmed job ${id}, so it may be running and billed, and it will not be sent again. ` +
  "Its report cannot be fetched. To try again, cancel it first.";
