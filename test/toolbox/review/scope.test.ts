import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { argumentsOfWords } from "../../../src/features/review/words.ts";
import { openToolbox } from "../../support/toolbox.ts";
import { finds, openReviews } from "./support.ts";

/** `topic` has two commits of its own, and `main` a newer one. */
async function onBranch() {
  const opened = await openReviews();
  const { git, commit, review } = opened;
  commit({ "first.ts": "FIRST\n" });
  git("switch", "--create", "topic");
  commit({ "one.ts": "ONE\n" });
  git("tag", "v1");
  commit({ "gen/two.ts": "TWO\n" });
  git("switch", "main");
  commit({ "theirs.ts": "THEIRS\n" });
  git("switch", "topic");
  const seen = async (args?: object) =>
    (await review(args)).prompt
      .match(/(?<=\|)[+-][A-Z]+$/gm)
      ?.sort()
      .join(" ");
  return { ...opened, seen };
}

test("a branch's name means its own work, and a commit's means that commit", async () => {
  const { git, save, review, seen } = await onBranch();
  save({ "review.sarif": "" });
  for (const name of [undefined, "main", "topic", "main...HEAD"])
    expect(await seen({ git: name }), name).toBe("+ONE +TWO");
  expect([await seen({ git: "HEAD" }), await seen({ git: "v1" })]).toEqual(["+TWO", "+ONE"]);
  expect(await seen({ paths: ["!gen"] })).toBe("+ONE");
  expect((await review({ git: "main" })).text).toMatch(
    /^Reviewed the changes in main\.\.\.topic: 2 commits, 2 files, \+2 -0 lines\./,
  );
  expect((await review({ git: "main..HEAD" })).text).toMatch(/main has 1 commit that HEAD lacks.*main\.\.\.HEAD/);
  git("switch", "main");
  expect(await seen({ git: "topic" })).toBe("+ONE +TWO");
});

test("base takes the uncommitted work too, and a review that leaves either kind out says so", async () => {
  const { save, review, seen } = await onBranch();
  save({ "new.ts": "NEW\n" });
  expect([await seen({ base: "main" }), await seen()]).toEqual(["+NEW +ONE +TWO", "+NEW"]);
  expect((await review()).text).toContain("This leaves out 2 commits of topic");
  expect((await review({ git: "main" })).text).toContain("This leaves out the uncommitted work");
  expect((await review({ base: "mian" })).text).toMatch(/base takes a branch or a commit.*no "mian"/);
});

test("the default branch is the one that the remote names, by whichever copy of it is newer", async () => {
  const { git, commit, seen } = await onBranch();
  git("branch", "--move", "main", "production");
  git("update-ref", "refs/remotes/origin/production", "production~1");
  git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/production");
  git("switch", "--create", "next", "production");
  commit({ "next.ts": "NEXT\n" });
  expect(await seen()).toBe("+NEXT");
  git("switch", "production");
  expect(await seen()).toBe("+THEIRS");
  git("update-ref", "refs/remotes/origin/production", "production");
  git("reset", "--hard", "HEAD~1");
  git("switch", "next");
  expect(await seen({ git: "production" })).toBe("+NEXT");
});

test("nothing to review is never a clean review", async () => {
  const { save, commit, review } = await openReviews();
  commit({ "a.ts": "A" });
  const results = [await review(), await review({ git: "main" })];
  save({ ".env": "KEY=1", "vendor/lib.js": "entry\n".repeat(900) });
  results.push(await review(), await review({ diff: "--- a/.env\n+++ b/.env\n@@ -0,0 +1 @@\n+KEY=1\n" }));
  for (const { text, details, data, requests } of results) {
    expect([text, details.status, data.findings, requests]).toEqual([
      expect.stringMatching(/^Nothing was reviewed\./),
      "needs_attention",
      undefined,
      [],
    ]);
  }
});

