// Also runs in a converter process, for a backlog.
import type { DatabaseSync, SQLInputValue } from "node:sqlite";
import { inTransaction } from "../runtime/store/database.ts";
import { isLocked } from "../runtime/store/sqlite.ts";

export interface RowsToDelete {
  /** SQL, with a `?` for each of `values`. */
  condition: string;
  values: SQLInputValue[];
  limit: number;
  hasFts5: boolean;
}

/** Deletes results from the list and the index, and returns their ids. It takes no lock if there are none. */
export function deleteRows(db: DatabaseSync, { condition, values, limit, hasFts5 }: RowsToDelete): string[] {
  const select = db.prepare(`SELECT id, response_id FROM results WHERE ${condition} LIMIT ${limit}`);
  if (!select.get(...values)) return [];
  return inTransaction(db, () => {
    const rows = select.all(...values);
    const ids = JSON.stringify(rows.map(({ id }) => id));
    for (const table of hasFts5 ? ["results", "recall"] : ["results"]) {
      db.prepare(`DELETE FROM ${table} WHERE rowid IN (SELECT value FROM json_each(?))`).run(ids);
    }
    return rows.map((row) => String(row.response_id));
  });
}

/** The same on a connection of its own. While another process holds the lock, it deletes none. */
export function deleteRowsAt(path: string, rows: RowsToDelete): string[] {
  const db = new (process.getBuiltinModule("node:sqlite").DatabaseSync)(path);
  try {
    db.exec("PRAGMA synchronous = NORMAL");
    return deleteRows(db, rows);
  } catch (error) {
    if (isLocked(error)) return [];
    throw error;
  } finally {
    db.close();
  }
}
