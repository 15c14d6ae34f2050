// Gemini CLI locks its list of projects for a moment as it starts, and for each session. One that ends just then leaves
// the lock behind, and every later CLI, the user's own too, waits about 13 seconds for it without a word.
import { rmdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/** A running CLI holds the lock for milliseconds. */
const ABANDONED_AFTER_MS = 2000;

/** Removes the lock in a `.gemini` folder, once it is clear that nobody holds it. Never rejects. */
export async function removeAbandonedLock(home: string): Promise<void> {
  const lock = join(home, "projects.json.lock");
  try {
    const { mtimeMs: takenAt } = await stat(lock);
    const age = Math.max(0, Date.now() - takenAt);
    if (age < ABANDONED_AFTER_MS) await sleep(ABANDONED_AFTER_MS - age, undefined, { ref: false });
    if ((await stat(lock)).mtimeMs === takenAt) await rmdir(lock);
  } catch {
    // There is no lock, or the CLI will remove it in its own time.
  }
}
