import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeWhole } from "../whole-file.ts";
import type { Write } from "./writes.ts";

/** A file's name ends with the version of its format, so that a later format is left for the code that knows it. */
const ENDING = ".v1.json";

export interface PendingWrite {
  /** Ids sort in the order of writing. */
  id: string;
  write: Write;
}

/**
 * The writes that the database could not take yet. Each waits in a file, where it outlives this process and every
 * other process sees it. On a full disk it waits in memory.
 */
export class PendingWrites {
  readonly #folder: string;
  readonly #inMemory = new Map<string, Write>();
  /** A file never changes, so it is read once. */
  #inFiles = new Map<string, Write | undefined>();
  #count = 0;

  constructor(folder: string) {
    this.#folder = folder;
  }

  add(write: Write): void {
    if (write.kind === "fact") {
      this.remove(this.all().filter((each) => each.write.kind === "fact" && each.write.name === write.name));
    }
    this.#inMemory.set(`${write.at}-${String(this.#count++).padStart(9, "0")}-${randomUUID()}`, write);
    this.saveToFiles();
  }

  /** Returns whether every write is now in a file. */
  saveToFiles(): boolean {
    try {
      for (const [id, write] of this.#inMemory) {
        const path = this.#pathOf(id);
        mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
        writeWhole(path, JSON.stringify(write));
        this.#inMemory.delete(id);
      }
      return true;
    } catch {
      return false;
    }
  }

  /** Those of every process, oldest first. */
  all(): PendingWrite[] {
    const names = existsSync(this.#folder) ? readdirSync(this.#folder) : [];
    const ids = names.filter((name) => name.endsWith(ENDING)).map((name) => name.slice(0, -ENDING.length));
    this.#inFiles = new Map(ids.map((id) => [id, this.#inFiles.get(id) ?? this.#read(id)]));
    return [...this.#inFiles, ...this.#inMemory]
      .flatMap(([id, write]) => (write ? { id, write } : []))
      .sort((a, b) => (a.id < b.id ? -1 : 1));
  }

  remove(writes: PendingWrite[]): void {
    for (const { id } of writes) if (!this.#inMemory.delete(id)) rmSync(this.#pathOf(id), { force: true });
  }

  #pathOf(id: string): string {
    return join(this.#folder, id + ENDING);
  }

  #read(id: string): Write | undefined {
    try {
      return JSON.parse(readFileSync(this.#pathOf(id), "utf8"));
    } catch {
      // Another process has just applied it, or a power cut left it empty.
      return undefined;
    }
  }
}
