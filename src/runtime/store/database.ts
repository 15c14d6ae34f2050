import { closeSync, existsSync, mkdirSync, openSync, readdirSync, renameSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { DatabaseSync } from "node:sqlite";
import { once } from "../../core/lazy.ts";
import { DATABASE_STEPS } from "../../core/migrations.ts";
import { hasRecallIndex, hasSpendTotals, RECALL_INDEX, SPEND_TOTALS, versionOf } from "./schema.ts";
import { isDamaged, type SqliteSupport } from "./sqlite.ts";

/** SQLite waits for a lock on the calling thread, so the wait is only long enough for another process's commit. */
const LOCK_WAIT_MS = 20;
/**
 * A writer never holds up a reader, except that the last process to close the file locks it for a moment. Opening
 * waits that out, since a ban that could not be read would be ignored.
 */
const OPEN_WAIT_MS = 2000;

/** Between the name of a file that was set aside and the time when it was. */
const DAMAGED = ".damaged-";

const WITHOUT_DATABASE = "spending is not recorded, a spending limit refuses all paid work, and recall is off";
const USE_NODE = "Run it on Node 22.19 or 24, or on Bun 1.4 or later.";

/** The connection to our one SQLite file, which all of a user's Pi processes share. */
export class Database {
  readonly path: string;
  readonly support: () => SqliteSupport;
  readonly #warn: (text: string) => void;
  #db?: DatabaseSync;
  #inode?: number;
  #isMigrated = false;
  #isNewer = false;

  constructor(path: string, warn: (text: string) => void, detect: () => SqliteSupport) {
    this.path = path;
    this.support = once(detect);
    this.#warn = warn;
  }

  /** What is lost on this runtime or with this file, and the fix. */
  limitation(): string | undefined {
    if (this.support() === "none") return `This runtime has no node:sqlite, so ${WITHOUT_DATABASE}. ${USE_NODE}`;
    if (this.#isNewer) return `${this.path} is from a newer pi-gemini, so ${WITHOUT_DATABASE}. Run pi update.`;
    return this.support() === "full" ? undefined : `This runtime's SQLite has no FTS5, so recall is off. ${USE_NODE}`;
  }

  /** False when waiting will not help: there is no SQLite, or the file is from a newer version. */
  isUsable(): boolean {
    if (this.support() === "none") return false;
    this.read(() => {});
    return !this.#isNewer;
  }

  /** Runs `work` on the file as it is, which may be in an earlier version. It needs no write lock. */
  read<T>(work: (db: DatabaseSync) => T): T | undefined {
    return this.#recovering(() => {
      const db = existsSync(this.path) ? this.#open() : undefined;
      return db && (this.#isMigrated || versionOf(db) > 0) ? work(db) : undefined;
    });
  }

  /** Runs `work` on the file, which is first created or migrated if need be. */
  use<T>(work: (db: DatabaseSync) => T): T {
    return this.#recovering(() => {
      const db = this.#open();
      if (!db) throw new Error(this.limitation());
      if (!this.#isMigrated) migrate(db, this.support());
      this.#isMigrated = true;
      return work(db);
    });
  }

  close(): void {
    this.#db?.close();
    this.#db = undefined;
    this.#isMigrated = false;
    this.#isNewer = false;
  }

  /** If the file turns out damaged, it is set aside and `work` runs again without it. */
  #recovering<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      if (!isDamaged(error)) throw error;
      this.#setAside();
      return work();
    }
  }

  #open(): DatabaseSync | undefined {
    if (this.support() === "none") return undefined;
    // A connection to a file that was deleted or replaced would go on writing to what nobody can read.
    if (!this.#isSameFile()) this.close();
    if (this.#db || this.#isNewer) return this.#db;
    if (!existsSync(this.path)) {
      mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
      closeSync(openSync(this.path, "a", 0o600));
    }
    const { ino, size } = statSync(this.path);
    this.#inode = ino;
    const { DatabaseSync } = process.getBuiltinModule("node:sqlite");
    const db = new DatabaseSync(this.path);
    try {
      db.exec(`PRAGMA busy_timeout = ${size > 0 ? OPEN_WAIT_MS : LOCK_WAIT_MS}`);
      this.#isNewer = versionOf(db) > DATABASE_STEPS.length;
      db.exec(`PRAGMA synchronous = NORMAL; PRAGMA busy_timeout = ${LOCK_WAIT_MS}`);
      if (!this.#isNewer) this.#db = db;
      return this.#db;
    } finally {
      if (!this.#db) db.close();
    }
  }

  #isSameFile(): boolean {
    return existsSync(this.path) && statSync(this.path).ino === this.#inode;
  }

  #setAside(): void {
    // Another Pi may have got there first, and the file now at this path be sound.
    if (this.#isSameFile()) {
      const aside = `${this.path}${DAMAGED}${Date.now()}`;
      for (const suffix of ["-wal", "-shm", ""]) {
        if (existsSync(this.path + suffix)) renameSync(this.path + suffix, aside + suffix);
      }
      this.#warn(`${this.path} was damaged. It is kept as ${aside}, and a new one was started.`);
    }
    this.close();
  }
}

/** The databases that were set aside as damaged. They still hold spending, and the questions and words of results. */
export function damagedCopies({ path }: { path: string }): { path: string; setAsideAt: number }[] {
  const prefix = basename(path) + DAMAGED;
  const names = existsSync(dirname(path)) ? readdirSync(dirname(path)) : [];
  return names
    .filter((name) => name.startsWith(prefix))
    .map((name) => ({ path: join(dirname(path), name), setAsideAt: Number.parseInt(name.slice(prefix.length), 10) }));
}

/** For reading. It takes no lock, and may be inside a transaction. */
export function inSnapshot<T>(db: DatabaseSync, work: () => T): T {
  db.exec("SAVEPOINT snapshot");
  try {
    return work();
  } finally {
    if (db.isTransaction !== false) db.exec("RELEASE snapshot");
  }
}

export function inTransaction<T>(db: DatabaseSync, work: () => T): T {
  db.exec("BEGIN IMMEDIATE");
  try {
    const result = work();
    db.exec("COMMIT");
    return result;
  } catch (error) {
    // After some errors, such as a full disk, SQLite has already rolled back.
    if (db.isTransaction !== false) db.exec("ROLLBACK");
    throw error;
  }
}

function migrate(db: DatabaseSync, support: SqliteSupport): void {
  const lacksIndex = (): boolean => support === "full" && !hasRecallIndex(db);
  if (versionOf(db) === DATABASE_STEPS.length && !lacksIndex() && hasSpendTotals(db)) return;
  db.exec("PRAGMA journal_mode = WAL");
  inTransaction(db, () => {
    // Read again under the lock: another Pi may have migrated meanwhile.
    const steps = DATABASE_STEPS.slice(versionOf(db));
    for (const step of steps) db.exec(step);
    if (steps.length > 0) db.exec(`PRAGMA user_version = ${DATABASE_STEPS.length}`);
    if (lacksIndex()) db.exec(RECALL_INDEX);
    if (!hasSpendTotals(db)) db.exec(SPEND_TOTALS);
  });
}
