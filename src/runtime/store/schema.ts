// What state.db holds beyond the steps in core/migrations.ts: two indexes, which can be made at any version.

import type { DatabaseSync } from "node:sqlite";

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
