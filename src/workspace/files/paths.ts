// Gathers the files, folders, globs and addresses in a call's `paths`.

import type { FileContext } from "./context.ts";
import { type InputFile, withheldRefusal } from "./file.ts";
import type { Gathering } from "./gathering.ts";
import { isLockFile } from "./lock-files.ts";
import { filesIn, isAddress, type Paths, type Target, targetsOf } from "./targets.ts";

export interface PathRequest extends Paths {
  /** These read what was asked for by name, which may be a document, a picture or a recording. */
  readFile(path: string, realPath: string): Promise<InputFile>;
  readAddress(address: string): Promise<InputFile>;
  /** Whether a glob ends as a file that only `readFile` takes. */
  asksForMedia(glob: string): boolean;
}

export async function gatherPaths(context: FileContext, gathering: Gathering, request: PathRequest): Promise<void> {
  const { base, paths } = request;
  const local = paths.filter((path) => !isAddress(path));
  const targets = await targetsOf(context, base, local);

  const seen = new Set<string>();
  for (const file of targets.filter(({ isFolder }) => !isFolder)) {
    if (seen.has(file.real)) continue;
    seen.add(file.real);
    const reason = await gathering.add(file, await request.readFile(file.path, file.real));
    if (reason) throw withheldRefusal(file.path, reason);
  }
  for (const address of paths.filter(isAddress)) gathering.files.push(await request.readAddress(address));
  // Globs go first, since one may ask for a file that a folder would leave out.
  const folders = targets.filter(({ isFolder }) => isFolder).sort((a, b) => Number(!a.glob) - Number(!b.glob));
  for (const folder of folders) {
    await gatherFolder(context, gathering, folder, request, seen);
  }
}

async function gatherFolder(
  context: FileContext,
  gathering: Gathering,
  target: Target,
  request: PathRequest,
  seen: Set<string>,
) {
  context.progress(`Reading ${target.path}`);
  const { files, ignored } = await filesIn(context, target, request);
  // A glob such as `*.pdf` asks for those files as plainly as their names would.
  const wantsMedia = request.asksForMedia(target.glob);
  const wantsLockFiles = isLockFile(target.glob);

  for (const found of files) {
    await context.screen.pause();
    if (seen.has(found.real)) continue;
    seen.add(found.real);
    const unwanted = isLockFile(found.path) && !wantsLockFiles ? "lock files" : undefined;
    let reason = context.screen.withholds(found) ?? unwanted ?? (await gathering.addFromDisk(found));
    if (wantsMedia && reason === "binary") {
      reason = await gathering.add(found, await request.readFile(found.path, found.real));
    }
    if (reason) gathering.leaveOut(found.path, reason);
  }
  for (const path of ignored) gathering.leaveOut(path, "ignored by git");
}
