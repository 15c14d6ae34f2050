// Finds the path that a model means, and decides whether it may be read.

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { ToolError } from "../../core/tool-error.ts";
import { pastedImagesIn } from "../../runtime/pasted-images.ts";
import { isInside, realPath, spellingsOf } from "../../runtime/paths.ts";
import { asPiReadsIt } from "../policy/denied-paths.ts";
import type { FileContext } from "./context.ts";
import { fileRefusal, withheldRefusal } from "./file.ts";

/** A file or folder that exists. */
export interface Place {
  /** As the caller wrote it. */
  path: string;
  absolute: string;
  /** With symbolic links followed. */
  real: string;
  isFolder: boolean;
}

/**
 * Tries the name as written, since `@types` can be a real folder. Then tries it as Pi's `read` does: with plain spaces,
 * and with the narrow space, curly apostrophe and decomposed accents that macOS puts in a screenshot's name.
 */
export function locate({ runtime }: Pick<FileContext, "runtime">, base: string, name: string): string {
  const meant = resolve(base, asPiReadsIt(name.replace(/\p{Zs}/gu, " "), runtime.home));
  const spellings = [resolve(base, name), meant, meant.replace(/ (?=[AP]M\.)/gi, "\u202f")]
    .flatMap((path) => [path, path.replaceAll("'", "\u2019")])
    .flatMap(spellingsOf);
  return spellings.find(existsSync) ?? meant;
}

/** The folder of the project that holds a real path, as a real path itself. */
export const rootOver = (
  { cwd, otherRoots = [] }: Pick<FileContext, "cwd" | "otherRoots">,
  real: string,
): string | undefined => [cwd, ...otherRoots].map((root) => realPath(root)).find((root) => isInside(root, real));

export async function requireReadPermission(context: FileContext, names: string[]): Promise<void> {
  const { fault } = context.runtime.settings;
  if (fault) throw new ToolError("GEMINI_ACP_PERMISSION_POLICY_DENIED", "permission", fault);
  if (await context.mayRead(names)) return;
  const message = "Sending local files to Gemini needs the filesystemRead permission.";
  const fix = { lead: "The user can grant it with", command: "permissions tools filesystemRead on" };
  throw new ToolError("GEMINI_ACP_PERMISSION_POLICY_DENIED", "permission", message, fix);
}

/** Throws unless each place, and whatever it links to, may be sent. The user is asked about those outside the project. */
export async function requireAccess(context: FileContext, places: Place[]): Promise<void> {
  const { cwd, screen } = context;
  for (const place of places) {
    const reason = screen.withholds(place);
    if (reason) throw withheldRefusal(place.path, reason);
  }
  const isPasted = ({ absolute }: Place): boolean => pastedImagesIn(absolute).includes(absolute);
  const outside = places.filter((place) => !rootOver(context, place.real) && !isPasted(place));
  if (outside.length === 0 || (await context.mayReadOutside(outside.map(({ real }) => real)))) return;
  const reason = `is outside the working folder, ${cwd}, and the user has not agreed to send it. Copy it there first.`;
  throw fileRefusal(outside.map(({ path }) => path).join(", "), reason);
}