test("a worktree or a nested repository is named by cwd or by a path, and keeps the project's denied paths", async () => {
  const { box, git, save, commit, review } = await openReviews();
  commit({ "a.ts": "A\n" });
  git("worktree", "add", "--quiet", ".trees/inner");
  git("worktree", "add", "--quiet", "../beside");
  git("init", "--quiet", "nested");
  for (const folder of [".trees/inner", "../beside"])
    save({ [`${folder}/src/b.ts`]: "SENT\n", [`${folder}/clients/c.ts`]: "KEPT\n" });
  save({ "nested/src/b.ts": "SENT\n" });
  for (const folder of [".trees/inner", "../beside", "nested"]) {
    for (const args of [{ cwd: folder }, { paths: [folder] }, { git: "working", paths: [join(folder, "src")] }]) {
      const { prompt, text } = await review(args);
      expect([prompt.match(/SENT|KEPT/g), text]).toEqual([["SENT"], expect.stringContaining(`changes of ${folder}`)]);
    }
  }
  git("init", "--quiet", "../stranger");
  expect((await review({ cwd: join(box.project, "../stranger") })).text).toContain("not a folder within");
});

test("a pasted diff is narrowed by paths, and anchors though git has quoted or prefixed its names", async () => {
  const { git, save, commit, review } = await openReviews(() =>
    finds({ file: "src/ö d.ts", line: 9, quote: "fault();" }),
  );
  commit({ "src/ö d.ts": "one();\n", "gen/b.ts": "1\n" });
  save({ "src/ö d.ts": "one();\nfault();\n", "gen/b.ts": "GENERATED\n" });
  for (const setting of ["core.quotePath=true", "diff.mnemonicPrefix=true", "diff.noprefix=true", "color.ui=always"]) {
    const { data, prompt } = await review({ diff: git("-c", setting, "diff"), paths: ["!gen"] });
    expect(data.findings, setting).toMatchObject([{ file: "src/ö d.ts", line: 2, check: "found" }]);
    expect([data.reviewed.files, data.reviewed.added, prompt.includes("GENERATED")]).toEqual([1, 1, false]);
  }
});

test("a person's first word is an instruction, unless it names a change", async () => {
  const { box, runtime } = await onBranch();
  const meant = (line: string) => argumentsOfWords({ runtime, cwd: box.project }, line);
  expect(await meant("look for races")).toMatchObject({ git: undefined, prompt: "look for races" });
  expect(await meant("hmm... any races?")).toMatchObject({ git: undefined });
  expect(await meant("main look for races")).toMatchObject({ git: "main", prompt: "look for races" });
  for (const git of ["mian...HEAD", "HEAD~9", "0123abc"]) expect(await meant(git)).toMatchObject({ git });
  expect(await meant("--base main races --path '!my gen' --dry-run")).toMatchObject({
    base: "main",
    prompt: "races",
    paths: ["!my gen"],
    dryRun: true,
  });
});

test("a name that is both a branch and a tag is refused, and a detached HEAD is reviewed as a branch is", async () => {
  const { git, review, seen } = await onBranch();
  git("branch", "--move", "main", "master");
  git("tag", "master", "v1");
  for (const args of [{ git: "master" }, { base: "master" }, { git: "master...HEAD" }]) {
    expect((await review(args)).text).toContain("Write heads/master or tags/master");
  }
  git("switch", "--detach");
  expect([await seen({ git: "heads/master" }), await seen(), await seen({ git: "tags/master" })]).toEqual([
    "+ONE +TWO",
    "+ONE +TWO",
    "+ONE",
  ]);
});

test("a branch that merged the base shows its own work alone: odd names, a deletion and a submodule", async () => {
  const { git, commit, review, seen } = await onBranch();
  git("merge", "--no-edit", "main");
  git("rm", "first.ts");
  commit({ 'a "b"\t*.ts': "QUOTED\r\n", "-n\nl.ts": "BROKEN\n" });
  git("update-index", "--add", "--cacheinfo", `160000,${git("rev-parse", "HEAD")},library`);
  git("commit", "--message=Add a library");
  expect(await seen({ git: "main" })).toBe("+BROKEN +ONE +QUOTED +TWO -FIRST");
  expect((await review({ git: "main" })).text).toContain("Left out (submodules): library.");
});

