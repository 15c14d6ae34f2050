// Gathers the files, folders, globs and addresses in a call's `paths`.

import { existsSync, realpathSync, statSync } from "node:fs";
import { isAbsolute, join, posix, relative } from "node:path";
import { locate, type Place, requireAccess, requireReadPermission } from "./access.ts";
import type { FileContext } from "./context.ts";
import { fileRefusal, type InputFile, withheldRefusal } from "./file.ts";
import type { Gathering } from "./gathering.ts";
import { listFolder } from "./listing.ts";
import { hasWildcard, matcherOf, slashed, splitGlob } from "./patterns.ts";

/** What a call's `paths` ask for. A path that starts with `!` takes files away from the folders and globs. */
export interface PathRequest {
  /** The folder that relative paths start from. */
  base: string;
  paths: string[];
  isExcluded(absolute: string): boolean;
  /** These read what was asked for by name, which may be a document, a picture or a recording. */
  readFile(path: string, realPath: string): Promise<InputFile>;
  readAddress(address: string): Promise<InputFile>;
  /** Whether a glob ends as a file that only `readFile` takes. */
  asksForMedia(glob: string): boolean;
}

/** A file, or a folder with the glob that narrows it. */
type Target = Place & { glob: string };

const isAddress = (path: string): boolean => /^https?:\/\//i.test(path);

export async function gatherPaths(context: FileContext, gathering: Gathering, request: PathRequest): Promise<void> {
  const { base, paths } = request;
  const local = paths.filter((path) => !isAddress(path));
  if (local.length > 0) await requireReadPermission(context, local);
  const targets = local.map((path) => targetOf(context, base, path));
  await requireAccess(context, targets);

  const seen = new Set<string>();
  for (const file of targets.filter(({ isFolder }) => !isFolder)) {
    if (seen.has(file.real)) continue;
    seen.add(file.real);
    const reason = await gathering.add(file, await request.readFile(file.path, file.real));
    if (reason) throw withheldRefusal(file.path, reason);
  }
  for (const address of paths.filter(isAddress)) gathering.files.push(await request.readAddress(address));
  for (const folder of targets.filter(({ isFolder }) => isFolder)) {
    await gatherFolder(context, gathering, folder, request, seen);
  }
}

function targetOf(context: FileContext, base: string, path: string): Target {
  const located = locate(context, base, path);
  if (!existsSync(located) && !hasWildcard(path)) throw fileRefusal(path, `does not exist in ${base}.`);
  const { folder: absolute, glob } = splitGlob(located);
  const isFolder = statSync(absolute).isDirectory();
  if (glob && !isFolder) throw fileRefusal(path, `does not exist in ${base}.`);
  return { path, absolute, real: realpathSync.native(absolute), isFolder, glob };
}

async function gatherFolder(
  context: FileContext,
  gathering: Gathering,
  target: Target,
  request: PathRequest,
  seen: Set<string>,
) {
  context.progress(`Reading ${target.path}`);
  const { names, ignored } = await listFolder(target.real, context.signal);
  const matches = target.glob ? matcherOf(join(target.absolute, target.glob)) : () => true;
  const fromBase = relative(request.base, target.absolute);
  const prefix = slashed(isAbsolute(fromBase) || fromBase.startsWith("..") ? target.absolute : fromBase);
  const isWanted = (absolute: string): boolean => matches(absolute) && !request.isExcluded(absolute);
  // A glob such as `*.pdf` asks for those files as plainly as their names would.
  const wantsMedia = request.asksForMedia(target.glob);

  let matched = 0;
  for (const name of names) {
    await context.screen.pause();
    const found = {
      path: posix.join(prefix, name),
      absolute: join(target.absolute, name),
      real: join(target.real, name),
    };
    if (!isWanted(found.absolute)) continue;
    matched++;
    if (seen.has(found.real)) continue;
    seen.add(found.real);
    let reason = context.screen.withholds(found) ?? (await gathering.addFromDisk(found));
    if (wantsMedia && reason === "binary") {
      reason = await gathering.add(found, await request.readFile(found.path, found.real));
    }
    if (reason) gathering.leaveOut(found.path, reason);
  }
  const mayHoldMatch = (name: string): boolean => name.endsWith("/") && target.glob.includes("**");
  const missed = ignored.filter((name) => mayHoldMatch(name) || isWanted(join(target.absolute, name)));
  for (const name of missed) gathering.leaveOut(posix.join(prefix, name), "ignored by git");
  if (matched > 0) return;
  const hint = missed.length > 0 ? " that git does not ignore. Name an ignored file or folder itself to send it" : "";
  throw fileRefusal(target.path, `${target.glob ? "matches" : "holds"} no file${hint}.`);
}
