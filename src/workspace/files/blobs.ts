// Reads files out of git's store, many with one process.
import { gitFailure, runGit } from "../git.ts";

const catFile = (repository: string, flag: string, ids: string[], signal?: AbortSignal): Promise<Buffer> =>
  runGit(repository, ["cat-file", "--buffer", `${flag}=%(objectsize)`], { signal, input: `${ids.join("\n")}\n` });

/** An object that this clone lacks is left out. */
export async function sizesOfBlobs(
  repository: string,
  ids: string[],
  signal?: AbortSignal,
): Promise<Map<string, number>> {
  if (ids.length === 0) return new Map();
  const sizes = String(await catFile(repository, "--batch-check", ids, signal)).split("\n");
  return new Map(ids.map((id, index) => [id, Number(sizes[index])] as const).filter(([, size]) => size >= 0));
}

export async function readBlobs(repository: string, ids: string[], signal?: AbortSignal): Promise<Map<string, Buffer>> {
  const blobs = new Map<string, Buffer>();
  if (ids.length === 0) return blobs;
  const output = await catFile(repository, "--batch", ids, signal);
  let at = 0;
  for (const id of ids) {
    const start = output.indexOf("\n", at) + 1;
    const size = Number(output.toString("latin1", at, start));
    if (Number.isNaN(size)) throw gitFailure(`This clone lacks the object ${id}. Fetch it, and try again.`);
    blobs.set(id, output.subarray(start, start + size));
    at = start + size + 1;
  }
  return blobs;
}
