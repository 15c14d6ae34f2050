// What this runtime's SQLite can do, and what its errors mean.

const SQLITE_BUSY = 5;
const SQLITE_CORRUPT = 11;
const SQLITE_NOTADB = 26;

/** Bun 1.3 has no `node:sqlite`, and Node 23 has it without FTS5, the full-text search that recall needs. */
export type SqliteSupport = "none" | "without-fts5" | "full";

export function detectSqlite(): SqliteSupport {
  const sqlite = process.getBuiltinModule?.("node:sqlite");
  if (!sqlite) return "none";
  const db = new sqlite.DatabaseSync(":memory:");
  try {
    db.exec("CREATE VIRTUAL TABLE probe USING fts5 (text)");
    return "full";
  } catch {
    return "without-fts5";
  } finally {
    db.close();
  }
}

const primaryCode = (error: unknown): number => ((error as { errcode?: number }).errcode ?? 0) & 0xff;

export const isLocked = (error: unknown): boolean => primaryCode(error) === SQLITE_BUSY;

export const isDamaged = (error: unknown): boolean => [SQLITE_CORRUPT, SQLITE_NOTADB].includes(primaryCode(error));
