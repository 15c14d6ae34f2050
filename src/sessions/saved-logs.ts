// Copies of an agent's session log, each taken at a clean checkpoint. A new process loads the copy and not the agent's
// own log, which goes with its private folder and may end in half a turn.
import * as fs from "node:fs";
import { join } from "node:path";
import { digestOf } from "../core/digest.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { writeWhole } from "../runtime/whole-file.ts";
import type { Checkpoint } from "./checkpoint.ts";

/** Holds the path of the Pi session's file. */
const OWNER_FILE = "owner";

const parentOf = (root: string): string => join(root, "sessions");

const folderOf = (root: string, sessionId: string): string => join(parentOf(root), digestOf(sessionId));

/** Named by the digest, so that a checkpoint is never paired with the log of a later or earlier turn. */
export const savedLogPath = (root: string, { sessionId, digest }: Checkpoint): string =>
  join(folderOf(root, sessionId), `${digest}.jsonl`);

function ownerOf(folder: string): string | undefined {
  const file = join(folder, OWNER_FILE);
  return fs.existsSync(file) ? fs.readFileSync(file, "utf8") : undefined;
}

/** Copies `log` for the Pi session in the file `owner`, in place of the session's earlier copy. */
export function saveLog({ root, redactor }: Runtime, checkpoint: Checkpoint, log: string, owner: string): void {
  const [folder, path] = [folderOf(root, checkpoint.sessionId), savedLogPath(root, checkpoint)];
  fs.rmSync(folder, { recursive: true, force: true });
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  fs.writeFileSync(join(folder, OWNER_FILE), owner);
  // The agent's log holds whatever Google and the model said, which can quote a key.
  writeWhole(path, redactor().text(fs.readFileSync(log, "utf8")));
}

/** Removes a session's copy if it belongs to `owner`. A fork must leave its parent's alone. */
export function removeSavedLog(root: string, sessionId: string, owner: string): void {
  const folder = folderOf(root, sessionId);
  if (ownerOf(folder) === owner) fs.rmSync(folder, { recursive: true, force: true });
}

/** Removes the copies saved before `cutoff`, and those whose Pi session has been deleted. */
export function sweepSavedLogs(root: string, cutoff: number): void {
  const parent = parentOf(root);
  for (const name of fs.existsSync(parent) ? fs.readdirSync(parent) : []) {
    const folder = join(parent, name);
    const savedAt = fs.statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    const owner = ownerOf(folder);
    if (savedAt < cutoff || (owner && !fs.existsSync(owner))) fs.rmSync(folder, { recursive: true, force: true });
  }
}
