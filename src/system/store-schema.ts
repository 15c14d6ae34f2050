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
  `,
];
