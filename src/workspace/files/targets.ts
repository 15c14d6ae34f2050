// What a call's `paths` name: files, folders and globs, less those after a `!`.

import { existsSync, realpathSync, statSync } from "node:fs";
import { join, posix, relative } from "node:path";
import { isInside } from "../../runtime/paths.ts";
import { hasWildcard } from "../policy/path-pattern.ts";
import type { FileOrigin } from "../screen/screen.ts";
import { locate, type Place, requireAccess, requireReadPermission } from "./access.ts";
import type { FileContext } from "./context.ts";
import { fileRefusal } from "./file.ts";
import { listFolder } from "./listing.ts";
import { isExclusion, matcherOf, slashed, splitGlob } from "./patterns.ts";

export interface Paths {
  /** The folder that relative paths start from. */
  base: string;
  paths: string[];
  /** Takes files away from the folders and globs. */
  isExcluded(absolute: string): boolean;
}

/** A file, or a folder with the glob that narrows it. */
export type Target = Place & { glob: string };

export const isAddress = (path: string): boolean => /^https?:\/\//i.test(path);

export function splitPaths(context: FileContext, given: { paths: string[]; cwd?: string }): Paths {
  const base = locate(context, context.cwd, given.cwd ?? ".");
  const exclusions = given.paths.filter(isExclusion).map((path) => matcherOf(locate(context, base, path.slice(1))));
  const paths = given.paths.filter((path) => !isExclusion(path));
  return { base, paths, isExcluded: (absolute) => exclusions.some((matches) => matches(absolute)) };
}

/** Throws unless each path exists and may be sent. */
export async function targetsOf(context: FileContext, base: string, paths: string[]): Promise<Target[]> {
  if (paths.length > 0) await requireReadPermission(context, paths);
  const targets = paths.map((path) => targetOf(context, base, path));
  await requireAccess(context, targets);
  return targets;
}

function targetOf(context: FileContext, base: string, path: string): Target {
  const located = locate(context, base, path);
  if (!existsSync(located) && !hasWildcard(path)) throw fileRefusal(path, `does not exist in ${base}.`);
  const { folder: absolute, glob } = splitGlob(located);
  const isFolder = statSync(absolute).isDirectory();
  if (glob && !isFolder) throw fileRefusal(path, `does not exist in ${base}.`);
  return { path, absolute, real: realpathSync.native(absolute), isFolder, glob };
}

/** How results name a place: from `base`, or in full if it lies outside. */
export const pathFrom = (base: string, absolute: string): string =>
  slashed(isInside(base, absolute) ? relative(base, absolute) : absolute);

/** The files that a folder or a glob asks for, and the paths that it would but for git. Throws if there is no file. */
export async function filesIn(
  { screen, signal }: FileContext,
  target: Target,
  { base, isExcluded }: Paths,
): Promise<{ files: FileOrigin[]; ignored: string[] }> {
  const listing = await listFolder(target.real, signal);
  const matches = target.glob ? matcherOf(join(target.absolute, target.glob)) : () => true;
  const prefix = pathFrom(base, target.absolute);
  const isWanted = (absolute: string): boolean => matches(absolute) && !isExcluded(absolute);
  const files: FileOrigin[] = [];
  for (const name of listing.names) {
    await screen.pause();
    const absolute = join(target.absolute, name);
    if (isWanted(absolute)) files.push({ path: posix.join(prefix, name), absolute, real: join(target.real, name) });
  }
  const mayHoldMatch = (name: string): boolean => name.endsWith("/") && target.glob.includes("**");
  const ignored = listing.ignored.filter((name) => mayHoldMatch(name) || isWanted(join(target.absolute, name)));
  if (files.length > 0) return { files, ignored: ignored.map((name) => posix.join(prefix, name)) };
  const hint = ignored.length > 0 ? " that git does not ignore. Name an ignored file or folder itself to send it" : "";
  throw fileRefusal(target.path, `${target.glob ? "matches" : "holds"} no file${hint}.`);
}
