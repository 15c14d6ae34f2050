// Turns the words that name a change into the two ends that git compares. Only ids that git resolved are passed on.

import { lstatSync } from "node:fs";
import { join } from "node:path";
import { ArgumentError } from "../../core/arguments.ts";
import { plural } from "../../core/text.ts";
import { fieldsOf } from "../git.ts";
import { type Branch, branchNamed, currentBranch, defaultBranches, isBranchAndTag } from "./branches.ts";
import type { Repository } from "./repository.ts";

export interface Comparison {
  /** For Gemini, and for the result. It reads after "the". */
  title: string;
  /** A commit's id, or the empty tree's. */
  from: string;
  /** A commit's id, `staged`, or `working` for the files on disk, untracked ones included. */
  to: string;
  /** Says how the change differs from one that the caller may have meant. */
  caution?: string;
}

/** A call's arguments of these names. */
export interface ChangeName {
  git?: string;
  base?: string;
}

const WORKING = /^(work(ing)?([ _-]?tree)?|uncommitted)$/i;
const STAGED = /^(--)?(staged|cached)$/i;
const LIKE_A_REVISION = /\w\.{2,3}\w|\w[~^]\d*$|^origin\/|^(?=.*\d)[\da-f]{7,}$/;
const RANGE = /^(.*?)(\.{2,3})(.*)$/s;
const NO_DEFAULT = "There is no default branch to compare with. For this branch's commits, give a base.";

export const isCommitted = ({ to }: Comparison): boolean => to !== "working" && to !== "staged";

export async function comparisonOf(repository: Repository, name: ChangeName): Promise<Comparison> {
  const [git = "", base] = [name.git?.trim(), name.base?.trim()];
  const uncommitted = WORKING.test(git) ? "working" : STAGED.test(git) ? "staged" : undefined;
  if (base) return sinceBase(repository, base, uncommitted ?? (git || "working"));
  if (uncommitted) return uncommittedWork(repository, uncommitted);
  if (!git) return workInHand(repository);
  const [, start = "", dots, end = ""] = RANGE.exec(git) ?? [];
  if (dots) return range(repository, start || "HEAD", dots, end || "HEAD");
  const branch = await branchNamed(repository, git);
  return branch ? branchWork(repository, branch) : oneCommit(repository, git);
}

/** Whether a word names a change, as `staged` and `main` do, or is plainly meant to, as a hash is. */
export async function namesChange(repository: Repository, word: string): Promise<boolean> {
  if (WORKING.test(word) || STAGED.test(word) || LIKE_A_REVISION.test(word)) return true;
  const ends = word.split(/\.{2,3}/).filter(Boolean);
  return ends.length > 0 && (await Promise.all(ends.map((end) => findCommit(repository, end)))).every(Boolean);
}

async function uncommittedWork(repository: Repository, to: "working" | "staged"): Promise<Comparison> {
  const from = (await findCommit(repository, "HEAD")) ?? (await emptyTree(repository));
  return { title: to === "staged" ? "staged changes" : "uncommitted changes", from, to };
}

/** With nothing named: the uncommitted work, or if there is none, this branch's. */
async function workInHand(repository: Repository): Promise<Comparison> {
  const [working, bases] = await Promise.all([uncommittedWork(repository, "working"), defaultBranches(repository)]);
  const name = await currentBranch(repository);
  const others = bases.filter((base) => base.name !== name);
  if (bases.length === 0 && !(await hasUncommittedWork(repository))) return { ...working, caution: NO_DEFAULT };
  if (!others[0]) return working;
  if (!(await hasUncommittedWork(repository))) return sinceParting(repository, others, name, working.from);
  const ahead = await countCommits(repository, working.from, ...others.map(({ commit }) => `^${commit}`));
  if (ahead === 0) return working;
  const caution = `This leaves out ${plural(ahead, "commit")} of ${name}. For all its work, give ${others[0].name} as the base.`;
  return { ...working, caution };
}

/** A branch's own work, or if it is the default branch, the work of the one that is checked out. */
async function branchWork(repository: Repository, branch: Branch): Promise<Comparison> {
  const bases = await defaultBranches(repository);
  if (bases.length === 0) {
    const rule = `is needed, since there is no default branch to tell where ${branch.name} started`;
    throw new ArgumentError("base", rule, { git: branch.name, base: "production" });
  }
  const current = await currentBranch(repository);
  const isBase = bases.some(({ localName }) => localName === branch.localName);
  const others = [...bases, branch].filter(({ name }) => name !== current);
  const comparison = isBase
    ? await sinceParting(
        repository,
        others.length > 0 ? others : [branch],
        current,
        await commitNamed(repository, "HEAD"),
      )
    : await sinceParting(repository, bases, branch.name, branch.commit);
  if ((!isBase && branch.name !== current) || !(await hasUncommittedWork(repository))) return comparison;
  const caution = `This leaves out the uncommitted work. To include it, give only ${bases[0]?.localName} as the base.`;
  return { ...comparison, caution };
}

