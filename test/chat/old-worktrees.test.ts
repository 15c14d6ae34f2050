import { existsSync, mkdirSync, readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { AGY_MODEL, installFake } from "../support/fake-agent.ts";
import { sandbox } from "../support/fixtures.ts";
import { refuse } from "../support/gemini-api.ts";
import { startPi } from "../support/pi.ts";
import { repositoryIn } from "../support/repository.ts";
import { write } from "../support/sandbox.ts";

async function repository(options = {}) {
  const box = await sandbox(options);
  const { git, commit } = repositoryIn(box);
  commit({ "a.txt": "base\n" });
  return { box, git, folder: join(box.home, ".pi/gemini-acp/worktrees") };
}

test.each([
  { by: "Google", options: { script: () => refuse(400, "No.") }, error: "rejected" },
  { by: "the spending limit", options: { settings: { spendLimits: { daily: 0 } } }, error: "limit" },
  { by: "a personal sign-in", model: AGY_MODEL, error: "personal Google sign-in" },
])("a prompt refused by $by leaves no worktree or branch", async ({ options, model, error }) => {
  const { box, git, folder } = await repository(options);
  if (model) installFake(box, { flavour: "agy" });
  const pi = startPi(box, { model, args: ["--gemini-worktree"] });
  expect((await pi.ask("hello")).errorMessage).toContain(error);
  expect([readdirSync(folder), git("branch", "--list", "pi-gemini/*")]).toEqual([[], ""]);
  expect(await pi.command("/gemini-worktree")).toContain("makes a worktree on its next prompt");
});

test("prune deletes only old worktrees that hold no work, and only when told to", async () => {
  const { box, git, folder } = await repository();
  const pi = startPi(box, { args: ["--gemini-worktree"] });
  await pi.ask("hello");
  const [own] = readdirSync(folder);
  for (const name of ["clean", "edited", "detached", "recent"]) {
    git("worktree", "add", "-b", `pi-gemini/${name}`, join(folder, `p-${name}`));
  }
  write(join(folder, "p-edited/new.txt"), "work");
  git("-C", join(folder, "p-detached"), "commit", "--allow-empty", "--message=Work");
  git("-C", join(folder, "p-detached"), "checkout", "--detach", "main");
  mkdirSync(join(folder, "p-orphan"));
  const lastWeek = new Date(Date.now() - 7.5 * 86_400_000);
  for (const name of readdirSync(folder)) if (name !== "p-recent") utimesSync(join(folder, name), lastWeek, lastWeek);

  const list = await pi.command("/gemini-worktree list");
  for (const row of [
    `${own} +this chat`,
    "p-clean +7 days ago +nothing unmerged",
    "p-edited +7 days ago +1 unmerged file",
    "p-detached +7 days ago +unmerged work",
    "p-orphan +7 days ago +git cannot read it",
    "p-recent +today",
  ]) {
    expect(list).toMatch(new RegExp(row));
  }
  expect(await pi.command("/gemini-worktree prune")).toBe("Nothing was deleted.");
  pi.onDialog = () => ({ confirmed: true });
  expect(await pi.command("/gemini-worktree prune")).toBe("Deleted p-clean.");
  expect([existsSync(join(folder, "p-clean")), git("branch", "--list", "pi-gemini/clean")]).toEqual([false, ""]);
  expect(readdirSync(folder)).toHaveLength(5);
});
