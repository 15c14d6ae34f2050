// Writes private files that no reader can see half of.
import { renameSync, rmSync, writeFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";

const PRIVATE = { mode: 0o600 };
const draftOf = (path: string): string => `${path}.part`;

export function writeWhole(path: string, text: string): void {
  try {
    writeFileSync(draftOf(path), text, PRIVATE);
    renameSync(draftOf(path), path);
  } finally {
    rmSync(draftOf(path), { force: true });
  }
}

/** For a file that may be large. The event loop gets a turn between two pieces. */
export async function writeWholeInPieces(path: string, pieces: Iterable<string>): Promise<void> {
  try {
    await writeFile(draftOf(path), pieces, PRIVATE);
    renameSync(draftOf(path), path);
  } finally {
    rmSync(draftOf(path), { force: true });
  }
}
