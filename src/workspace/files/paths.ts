// Gathers the files, folders, globs and addresses in a call's `paths`.
import { existsSync, realpathSync, statSync } from "node:fs";
import { isAbsolute, join, posix, relative } from "node:path";
import type { Call } from "../../toolbox/call.ts";
import { locate, type Place, requireAccess, requireReadPermission } from "./access.ts";
import { fileRefusal } from "./file.ts";
import type { Gathering } from "./gathering.ts";
import type { Input } from "./input.ts";
import { listFolder } from "./listing.ts";
import { readAddress, readNamedFile } from "./named-file.ts";
import { hasWildcard, matcherOf, slashed, splitGlob } from "./patterns.ts";
import { isNamedForReader } from "./readers.ts";

/** What a call's `paths` ask for. A path that starts with `!` takes files away from the folders and globs. */
export interface PathRequest {
  /** The folder that relative paths start from. */
  base: string;
  paths: string[];
  isExcluded(absolute: string): boolean;
  range: Input["range"];
}

/** A file, or a folder with the glob that narrows it. */
type Target = Place & { glob: string };

const isAddress = (path: string): boolean => /^https?:\/\//i.test(path);

export async function gatherPaths(call: Call, gathering: Gathering, request: PathRequest): Promise<void> {
  const { base, paths, range } = request;
  const local = paths.filter((path) => !isAddress(path));
  if (local.length > 0) await requireReadPermission(call, local);
  const targets = local.map((path) => targetOf(call, base, path));
  await requireAccess(call, targets);

  const seen = new Set<string>();
  for (const { path, real } of targets.filter(({ isFolder }) => !isFolder)) {
    if (!seen.has(real)) gathering.add(await readNamedFile(call, { path, realPath: real, range }));
    seen.add(real);
  }
  for (const address of paths.filter(isAddress)) gathering.add(await readAddress(call, address, range));
  for (const folder of targets.filter(({ isFolder }) => isFolder)) {
    await gatherFolder(call, gathering, folder, request, seen);
  }
}

function targetOf(call: Call, base: string, path: string): Target {
  const located = locate(call, base, path);
  if (!existsSync(located) && !hasWildcard(path)) throw fileRefusal(path, `does not exist in ${base}.`);
  const { folder: absolute, glob } = splitGlob(located);
  const isFolder = statSync(absolute).isDirectory();
  if (glob && !isFolder) throw fileRefusal(path, `does not exist in ${base}.`);
  return { path, absolute, real: realpathSync.native(absolute), isFolder, glob };
}

async function gatherFolder(call: Call, gathering: Gathering, target: Target, request: PathRequest, seen: Set<string>) {
  call.progress(`Reading ${target.path}`);
  const { names, ignored } = await listFolder(call, target.real);
  const matches = target.glob ? matcherOf(join(target.absolute, target.glob)) : () => true;
  const fromBase = relative(request.base, target.absolute);
  const prefix = slashed(isAbsolute(fromBase) || fromBase.startsWith("..") ? target.absolute : fromBase);
  const isWanted = (absolute: string): boolean => matches(absolute) && !request.isExcluded(absolute);
  // A glob such as `*.pdf` asks for those files as plainly as their names would.
  const wantsMedia = isNamedForReader(target.glob);

  let matched = 0;
  for (const name of names) {
    await gathering.yieldIfDue();
    const found = {
      path: posix.join(prefix, name),
      absolute: join(target.absolute, name),
      real: join(target.real, name),
    };
    if (!isWanted(found.absolute)) continue;
    matched++;
    if (seen.has(found.real)) continue;
    seen.add(found.real);
    const reason = gathering.reasonByName(found) ?? gathering.addFromDisk(found);
    if (wantsMedia && (reason === "binary" || reason === "not UTF-8")) {
      gathering.add(await readNamedFile(call, { path: found.path, realPath: found.real, range: request.range }));
    } else if (reason) gathering.leaveOut(found.path, reason);
  }
  const mayHoldMatch = (name: string): boolean => name.endsWith("/") && target.glob.includes("**");
  const missed = ignored.filter((name) => mayHoldMatch(name) || isWanted(join(target.absolute, name)));
  for (const name of missed) gathering.leaveOut(posix.join(prefix, name), "ignored by git");
  if (matched > 0) return;
  const hint = missed.length > 0 ? " that git does not ignore. Name an ignored file or folder itself to send it" : "";
  throw fileRefusal(target.path, `${target.glob ? "matches" : "holds"} no file${hint}.`);
}
