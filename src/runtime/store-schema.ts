import type { DatabaseSync } from "node:sqlite";

/** The schema version is the number of steps applied. A released step never changes: add another. */
export const MIGRATIONS = [
  `
  CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL, saved_at INTEGER NOT NULL) STRICT;

  CREATE TABLE spend (
    at INTEGER NOT NULL,
    session TEXT NOT NULL,
    route TEXT NOT NULL,
    account TEXT NOT NULL,
    model TEXT NOT NULL,
    on_plan INTEGER NOT NULL,
    tokens INTEGER NOT NULL,
    searches INTEGER NOT NULL,
    dollars REAL
  ) STRICT;
  CREATE INDEX spend_by_time ON spend (at);

  -- A result is reused for the same cache_key, or for a similar subject in the same scope. Null forbids either.
  CREATE TABLE results (
    id INTEGER PRIMARY KEY,
    response_id TEXT NOT NULL,
    tool TEXT NOT NULL,
    subject TEXT NOT NULL,
    cache_key TEXT,
    scope TEXT,
    saved_at INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX results_by_key ON results (cache_key, saved_at);
  CREATE INDEX results_by_time ON results (saved_at);
  `,
  `
  -- Version 0.1 also made the recall index here, and a trigger on it that fails wherever FTS5 is missing.
  DROP TRIGGER IF EXISTS forget_result;

  -- Null for the results that were stored before this step.
  ALTER TABLE results ADD COLUMN project TEXT;
  CREATE INDEX results_by_project ON results (project);
  CREATE INDEX results_by_response ON results (response_id);

  -- The files from pending/ that have been applied, so that none is applied twice.
  CREATE TABLE applied_writes (id TEXT PRIMARY KEY, at INTEGER NOT NULL) STRICT;
  `,
];

/** Made by the first process that has FTS5. Text arrives split into terms, so the tokenizer only breaks at spaces. */
export const RECALL_INDEX = `CREATE VIRTUAL TABLE recall
  USING fts5 (asked, answered, tags, tokenize = "ascii tokenchars '+#_'", detail = none)`;

const addingToTotals = (row: "new" | "old", sign: "+" | "-"): string => `
  INSERT INTO spend_totals VALUES (
    ${row}.at - ${row}.at % 900000, ${row}.on_plan, ${row}.dollars IS NULL,
    ${sign}${row}.tokens, ${sign}${row}.searches, ${sign}${row}.dollars
  ) ON CONFLICT DO UPDATE
  SET tokens = tokens + excluded.tokens, searches = searches + excluded.searches, dollars = dollars + excluded.dollars;`;

/**
 * Spending by the quarter of an hour, since a day begins on one in every time zone. A limit reads these in place of
 * the rows. Like an index they need no new version: the triggers keep them right whichever release writes.
 */
export const SPEND_TOTALS = `
  CREATE TABLE spend_totals (
    at INTEGER, on_plan INTEGER, is_unpriced INTEGER, tokens INTEGER, searches INTEGER, dollars REAL,
    PRIMARY KEY (at, on_plan, is_unpriced)
  ) STRICT, WITHOUT ROWID;
  INSERT INTO spend_totals
    SELECT at - at % 900000, on_plan, dollars IS NULL, sum(tokens), sum(searches), sum(dollars) FROM spend GROUP BY 1, 2, 3;
  CREATE TRIGGER spend_added AFTER INSERT ON spend BEGIN ${addingToTotals("new", "+")} END;
  CREATE TRIGGER spend_removed AFTER DELETE ON spend BEGIN ${addingToTotals("old", "-")} END;
  CREATE TRIGGER spend_changed AFTER UPDATE ON spend BEGIN ${addingToTotals("old", "-")} ${addingToTotals("new", "+")} END;`;

export const versionOf = (db: DatabaseSync): number => Number(db.prepare("PRAGMA user_version").get()?.user_version);

const hasTable = (db: DatabaseSync, name: string): boolean =>
  db.prepare("SELECT 1 FROM sqlite_schema WHERE name = ?").get(name) !== undefined;

export const hasRecallIndex = (db: DatabaseSync): boolean => hasTable(db, "recall");

export const hasSpendTotals = (db: DatabaseSync): boolean => hasTable(db, "spend_totals");
