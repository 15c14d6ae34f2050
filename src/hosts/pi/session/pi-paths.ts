// Finds the file that one of Pi's tools would use. Pi does not export its own function for this.
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { VERSION } from "../sdk.ts";

const UNICODE_SPACES = /[\u00A0\u2000-\u200A\u202F\u205F\u3000]/g;
const GIT_BASH_DRIVE = /^\/(?:mnt\/|cygdrive\/)?([a-z])(?:\/|$)/i;

export function resolveAsPi(path: string, cwd: string, home: string, piVersion: string = VERSION): string {
  // From 1.11 on, Pi takes a path as it is written.
  let name = piVersion.startsWith("1.10.") ? path.replace(UNICODE_SPACES, " ").replace(/^@/, "") : path;
  if (process.platform === "win32") name = name.replace(GIT_BASH_DRIVE, "$1:/").replace(/^~\\/, "~/");
  name = name.replace(/^~(?=$|\/)/, () => home);
  return resolve(cwd, name.startsWith("file://") ? fileURLToPath(name) : name);
}

/** The path, and the spellings that Pi falls back on if nothing is there. Any of them may be a link. */
export function spellingsPiTries(path: string): string[] {
  const spellings = [path, path.replace(UNICODE_SPACES, " ")].flatMap((spelled) => [
    spelled,
    spelled.replace(/ (?=[AP]M\.)/gi, "\u202F"),
    spelled.replaceAll("'", "\u2019"),
  ]);
  return [...new Set(spellings)];
}
