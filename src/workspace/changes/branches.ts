// What a repository's branches are called, and which of them the others start from.

import type { Repository } from "./repository.ts";

export interface Branch {
  /** As a person writes it, such as `origin/main`. */
  name: string;
  /** Without its remote, such as `main`. */
  localName: string;
  commit: string;
}

/** Where the remote does not say which branch is its default. */
const USUAL_DEFAULTS = ["main", "master", "trunk", "develop"];

/** The branch that `written` names. `HEAD`, a tag and a hash name none. */
export async function branchNamed(repository: Repository, written: string): Promise<Branch | undefined> {
  if (written === "HEAD" || written === "@") return undefined;
  const ref = await repository.ask("rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", written);
  return ref ? (await branchesAt(repository, [ref]))[0] : undefined;
}

/** The default branch: the remotes' copies of it and the local one, of those that exist. A fork's own may be stale. */
export async function defaultBranches(repository: Repository): Promise<Branch[]> {
  const heads = (await repository.ask("for-each-ref", "--format=%(symref)", "refs/remotes/*/HEAD"))?.split("\n") ?? [];
  const head = heads.find((ref) => ref.startsWith("refs/remotes/origin/")) ?? heads[0] ?? "";
  const [, remote = "origin", declared] = /^refs\/remotes\/([^/]+)\/(.+)$/.exec(head) ?? [];
  const places = [...["upstream", "origin", remote].map((name) => `refs/remotes/${name}`), "refs/heads"];
  const names = declared ? [declared, ...USUAL_DEFAULTS] : USUAL_DEFAULTS;
  const refs = names.flatMap((name) => places.map((place) => `${place}/${name}`));
  const existing = await branchesAt(repository, [...new Set(refs)]);
  return existing.filter(({ localName }) => localName === existing[0]?.localName);
}

export const currentBranch = async (repository: Repository): Promise<string> =>
  (await repository.ask("branch", "--show-current")) || "HEAD";

/** Git would take the tag, with no more than a warning. */
export const isBranchAndTag = async (repository: Repository, name: string): Promise<boolean> =>
  (await repository.ask("show-ref", "--verify", "--quiet", `refs/tags/${name}`, `refs/heads/${name}`)) !== undefined;

/** In the order of `refs`, without those that are no branch. */
async function branchesAt(repository: Repository, refs: string[]): Promise<Branch[]> {
  const listed = String(await repository.run(["for-each-ref", "--format=%(refname) %(objectname)", "--", ...refs]));
  const commits = new Map(listed.split("\n").map((line) => line.split(" ") as [string, string]));
  return refs.flatMap((ref) => {
    const [, remote = "", localName] = /^refs\/(?:heads\/|remotes\/([^/]+\/))(.+)$/.exec(ref) ?? [];
    const commit = commits.get(ref);
    return localName && commit ? { name: remote + localName, localName, commit } : [];
  });
}
