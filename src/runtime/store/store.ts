import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { DatabaseSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../core/failure.ts";
import { Database, inSnapshot, inTransaction } from "./database.ts";
import { type PendingWrite, PendingWrites } from "./pending-writes.ts";
import { versionOf } from "./schema.ts";
import { detectSqlite, isLocked, type SqliteSupport } from "./sqlite.ts";
import { applyWrite, type ResultRow, type Write } from "./writes.ts";

const RETRY_MS = 250;
const MAX_LOCK_WAIT_MS = 30_000;
/** The most pending writes to apply in one turn of the event loop. */
const FLUSH_BATCH = 50;

/** A result that the database does not list. It has `json` if no file holds it either. */
export interface HeldResult {
  row: ResultRow;
  json?: string;
  /** Present if the disk would not take it, as opposed to the user wanting it kept off the disk. */
  writeToDisk?(): void;
}

/** Our records, shared by all of a user's Pi processes. Writing one never waits for a lock and never fails. */
export class Store {
  readonly path: string;
  /** By `responseId`, oldest first. They last as long as this store. */
  readonly heldResults = new Map<string, HeldResult>();
  readonly #database: Database;
  readonly #pending: PendingWrites;
  readonly #warn: (text: string) => void;
  readonly #said = new Set<"fault" | "limitation">();
  #retry?: NodeJS.Timeout;

  constructor(path: string, warn: (text: string) => void, detect: () => SqliteSupport = detectSqlite) {
    this.path = path;
    this.#warn = warn;
    this.#database = new Database(path, warn, detect);
    this.#pending = new PendingWrites(join(dirname(path), "pending"));
  }

  get hasFts5(): boolean {
    return this.#database.support() === "full";
  }

  /** False when there is no SQLite, or the file is from a newer version. */
  isUsable(): boolean {
    const isUsable = this.#database.isUsable();
    const limitation = this.#database.limitation();
    if (limitation) this.#sayOnce("limitation", limitation);
    return isUsable;
  }

  /** What is lost on this runtime or with this file, and the fix. */
  limitation(): string | undefined {
    this.bestEffort(() => this.#database.isUsable());
    return this.#database.limitation();
  }

  /** Runs `work` on the database. It throws if `work` needs a lock that another process holds: see `whenUnlocked`. */
  use<T>(work: (db: DatabaseSync) => T): T {
    return this.#database.use(work);
  }

  /** Like `use`, but creates no file just to find it empty. */
  useIfExists<T>(work: (db: DatabaseSync) => T): T | undefined {
    return this.isUsable() && existsSync(this.path) ? this.use(work) : undefined;
  }

  /** For `facts` and `spend`, which every version has, and so can be read while a lock holds up a migration. */
  read<T>(work: (db: DatabaseSync) => T): T | undefined {
    return this.#database.read(work);
  }

  /** Applies the pending writes and then runs `work`, waiting for any lock without holding up the event loop. */
  async whenUnlocked<T>(work: () => T, signal?: AbortSignal): Promise<T> {
    const deadline = Date.now() + MAX_LOCK_WAIT_MS;
    for (;;) {
      signal?.throwIfAborted();
      try {
        if (!this.isUsable() || this.#flush()) return work();
      } catch (error) {
        if (!isLocked(error)) throw error;
        const message = `Another process has kept ${this.path} locked. End it, then try again.`;
        if (Date.now() > deadline) throw Object.assign(error as Error, { message });
      }
      await sleep(RETRY_MS, undefined, { signal });
    }
  }

  /** For bookkeeping, which a failing file must not turn into a failed turn. The fault is said once. */
  bestEffort<T>(work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      this.#report(error);
      return undefined;
    }
  }

  /** Writes a record now or, if the database is locked or the disk is full, as soon as it can be written. */
  write(...writes: Write[]): void {
    this.writeUnless(() => undefined, writes);
  }

  /**
   * As `write`, unless `object` returns an objection. It is asked in the same transaction, so that no other process
   * comes between. While the database cannot be written there is no such promise.
   */
  writeUnless<T>(object: () => T | undefined, writes: Write[]): T | undefined {
    const writeBy = (keep: (write: Write) => void): T | undefined => {
      const objection = object();
      if (objection === undefined) for (const write of writes) keep(write);
      return objection;
    };
    if (writes.length === 0) return object();
    try {
      if (!this.isUsable()) return writeBy((write) => this.#keepWithoutDatabase(write));
      // While a retry is due the lock is probably still held, and each try would wait for it again.
      if (!this.#retry && this.#flush()) {
        return this.use((db) => inTransaction(db, () => writeBy((write) => applyWrite(db, write, this.hasFts5))));
      }
    } catch (error) {
      this.#report(error);
    }
    return writeBy((write) => {
      this.bestEffort(() => this.#pending.add(write));
      this.#retryLater();
    });
  }

  /** Keeps a result in memory. One that has `writeToDisk` is tried again until that succeeds. */
  hold(result: HeldResult): void {
    this.heldResults.set(result.row.responseId, result);
    if (result.writeToDisk) this.#retryLater();
  }

  /** Whether a write is waiting in this process's memory, where no other process can see it. */
  get hasUnsharedWrites(): boolean {
    return !this.#pending.saveToFiles();
  }

  /** The writes of any process that the database does not have yet. Read these first, so that none is missed. */
  pending(): Write[] {
    const all = this.#pending.all();
    if (all.length === 0) return [];
    return this.bestEffort(() => this.read((db) => unapplied(db, all))) ?? all.map(({ write }) => write);
  }

  /** Like `read`, with the writes that were pending at that very moment, so that each is seen exactly once. */
  readWithPending<T>(work: (db: DatabaseSync) => T): { found?: T; pending: Write[] } {
    const all = this.#pending.all();
    const both = this.read((db) => inSnapshot(db, () => ({ found: work(db), pending: unapplied(db, all) })));
    return both ?? { pending: all.map(({ write }) => write) };
  }

  /** A small JSON value kept under a name. */
  get<T>(name: string): T | undefined {
    const json = this.bestEffort(() => {
      const pending = this.#pendingFacts().findLast((fact) => fact.name === name);
      if (pending) return pending.json;
      return this.read((db) => db.prepare("SELECT value FROM facts WHERE name = ?").get(name))?.value;
    });
    return json === undefined ? undefined : JSON.parse(String(json));
  }

  set(name: string, value: unknown): void {
    this.write({ kind: "fact", at: Date.now(), name, json: JSON.stringify(value) });
  }

  delete(name: string): void {
    if (existsSync(this.path) || this.get(name) !== undefined) this.write({ kind: "fact", at: Date.now(), name });
  }

  /** The names that start with `prefix` and have a value. */
  names(prefix: string): string[] {
    const pending = this.#pendingFacts().map(({ name }) => name);
    const query = "SELECT name FROM facts WHERE instr(name, ?) = 1";
    const saved = this.bestEffort(() => this.read((db) => db.prepare(query).all(prefix))) ?? [];
    const names = new Set([...saved.map(({ name }) => String(name)), ...pending]);
    return [...names].filter((name) => name.startsWith(prefix) && this.get(name) !== undefined);
  }

  /** What is still pending stays in its file, for the next process to apply. */
  close(): void {
    const hasWrittenHeld = this.#writeHeldResults();
    if (this.#retry) this.bestEffort(() => this.#flush());
    clearTimeout(this.#retry);
    this.#retry = undefined;
    if (!this.#pending.saveToFiles() || !hasWrittenHeld) {
      this.#warn(`Nothing could be written to ${dirname(this.path)}, so this session's latest records are lost.`);
    }
    this.#database.close();
  }

  #pendingFacts(): Extract<Write, { kind: "fact" }>[] {
    return this.pending().filter((write) => write.kind === "fact");
  }

  /** Bans and cooldowns protect an account, so they are kept as files. Files of spending would pile up without end. */
  #keepWithoutDatabase(write: Write): void {
    if (write.kind === "fact") this.#pending.add(write);
    else if (write.kind === "result") this.hold({ row: write.row });
  }

  /** Applies the oldest pending writes. Returns whether that was all of them. */
  #flush(): boolean {
    const all = this.#pending.all();
    if (all.length === 0) return true;
    const batch = all.slice(0, FLUSH_BATCH);
    this.use((db) =>
      inTransaction(db, () => {
        // Several processes may find the same file, and one may be killed before it has removed the file.
        for (const { id, write } of batch.filter((each) => !wasApplied(db, each))) {
          applyWrite(db, write, this.hasFts5);
          db.prepare("INSERT INTO applied_writes VALUES (?, ?)").run(id, Date.now());
        }
      }),
    );
    this.#pending.remove(batch);
    return batch.length === all.length;
  }

  #retryLater(): void {
    this.#retry ??= setTimeout(() => {
      this.#retry = undefined;
      this.#pending.saveToFiles();
      const hasWrittenHeld = this.#writeHeldResults();
      const hasFlushed = this.bestEffort(() => !this.isUsable() || this.#flush());
      if (!hasWrittenHeld || !hasFlushed) this.#retryLater();
    }, RETRY_MS).unref();
  }

  /** Returns whether the disk took them all. Their callers were warned when it first refused. */
  #writeHeldResults(): boolean {
    try {
      for (const { writeToDisk } of [...this.heldResults.values()]) writeToDisk?.();
      return true;
    } catch {
      return false;
    }
  }

  /** A lock is no fault: several processes share the file. */
  #report(error: unknown): void {
    if (isLocked(error)) return;
    const fault = `${this.path} could not be used (${messageOf(error)}).`;
    this.#sayOnce("fault", `${fault} New records will be written to it once it can be.`);
  }

  #sayOnce(topic: "fault" | "limitation", text: string): void {
    if (!this.#said.has(topic)) this.#warn(text);
    this.#said.add(topic);
  }
}

const wasApplied = (db: DatabaseSync, { id }: PendingWrite): boolean =>
  db.prepare("SELECT 1 FROM applied_writes WHERE id = ?").get(id) !== undefined;

const unapplied = (db: DatabaseSync, all: PendingWrite[]): Write[] =>
  all.filter((each) => versionOf(db) < 2 || !wasApplied(db, each)).map(({ write }) => write);
