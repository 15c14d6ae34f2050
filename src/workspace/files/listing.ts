// Lists the files in a folder. Git does the listing, since it alone knows every rule by which a user ignores a file.
import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { askGit, fieldsOf, runGit } from "../git.ts";

/** Names are relative to the folder, with `/`. An ignored folder is listed once, and ends with `/`. */
export interface Listing {
  names: string[];
  ignored: string[];
}

const SUBMODULE_MODE = "160000";

/** A folder that is itself ignored, such as `node_modules/x`, was asked for by name, so only its own rules apply. */
export async function listFolder(folder: string, signal?: AbortSignal): Promise<Listing> {
  const [prefix, ignoredName] = await Promise.all([
    askGit(folder, ["rev-parse", "--show-prefix"], { signal }),
    askGit(folder, ["check-ignore", "."], { signal }),
  ]);
  // At the top of a repository, a rule such as `*` matches `.` too.
  if (prefix === "" || (prefix !== undefined && ignoredName === undefined)) return listWith(folder, [], signal);
  const emptyRepository = await mkdtemp(join(tmpdir(), "pi-gemini-listing-"));
  try {
    await runGit(emptyRepository, ["init", "--bare", "--quiet", "--template="], { signal });
    return await listWith(folder, [`--git-dir=${emptyRepository}`, "--work-tree=."], signal);
  } finally {
    await rm(emptyRepository, { recursive: true, force: true });
  }
}

async function listWith(folder: string, repository: string[], signal?: AbortSignal): Promise<Listing> {
  const list = async (...flags: string[]): Promise<string[]> =>
    fieldsOf(await runGit(folder, [...repository, "ls-files", "-z", "--exclude-standard", ...flags], { signal }));
  const [staged, untracked, ignored] = await Promise.all([
    list("--stage"),
    list("--others"),
    list("--others", "--ignored", "--directory"),
  ]);
  const tracked = staged.map((row) => row.slice(row.indexOf("\t") + 1) + (row.startsWith(SUBMODULE_MODE) ? "/" : ""));
  const entries = [...new Set([...tracked, ...untracked])].sort();
  let listing = { names: entries.filter((name) => !name.endsWith("/")), ignored };
  // Git names a repository within another, and does not enter it.
  for (const nested of entries.filter((name) => name.endsWith("/") && existsSync(join(folder, name, ".git")))) {
    const inner = await listWith(join(folder, nested), [], signal);
    listing = {
      names: listing.names.concat(inner.names.map((name) => nested + name)),
      ignored: listing.ignored.concat(inner.ignored.map((name) => nested + name)),
    };
  }
  return listing;
}