/** Of a branch's local and remote copies either may be ahead, and git picks the later parting. */
async function sinceParting(repository: Repository, bases: Branch[], name: string, to: string): Promise<Comparison> {
  const from = await mergeBase(repository, to, ...bases.map(({ commit }) => commit));
  return { title: `changes in ${bases.at(-1)?.name}...${name}`, from, to };
}

async function sinceBase(repository: Repository, base: string, end: string): Promise<Comparison> {
  if (RANGE.test(end)) throw new ArgumentError("base", "cannot go with a range, which has its own", { base });
  const start = await commitNamed(repository, base, "base");
  if (end !== "working" && end !== "staged") return range(repository, base, "...", end);
  const from = await mergeBase(repository, await commitNamed(repository, "HEAD"), start);
  return { title: `changes since ${base}, ${end === "staged" ? end : "uncommitted"} work included`, from, to: end };
}

async function range(repository: Repository, start: string, dots: string, end: string): Promise<Comparison> {
  const [from, to] = await Promise.all([commitNamed(repository, start), commitNamed(repository, end)]);
  const title = `changes in ${abbreviated(start)}${dots}${abbreviated(end)}`;
  if (dots === "...") return { title, from: await mergeBase(repository, to, from), to };
  const behind = await countCommits(repository, from, `^${to}`);
  if (behind === 0) return { title, from, to };
  const caution =
    `${start} has ${plural(behind, "commit")} that ${end} lacks, and two dots show that work as undone. ` +
    `For the work of ${end} alone, write three: ${start}...${end}`;
  return { title, from, to, caution };
}

async function oneCommit(repository: Repository, name: string): Promise<Comparison> {
  const to = await commitNamed(repository, name);
  const parent = await findCommit(repository, `${to}^`);
  // In a shallow clone the oldest commit seems to have no parent, and would seem to add every file.
  if (!parent && /^parent /m.test(String(await repository.run(["cat-file", "commit", to])))) {
    throw invalid("git", "names a commit whose parent this shallow clone lacks. Run git fetch --deepen 1");
  }
  return { title: `commit ${name}`, from: parent ?? (await emptyTree(repository)), to };
}

const abbreviated = (name: string): string => (/^[\da-f]{40,}$/.test(name) ? name.slice(0, 12) : name);

const invalid = (argument: string, rule: string): ArgumentError =>
  new ArgumentError(argument, rule, argument === "base" ? { base: "main" } : { git: "main...HEAD" });

async function findCommit(repository: Repository, name: string): Promise<string | undefined> {
  const id = await repository.ask("rev-parse", "--verify", "--end-of-options", `${name}^{commit}`);
  return id && /^[\da-f]+$/.test(id) ? id : undefined;
}

async function commitNamed(repository: Repository, name: string, argument = "git"): Promise<string> {
  const id = await findCommit(repository, name);
  if (id && (await isBranchAndTag(repository, name))) {
    throw new ArgumentError(argument, `names both a branch and a tag. Write heads/${name} or tags/${name}`, {
      [argument]: `heads/${name}`,
    });
  }
  if (id) return id;
  const kinds = argument === "git" ? '"working", "staged", a branch, a commit or a range' : "a branch or a commit";
  throw invalid(argument, `takes ${kinds}, and this repository has no "${name}"`);
}

async function mergeBase(repository: Repository, ...commits: string[]): Promise<string> {
  const id = await repository.ask("merge-base", ...commits);
  if (id) return id;
  const isShallow = (await repository.ask("rev-parse", "--is-shallow-repository")) === "true";
  const fix = isShallow ? " in this shallow clone. Run git fetch --unshallow" : ". Compare them with two dots";
  throw invalid("The change", `is between commits with no common ancestor${fix}`);
}

const countCommits = async (repository: Repository, ...revisions: string[]): Promise<number> =>
  Number((await repository.ask("rev-list", "--count", ...revisions)) ?? 0);

const emptyTree = async (repository: Repository): Promise<string> =>
  String(await repository.run(["hash-object", "-t", "tree", "--stdin"])).trim();

/** A nested checkout is no work of this one, and nor is an empty new file, which `> review.sarif` has just made. */
async function hasUncommittedWork({ run, top }: Repository): Promise<boolean> {
  const flags = ["--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty"];
  return fieldsOf(await run(["status", ...flags])).some((entry) => {
    if (!entry.startsWith("??")) return true;
    return !entry.endsWith("/") && Boolean(lstatSync(join(top, entry.slice(3)), { throwIfNoEntry: false })?.size);
  });
}
