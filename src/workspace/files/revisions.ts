// Turns a call's `git` argument into what `git diff` compares. Only ids that git itself resolved are passed on.

import { ArgumentError } from "../../core/arguments.ts";
import { askGit, runGit } from "../git.ts";

export interface Comparison {
  /** For Gemini, and for the result. */
  title: string;
  diffArguments: string[];
  /** The new side is the files on disk, untracked ones included. */
  isWorkingTree: boolean;
  /** Both sides are commits, so comparing them again gives the same change. */
  isFixed?: boolean;
}

const WORKING = /^(work(ing)?([ _-]?tree)?|uncommitted)$/i;
const STAGED = /^(--)?(staged|cached)$/i;

export async function comparisonOf(repository: string, written: string, signal?: AbortSignal): Promise<Comparison> {
  const find = (name: string) =>
    askGit(repository, ["rev-parse", "--verify", "--end-of-options", `${name}^{commit}`], { signal });
  const invalid = (rule: string) => new ArgumentError("git", rule, { git: "main...HEAD" });
  const commit = async (name: string): Promise<string> => {
    const id = await find(name || "HEAD");
    if (id && /^[\da-f]+$/.test(id)) return id;
    throw invalid(`takes "working", "staged", a commit or a range, and this repository has no "${name || "HEAD"}"`);
  };
  const emptyTree = async () =>
    String(await runGit(repository, ["hash-object", "-t", "tree", "--stdin"], { signal })).trim();
  const head = async () => (await find("HEAD")) ?? emptyTree();

  if (WORKING.test(written))
    return { title: "uncommitted changes", diffArguments: [await head()], isWorkingTree: true };
  if (STAGED.test(written)) {
    return { title: "staged changes", diffArguments: ["--cached", await head()], isWorkingTree: false };
  }
  const [, from = "", dots, to = written] = /^(.*?)(\.{2,3})(.*)$/s.exec(written) ?? [];
  const target = await commit(to);
  if (!dots) {
    const parent = await find(`${target}^`);
    // In a shallow clone the oldest commit seems to have no parent, and would seem to add every file.
    const isCutOff =
      !parent && /^parent /m.test(String(await runGit(repository, ["cat-file", "commit", target], { signal })));
    if (isCutOff) throw invalid("names a commit whose parent this shallow clone lacks. Run git fetch --deepen 1");
    return {
      title: `commit ${written}`,
      diffArguments: [parent ?? (await emptyTree()), target],
      isWorkingTree: false,
      isFixed: true,
    };
  }
  const start = await commit(from);
  const base = dots === ".." ? start : await askGit(repository, ["merge-base", start, target], { signal });
  if (!base) throw invalid("names commits with no common ancestor. Use two dots, or fetch more of the history");
  return { title: `changes in ${written}`, diffArguments: [base, target], isWorkingTree: false, isFixed: true };
}
