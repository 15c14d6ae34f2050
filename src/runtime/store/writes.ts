// The records that must not be lost. Each is plain data, so that it can wait in a file while the database is locked.
import type { DatabaseSync } from "node:sqlite";

export interface SpendRow {
  session: string;
  /** A tool request's route, or a chat's provider. */
  route: string;
  account: string;
  model: string;
  /** A plan pays, so `dollars` is only the list price. */
  onPlan: boolean;
  tokens: number;
  searches: number;
  /** Absent when the model's price is unknown. */
  dollars?: number;
}

export interface ResultRow {
  responseId: string;
  tool: string;
  /** What was asked, as recall lists it. */
  subject: string;
  savedAt: number;
  /** Absent for a result of version 0.1, which every project may see. */
  project?: string;
  /** The cache returns the result for a request with this key. Absent if it must not. */
  cacheKey?: string;
  /** A digest of the tool and its options. Recall reuses a result only within its scope. */
  scope?: string;
  /** The words that recall finds it by, with spaces between them. Absent while recall is off. */
  terms?: { asked: string; answered: string; tags: string };
}

export type Write =
  /** With no `json`, the fact is deleted. */
  | { kind: "fact"; at: number; name: string; json?: string }
  | { kind: "spend"; at: number; row: SpendRow }
  | { kind: "result"; at: number; row: ResultRow };

export function applyWrite(db: DatabaseSync, write: Write, hasFts5: boolean): void {
  if (write.kind === "spend") insertSpend(db, write.at, write.row);
  else if (write.kind === "result") insertResult(db, write.row, hasFts5);
  else if (write.json === undefined) db.prepare("DELETE FROM facts WHERE name = ?").run(write.name);
  else db.prepare("REPLACE INTO facts VALUES (?, ?, ?)").run(write.name, write.json, write.at);
}

function insertSpend(db: DatabaseSync, at: number, row: SpendRow): void {
  const { session, route, account, model, onPlan, tokens, searches, dollars = null } = row;
  const insert = db.prepare("INSERT INTO spend VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)");
  insert.run(at, session, route, account, model, Number(onPlan), tokens, searches, dollars);
}

function insertResult(db: DatabaseSync, row: ResultRow, hasFts5: boolean): void {
  const { responseId, tool, subject, cacheKey = null, scope = null, savedAt, project = null, terms } = row;
  const insert = db.prepare("INSERT INTO results VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)");
  const { lastInsertRowid } = insert.run(responseId, tool, subject, cacheKey, scope, savedAt, project);
  if (!terms || !hasFts5) return;
  // A runtime without FTS5 deletes a result but not its words, and SQLite then gives the same id out again.
  const index = db.prepare("REPLACE INTO recall (rowid, asked, answered, tags) VALUES (?, ?, ?, ?)");
  index.run(lastInsertRowid, terms.asked, terms.answered, terms.tags);
}
