// What a person does with stored results. It speaks to the user and not to a model, so an id opens from any project.
import { writeFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { eraseResults, type ResultFilter } from "../../archive/erase.ts";
import { markdownOf } from "../../archive/markdown.ts";
import { MIN_COVERAGE, recall } from "../../archive/recall.ts";
import { readResult, type StoredResult } from "../../archive/results.ts";
import { idsStartingWith, newestRows, retentionCutoff, visibilityFrom } from "../../archive/rows.ts";
import { queryOf } from "../../core/arguments.ts";
import { clip, oneLine, plural } from "../../core/text.ts";
import { expand } from "../../runtime/environment.ts";
import { projectOf } from "../../runtime/project.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import type { ResultRow } from "../../runtime/store/writes.ts";
import { requireRecall } from "./recall-view.ts";

const SHORT_ID_CHARS = 8;
const MAX_LISTED = 500;

export interface ResultListing {
  title: string;
  entries: { responseId: string; subject: string; facts: string }[];
}

/** The newest results of the project that `cwd` is in, or of every project. */
export function listResults(runtime: Runtime, cwd: string, which: "project" | "all"): ResultListing {
  const visibility = which === "all" ? { since: retentionCutoff(runtime) } : visibilityFrom(runtime, cwd);
  const title = visibility.project ? `Results of ${oneLine(visibility.project)}` : "Results of every project";
  return listingOf(title, newestRows(runtime.store, visibility, MAX_LISTED), projectOf(cwd, runtime.home));
}

export function findResults(runtime: Runtime, cwd: string, words: string): ResultListing {
  requireRecall(runtime);
  const hits = recall(runtime.store, queryOf(words), visibilityFrom(runtime, cwd));
  const rows = hits.filter(({ coverage }) => coverage >= MIN_COVERAGE);
  return listingOf(`Results for "${clip(oneLine(words), 60)}"`, rows, projectOf(cwd, runtime.home));
}

function listingOf(title: string, rows: ResultRow[], here: string): ResultListing {
  const entries = rows.map(({ responseId, subject, tool, savedAt, project }) => {
    const facts = [shortId(responseId), tool, new Date(savedAt).toLocaleString(), project !== here && project];
    return { responseId, subject: clip(subject, 200), facts: oneLine(facts.filter(Boolean).join(" · ")) };
  });
  return { title, entries };
}

export const resultAsMarkdown = (runtime: Runtime, id: string): string => markdownOf(resultOf(runtime, id));

/** Writes a result as Markdown, never over another file, and returns the path. */
export async function exportResult(runtime: Runtime, cwd: string, id: string, file = ""): Promise<string> {
  const result = resultOf(runtime, id);
  const path = resolve(cwd, expand(file, runtime) || `gemini-${shortId(result.stored.responseId)}.md`);
  await writeFile(path, `${markdownOf(result)}\n`, { flag: "wx" }).catch((error: NodeJS.ErrnoException) => {
    if (error.code === "ENOENT") throw new Error(`There is no folder ${dirname(path)}, so nothing was written.`);
    if (error.code !== "EEXIST") throw error;
    throw new Error(`${path} already exists, so nothing was written. Name another file.`);
  });
  return path;
}

/** Returns what to tell the user. It throws if any of the text may be left. */
export async function deleteResults(runtime: Runtime, selection: ResultFilter): Promise<string> {
  const responseId = selection.responseId === undefined ? undefined : wholeId(runtime, selection.responseId);
  const { count, copies, remains } = await eraseResults(runtime, { ...selection, responseId });
  if (responseId && count === 0 && !remains) throw notFound(responseId);
  const sentences = [
    `Deleted ${plural(count, "result")}.`,
    copies.length > 0 && `The damaged copies of the database went too: ${copies.join(", ")}.`,
    count > 0 && "A conversation's own history keeps whatever its model was shown.",
    selection.project && "Results stored by version 0.1 have no project: delete them by id, or delete all.",
  ];
  const summary = sentences.filter(Boolean).join(" ");
  if (!remains) return summary;
  throw new Error(`${summary}\n${runtime.store.path} may still hold some of the text. ${remains} Then delete again.`);
}

const shortId = (responseId: string): string => responseId.slice(0, SHORT_ID_CHARS);

const notFound = (id: string): Error => new Error(`No stored result has the id "${clip(id, 80)}".`);

/** The whole id, given its start as a listing shows it. */
export function wholeId({ store }: Runtime, written: string): string {
  if (written === "") throw notFound(written);
  const [id = written, another] = written.length < SHORT_ID_CHARS ? [] : idsStartingWith(store, written.toLowerCase());
  if (another) throw new Error(`More than one id starts with ${written}, such as ${id} and ${another}. Give it whole.`);
  return id;
}

function resultOf(runtime: Runtime, written: string): StoredResult {
  const id = wholeId(runtime, written);
  const result = readResult(runtime, id, { since: retentionCutoff(runtime) });
  if (!result) throw notFound(id);
  return result;
}
