import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { expect, test } from "vitest";
import { chatSettings, obey, order } from "../support/chat.ts";
import { sandbox } from "../support/fixtures.ts";
import { startPi } from "../support/pi.ts";
import { write } from "../support/sandbox.ts";

test("a native chat works in its own worktree: found on resume, shown, merged and discarded only when asked", async () => {
  const box = await sandbox({ settings: chatSettings({ tools: "native" }, { isolation: "worktree" }), script: obey });
  const cwd = join(box.root, "mein Bücher 本");
  const git = (...args: string[]) => execaSync("git", args, { cwd, env: box.env, extendEnv: false }).stdout;
  write(join(box.home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n");
  write(join(cwd, "é.txt"), "base\n");
  const read = () => box.read(join(cwd, "é.txt"));

  let pi = startPi(box, { cwd });
  expect((await pi.ask("hello")).errorMessage).toMatch(/not in a git repository.*git init.*isolation none/);
  git("init");
  git("add", ".");
  git("commit", "-m", "base");
  await pi.command("/gemini-config chat tools pi");
  expect((await pi.ask("hello")).errorMessage).toMatch(/always work in Pi's folder.*chat tools native/);
  expect(box.api.requests).toEqual([]);

  await pi.command("/gemini-config chat tools native");
  await pi.ask(
    order("run_shell_command", { command: "git checkout -q --detach; echo theirs > é.txt; echo new > 'new file'" }),
  );
  expect(pi.notices().at(-1)).toMatch(/works in .*on branch pi-gemini\/.*uncommitted changes are not in it/);
  expect(read()).toBe("base\n");
  const [{ worktree }] = pi.entries("gemini-worktree");
  await pi.quit();

  pi = startPi(box, { cwd, args: ["-c"] });
  expect((await pi.ask(order("read_file", { file_path: "é.txt" }))).text).toContain("theirs");
  expect(await pi.command("/gemini-worktree diff")).toMatch(/\+new.*é\.txt.*\+theirs/s);

  write(join(cwd, "é.txt"), "ours\n");
  expect(await pi.command("/gemini-worktree merge")).toMatch(/would be overwritten/);
  git("commit", "-am", "ours");
  expect(await pi.command("/gemini-worktree merge")).toMatch(/both sides changed é\.txt\. Both are intact/);
  expect([read(), box.read(join(worktree.path, "é.txt")), git("status", "--porcelain")]).toEqual([
    "ours\n",
    "theirs\n",
    "",
  ]);
  git("revert", "--no-edit", "HEAD");
  expect(await pi.command("/gemini-worktree merge")).toContain("Merged");
  expect(read()).toBe("theirs\n");

  expect(await pi.command("/gemini-worktree merge")).toContain("nothing that your branch lacks");

  const { sessionFile } = await pi.request("get_state");
  await pi.request("clone");
  expect(await pi.command("/gemini-worktree discard confirm")).toContain("forked from");
  await pi.request("switch_session", { sessionPath: sessionFile });
  expect(await pi.command("/gemini-worktree discard")).toContain("Nothing was deleted");
  expect(existsSync(worktree.path)).toBe(true);
  rmSync(worktree.path, { recursive: true });
  await pi.command("/gemini-config set isolation none");
  expect(await pi.command("/gemini-worktree")).toContain("now works in place");
  pi.onDialog = () => ({ confirmed: true });
  await pi.command("/gemini-worktree discard");
  expect([existsSync(worktree.path), git("branch", "--list", "pi-gemini/*")]).toEqual([false, ""]);
});
