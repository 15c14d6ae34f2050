import { closeSync, lstatSync, openSync, readFileSync, readSync, realpathSync } from "node:fs";
import { dirname } from "node:path";

const HEAD_BYTES = 8192;

/** Follows no link, in the file's name or in its folder's. `admits` is asked about its size before it is read. */
export function readFromDisk(
  path: string,
  admits: (size: number) => boolean,
): Buffer | "links" | "too large" | "unreadable" {
  // Small files are read synchronously, which is several times quicker.
  try {
    const stats = lstatSync(path);
    if (stats.isSymbolicLink() || realpathSync.native(dirname(path)) !== dirname(path)) return "links";
    if (!stats.isFile()) return "unreadable";
    return admits(stats.size) ? readFileSync(path) : "too large";
  } catch {
    return "unreadable";
  }
}

/** A file's first bytes, which are enough to tell its kind. */
export function readHead(path: string): Buffer {
  const head = Buffer.alloc(HEAD_BYTES);
  const descriptor = openSync(path, "r");
  try {
    return head.subarray(0, readSync(descriptor, head));
  } finally {
    closeSync(descriptor);
  }
}