test("a change with nothing to read is partial, whatever kept its files out", async () => {
  const { commit, review } = await openReviews();
  commit({ "src/a.ts": "A" });
  for (const [files, paths] of [
    [{ "logo.png": Buffer.from([137, 0, 0]) }],
    [{ "a.md": "1" }, ["src"]],
    [{}],
    [{ ".env": "KEY=1" }],
  ]) {
    commit(files);
    const { data, details } = await review({ git: "HEAD", paths });
    expect([data.text, details.status]).toEqual([expect.stringMatching(/^Nothing was reviewed/), "needs_attention"]);
  }
});

test("a change that hides code or rules by an ignore file, or by a move from an excluded path, is partial", async () => {
  const { git, commit, review } = await openReviews();
  commit({ ".aiexclude": "old.ts\n", "REVIEW.md": "KEPT", "gen/g.ts": "KEPT moved" });
  commit({ "old.ts": "KEPT", "a.ts": "1" });
  expect((await review({ git: "HEAD" })).details.status).toBe("ok");
  git("mv", "gen/g.ts", "g.ts");
  commit({ ".geminiignore": "new.ts\nREVIEW.md\n", "new.ts": "KEPT new", "old.ts": "KEPT 2", "a.ts": "2" });
  const { details, prompt } = await review({ git: "HEAD", paths: ["!gen"] });
  expect(details.gaps.map(({ message }) => message)).toEqual([
    "Left out (moved from an excluded path): g.ts.",
    "Left out (by an ignore file that the change edits): new.ts, REVIEW.md.",
  ]);
  expect(prompt).not.toContain("KEPT");
});

test("the default branch is found on a remote of any name, and a fork's branch starts at upstream's copy", async () => {
  const { git, review, seen } = await onBranch();
  git("update-ref", "refs/remotes/origin/main", "main~");
  git("update-ref", "refs/remotes/upstream/main", "main");
  git("branch", "--delete", "--force", "main");
  git("rebase", "upstream/main");
  expect(await seen()).toBe("+ONE +TWO");

  git("update-ref", "refs/remotes/work/prod", "upstream/main");
  for (const remote of ["origin", "upstream"]) git("update-ref", "-d", `refs/remotes/${remote}/main`);
  expect((await review()).text).toContain("no default branch");
  git("symbolic-ref", "refs/remotes/work/HEAD", "refs/remotes/work/prod");
  expect([await seen(), await seen({ git: "work/prod" })]).toEqual(["+ONE +TWO", "+ONE +TWO"]);
});

test("a blank path names no file, in any tool", async () => {
  const { seen, use, api } = await onBranch();
  await use("gemini_ask", { prompt: "Hello", paths: [""] });
  expect(api.requests[0].prompt).not.toContain("FIRST");
  expect(await seen({ git: " ", paths: [" "] })).toBe("+ONE +TWO");
});

test("a staged change with an unresolved conflict is partial", async () => {
  const { git, commit, review } = await onBranch();
  commit({ "theirs.ts": "OURS\n" });
  git("switch", "main");
  expect(() => git("merge", "topic")).toThrow();
  const { details, prompt } = await review({ git: "staged" });
  expect([prompt, details.gaps]).toMatchObject([
    expect.stringContaining("+ONE"),
    [{ message: "Left out (unresolved conflicts): theirs.ts." }],
  ]);
});

test("the index that a git hook is given counts only for the hook's own checkout", async () => {
  const { git, save, seen } = await onBranch();
  git("worktree", "add", "inner", "main");
  save({ "inner/first.ts": "INNER\n" });
  vi.stubEnv("GIT_INDEX_FILE", ".git/index");
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await seen({ cwd: "inner" })).toBe("+INNER -FIRST");
});

test("a dry run under flex gives half the price", async () => {
  const priceOn = async (serviceTier: string) => {
    const { use } = await openToolbox({ settings: { serviceTier } });
    return (await use("gemini_ask", { prompt: "Why?", dryRun: true })).details.data.estimate.dollars;
  };
  expect((await priceOn("flex")) / (await priceOn("standard"))).toBeCloseTo(0.5);
});
