// This takes seconds on a large database, so it runs in a converter process.
import { DatabaseSync } from "node:sqlite";

/** Rewrites the database without what was deleted from it. */
export function vacuum(path: string, hasFts5: boolean, lockWaitMs: number): void {
  const db = new DatabaseSync(path);
  try {
    db.exec(`PRAGMA busy_timeout = ${lockWaitMs}`);
    if (hasFts5) {
      // FTS5 only marks a row as deleted. Its words stay in the index until that is built again.
      db.exec("DELETE FROM recall WHERE rowid NOT IN (SELECT id FROM results)");
      db.exec("INSERT INTO recall (recall) VALUES ('rebuild')");
    }
    db.exec("VACUUM");
    if (db.prepare("PRAGMA wal_checkpoint(TRUNCATE)").get()?.busy) throw new Error("another process is reading it");
  } finally {
    db.close();
  }
}
