// Reads what the changed files hold after the change, from git or from the disk.

import { join } from "node:path";
import { MEBIBYTE } from "../../core/numbers.ts";
import { readBlobs, sizesOfBlobs } from "../files/blobs.ts";
import type { FileContext } from "../files/context.ts";
import { readFromDisk } from "../files/disk.ts";
import type { Reason } from "../files/file.ts";
import { type DiffEntry, isUndiffed } from "./git-diff.ts";
import type { Repository } from "./repository.ts";

const MAX_FILE_BYTES = 16 * MEBIBYTE;
/** Past this, the remaining files are known by their patches alone. */
const MAX_TOTAL_BYTES = 64 * MEBIBYTE;

/** A deleted file has no contents. For any other that has none, the reason is given. */
export async function contentsOf(
  { screen, signal }: FileContext,
  { top }: Repository,
  entries: DiffEntry[],
): Promise<Map<DiffEntry, Buffer | Reason>> {
  const blobSizes = await sizesOfBlobs(
    top,
    entries.flatMap(({ blob }) => blob ?? []),
    signal,
  );
  const contents = new Map<DiffEntry, Buffer | Reason>();
  const wanted = new Map<DiffEntry, string>();
  let room = MAX_TOTAL_BYTES;
  // What may be a picture comes last, so that it takes no room from the code.
  const inOrder = entries.toSorted((a, b) => Number(isUndiffed(a)) - Number(isUndiffed(b)));
  for (const entry of inOrder.filter(({ status }) => status !== "deleted")) {
    await screen.pause();
    const admits = (size: number): boolean => {
      if (size > Math.min(room, MAX_FILE_BYTES)) return false;
      room -= size;
      return true;
    };
    if (!entry.blob) contents.set(entry, readFromDisk(join(top, entry.name), admits));
    else if (admits(blobSizes.get(entry.blob) ?? 0)) wanted.set(entry, entry.blob);
    else contents.set(entry, "too large");
  }
  const blobs = await readBlobs(top, [...wanted.values()], signal);
  for (const [entry, id] of wanted) contents.set(entry, blobs.get(id) ?? "unreadable");
  return contents;
}
