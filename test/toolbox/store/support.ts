import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { join, relative } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { onTestFinished } from "vitest";
import type { Runtime } from "../../../src/runtime/runtime.ts";
import { runAdmin } from "../../support/admin.ts";
import type { Sandbox } from "../../support/sandbox.ts";

export function folderIn(box: Sandbox, name: string): string {
  mkdirSync(join(box.root, name), { recursive: true });
  return join(box.root, name);
}

/** Every file of ours whose bytes hold the text, in any letter case. */
export const filesHolding = ({ root }: Runtime, text: string): string[] =>
  (existsSync(root) ? readdirSync(root, { recursive: true, withFileTypes: true }) : [])
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((path) => readElsewhere(path, "latin1").toLowerCase().includes(text.toLowerCase()))
    .map((path) => relative(root, path));

/** Takes the write lock on another connection. Returns the function that lets it go. */
export function lock({ store }: Runtime): () => void {
  const db = new DatabaseSync(store.path);
  db.exec("BEGIN IMMEDIATE");
  const release = () => void (db.isOpen && db.close());
  onTestFinished(release);
  return release;
}

/** `/gemini-results`, with nobody to ask. */
export const resultsCommand = (runtime: Runtime, cwd: string, args: string, context: object = {}) =>
  runAdmin(runtime, `results ${args}`, { cwd, ...context });

/** A process that closes any handle on a database loses all its locks on it, so another process does the reading. */
function readElsewhere(path: string, encoding?: BufferEncoding) {
  return execFileSync("cat", [path], { encoding, maxBuffer: Infinity });
}
