import { lstatSync, readFileSync, realpathSync } from "node:fs";
import { dirname } from "node:path";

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
