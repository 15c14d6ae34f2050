// The files of a folder as they are on disk, in the index or in a commit. Nothing here is screened.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { pacer } from "../../core/pacer.ts";
import { readBlobs, sizesOfBlobs } from "../files/blobs.ts";
import { readFromDisk } from "../files/disk.ts";
import { listFolder } from "../files/listing.ts";
import { fieldsOf, runGit } from "../git.ts";

export const MAX_FILE_MEGABYTES = 4;
const MAX_FILE_BYTES = MAX_FILE_MEGABYTES * 1e6;
const BATCH_BYTES = 16e6;
const NOT_FILES: Record<string, Unread> = { "120000": "links", "160000": "submodule" };

export type Unread = "links" | "submodule" | "too large" | "unreadable";

export interface Snapshot {
  /** Relative to the folder, with `/`. What git ignores is not among them. */
  names: string[];
  /** Takes only what is in `names`, and follows no link. */
  read<File extends { name: string }>(files: File[]): AsyncIterable<[File, Buffer | Unread]>;
}

/** `folder` has no link in its path. `revision` is "working", "staged", or an id that git resolved. */
export async function snapshotOf(folder: string, revision: string, signal?: AbortSignal): Promise<Snapshot> {
  if (revision !== "working") return inGit(folder, revision, signal);
  return filesOnDisk(folder, (await listFolder(folder, signal)).names, signal);
}

/** A name may also be absolute, with no link among its folders. */
export async function filesOnDisk(folder: string, listed: string[], signal?: AbortSignal): Promise<Snapshot> {
  const pause = pacer(signal);
  const names: string[] = [];
  for (const name of listed) {
    await pause();
    // Git also lists a file that has been deleted since it was added.
    if (existsSync(resolve(folder, name))) names.push(name);
  }
  return {
    names,
    async *read(files) {
      for (const file of files)
        yield [file, readFromDisk(resolve(folder, file.name), (size) => size <= MAX_FILE_BYTES)];
    },
  };
}

async function inGit(folder: string, revision: string, signal?: AbortSignal): Promise<Snapshot> {
  const command = revision === "staged" ? ["ls-files", "-z", "--stage"] : ["ls-tree", "-z", "-r", revision];
  const objects = new Map(
    fieldsOf(await runGit(folder, command, { signal })).map((row) => {
      const [, mode = "", id = "", name = ""] = /^(\d+) (?:\w+ )?([\da-f]{40,}).*?\t(.*)$/s.exec(row) ?? [];
      return [name, { id, unread: NOT_FILES[mode] }];
    }),
  );
  const idOf = ({ name }: { name: string }): string => objects.get(name)?.id ?? "";
  async function* readBatch<File extends { name: string }>(files: File[]): AsyncIterable<[File, Buffer | Unread]> {
    const blobs = await readBlobs(folder, files.map(idOf), signal);
    for (const file of files) yield [file, blobs.get(idOf(file)) ?? "unreadable"];
  }
  return {
    names: [...objects.keys()],
    async *read(files) {
      const sizes = await sizesOfBlobs(folder, files.map(idOf), signal);
      const batch: typeof files = [];
      let batchBytes = 0;
      for (const file of files) {
        const size = sizes.get(idOf(file));
        const unread = objects.get(file.name)?.unread;
        if (unread || size === undefined) yield [file, unread ?? "unreadable"];
        else if (size > MAX_FILE_BYTES) yield [file, "too large"];
        else {
          batch.push(file);
          batchBytes += size;
        }
        if (batchBytes < BATCH_BYTES) continue;
        yield* readBatch(batch.splice(0));
        batchBytes = 0;
      }
      yield* readBatch(batch);
    },
  };
}
