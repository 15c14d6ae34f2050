// Looks results up, wherever they are listed: in the database, among its pending writes, or in memory.
import type { SQLInputValue, SQLOutputValue } from "node:sqlite";
import { DAY_MS } from "../core/time.ts";
import { projectOf } from "../runtime/project.ts";
import type { Runtime } from "../runtime/runtime.ts";
import type { Store } from "../runtime/store/store.ts";
import type { ResultRow } from "../runtime/store/writes.ts";

/** Which results may be seen. */
export interface Visibility {
  /** Absent for every project. */
  project?: string;
  since?: number;
}

/** Results from before this time have expired, whether or not the sweep has deleted them yet. */
export const retentionCutoff = ({ settings }: Runtime, now = Date.now()): number =>
  now - settings.current.retentionDays * DAY_MS;

/** What a tool that runs in `cwd` may see. */
export function visibilityFrom(runtime: Runtime, cwd: string): Visibility & { since: number } {
  const project = runtime.settings.current.shareResults ? undefined : projectOf(cwd, runtime.home);
  return { project, since: retentionCutoff(runtime) };
}

/** A result from before there were projects opens in all of them, since its id may be in any session. */
export const mayOpen = (row: Pick<ResultRow, "project" | "savedAt">, { project, since = 0 }: Visibility): boolean =>
  row.savedAt >= since && (!project || !row.project || row.project === project);

/** These tools were given the user's own files and text, so no project finds such a result unless it is its own. */
const PRIVATE_TOOLS = ["gemini_ask", "gemini_analyze"];

export const isVisible = (row: ResultRow, visibility: Visibility): boolean =>
  mayOpen(row, visibility) && !(visibility.project && !row.project && PRIVATE_TOOLS.includes(row.tool));

/** The same rule as `isVisible`, for the parameters `:project` and `:since`. */
export const IS_VISIBLE = `saved_at >= :since AND (:project IS NULL OR project = :project
  OR (project IS NULL AND tool NOT IN ('${PRIVATE_TOOLS.join("', '")}')))`;

export const rowOf = (columns: Record<string, SQLOutputValue>): ResultRow => ({
  responseId: String(columns.response_id),
  tool: String(columns.tool),
  subject: String(columns.subject),
  savedAt: Number(columns.saved_at),
  project: columns.project?.toString(),
  cacheKey: columns.cache_key?.toString(),
  scope: columns.scope?.toString(),
});

/** The results that the database does not list, oldest first. */
export const rowsOutsideDatabase = (store: Store): ResultRow[] => [
  ...store.pending().flatMap((write) => (write.kind === "result" ? write.row : [])),
  ...Array.from(store.heldResults.values(), ({ row }) => row),
];

/** The newest results first. With `cacheKey`, only those that the cache may return for it. */
export function newestRows(store: Store, visibility: Visibility, limit: number, cacheKey?: string): ResultRow[] {
  const outside = rowsOutsideDatabase(store).filter(
    (row) => isVisible(row, visibility) && (!cacheKey || row.cacheKey === cacheKey),
  );
  const { project = null, since = 0 } = visibility;
  const parameters: Record<string, SQLInputValue> = { project, since, limit, ...(cacheKey && { cacheKey }) };
  const query = `SELECT * FROM results WHERE ${IS_VISIBLE} ${cacheKey ? "AND cache_key = :cacheKey" : ""}
                 ORDER BY saved_at DESC, id DESC LIMIT :limit`;
  const listed = store.useIfExists((db) => db.prepare(query).all(parameters).map(rowOf)) ?? [];
  return [...outside.reverse(), ...listed].sort((a, b) => b.savedAt - a.savedAt).slice(0, limit);
}

/** A result's row in the database. A failing database gives none, since the result's file can be read without it. */
export function listedRow(store: Store, responseId: string): ResultRow | undefined {
  const query = "SELECT * FROM results WHERE response_id = ?";
  const columns = store.bestEffort(() => store.read((db) => db.prepare(query).get(responseId)));
  return columns && rowOf(columns);
}

/** At least two, if there are that many. */
export function idsStartingWith(store: Store, start: string): string[] {
  const outside = rowsOutsideDatabase(store).map(({ responseId }) => responseId);
  const query = "SELECT response_id FROM results WHERE response_id >= ? ORDER BY response_id LIMIT 2";
  const listed = store.read((db) => db.prepare(query).all(start))?.map((row) => String(row.response_id)) ?? [];
  return [...new Set([...outside, ...listed])].filter((id) => id.startsWith(start));
}
