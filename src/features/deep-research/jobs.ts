// The record of Deep Research jobs, shared by all of a user's processes. Each is a file, so that a write which fails
// stops a job from starting. A file holds none of the question's text: that is in the archive, which can be erased.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../core/failure.ts";
import { DAY_MS } from "../../core/time.ts";
import { ToolError } from "../../core/tool-error.ts";
import { withLock } from "../../runtime/lock.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { writeWhole } from "../../runtime/whole-file.ts";
import { jobsFolder } from "./folder.ts";

/** A file's name ends with the version of its format. */
const ENDING = ".v1.json";
/** As long as Google keeps a paid task, whose report may not have been fetched yet. */
const KEPT_FOR_MS = 55 * DAY_MS;

export interface Job {
  id: string;
  /** `unconfirmed` was sent with no answer from Google yet, so it may or may not be running. */
  state: "unconfirmed" | "running" | "completed" | "failed" | "cancelled";
  project: string;
  sessionId: string;
  startedAt: number;
  queryDigest: string;
  agent: string;
  account: string;
  /** Only the key that started a task can read it. */
  credentialId: string;
  /** What the ledger holds for it: the reservation, until Google reports its usage. */
  dollars: number;
  interactionId?: string;
  /** The stored result that holds the question and, once the job has ended, the report. */
  responseId?: string;
}

/** By path, the running jobs whose file could not be written. Each read tries to write it again. */
const unsavedJobs = new Map<string, Job>();

export const isOpen = ({ state }: Pick<Job, "state">): boolean => state === "running" || state === "unconfirmed";

const pathOf = (runtime: Runtime, id: string): string => join(jobsFolder(runtime), id + ENDING);

/** Oldest first. A damaged file is an error, since its job could otherwise be started again. */
export function jobsOf(runtime: Runtime, project: string): Job[] {
  const folder = jobsFolder(runtime);
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith(ENDING)) : [];
  return names
    .flatMap((name) => readJob(join(folder, name)) ?? [])
    .filter((job) => job.project === project)
    .sort((a, b) => a.startedAt - b.startedAt);
}

export const currentJob = (runtime: Runtime, id: string): Job | undefined => readJob(pathOf(runtime, id));

/** It also deletes a record that has expired. */
function readJob(path: string): Job | undefined {
  const unsaved = unsavedJobs.get(path);
  if (unsaved) return writeOrHold(path, unsaved);
  try {
    const job: Job = JSON.parse(readFileSync(path, "utf8"));
    if (Date.now() - job.startedAt < KEPT_FOR_MS) return job;
    rmSync(path, { force: true });
    return undefined;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    const message = `${path} cannot be read (${messageOf(error)}). Delete it to forget that job.`;
    throw new ToolError("GEMINI_DEEP_RESEARCH_FAILED", "storage", message);
  }
}

export const saveJob = (runtime: Runtime, job: Job): Job => writeJob(pathOf(runtime, job.id), job);

/** Never fails, since the task's id is the only way to a report that is already being paid for. */
export const saveStartedJob = (runtime: Runtime, job: Job): Job => writeOrHold(pathOf(runtime, job.id), job);

export const isUnsaved = (runtime: Runtime, { id }: Job): boolean => unsavedJobs.has(pathOf(runtime, id));

function writeJob(path: string, job: Job): Job {
  writeWhole(path, JSON.stringify(job, null, 2));
  unsavedJobs.delete(path);
  return job;
}

function writeOrHold(path: string, job: Job): Job {
  try {
    return writeJob(path, job);
  } catch {
    unsavedJobs.set(path, job);
    return job;
  }
}

export const forgetJob = (runtime: Runtime, { id }: Job): void => rmSync(pathOf(runtime, id), { force: true });

/** Every change to a job happens in here, so that two processes neither start nor bill one twice. */
export function withJobsLocked<T>(runtime: Runtime, work: () => Promise<T>): Promise<T> {
  mkdirSync(jobsFolder(runtime), { recursive: true, mode: 0o700 });
  return withLock(jobsFolder(runtime), work);
}
