import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { chatSettings, obey, order } from "../support/chat.ts";
import { AGY_MODEL, AGY_ON_KEY, installFake } from "../support/fake-agent.ts";
import { SLOW, sandbox } from "../support/fixtures.ts";
import { runPi, startPi } from "../support/pi.ts";
import { write } from "../support/sandbox.ts";
import { startTui } from "../support/tui.ts";

test(
  "a native chat works in its own worktree: found on resume, shown, merged and discarded only when asked",
  SLOW,
  async () => {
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
    expect(box.api.requests).toEqual([]);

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
    expect(await pi.command("/gemini-config set isolation none")).toContain("This one stays in its worktree");
    expect(await pi.command("/gemini-worktree leave")).toContain("now works in place");
    pi.onDialog = () => ({ confirmed: true });
    await pi.command("/gemini-worktree discard");
    expect([existsSync(worktree.path), git("branch", "--list", "pi-gemini/*")]).toEqual([false, ""]);
  },
);

/** A repository with one commit, and a chat with the fake agy that has made its worktree. */
async function openIsolated(prepare = (_box, _sh) => {}) {
  const box = await sandbox({ settings: { ...AGY_ON_KEY, isolation: "worktree" }, files: { "a.txt": "base\n" } });
  const sh = (cwd: string, script: string) =>
    execaSync("sh", ["-c", script], { cwd, env: box.env, extendEnv: false, reject: false }).stdout;
  write(join(box.home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n");
  sh(box.project, "git init; git add .; git commit -m base");
  prepare(box, sh);
  const fake = installFake(box, { flavour: "agy" });
  const pi = startPi(box, { model: AGY_MODEL });
  expect((await pi.ask("hello")).text).toBe("Fake answer.");
  return { box, pi, fake, sh, path: pi.entries("gemini-worktree")[0].worktree.path };
}

test("diff changes nothing, and merge refuses what it would spoil or leave behind", async () => {
  const { box, pi, sh, path } = await openIsolated();
  sh(path, "echo fresh > new.txt");
  expect(await pi.command("/gemini-worktree diff")).toContain("+fresh");
  expect(sh(path, "git status --porcelain")).toBe("?? new.txt");

  sh(path, "git init app; echo x > app/x");
  expect(await pi.command("/gemini-worktree merge")).toContain(`${join(path, "app")} is a repository of its own`);
  sh(box.project, "echo ours > a.txt; git commit -am ours");
  sh(path, "rm -rf app; echo theirs > a.txt; git commit -am theirs; git merge main");
  expect(await pi.command("/gemini-worktree merge")).toContain("resolve the conflict in a.txt first");
  sh(path, "git add -A");
  expect(await pi.command("/gemini-worktree merge")).toContain("resolve the conflict in a.txt first");
  expect(box.read("a.txt")).toBe("ours\n");

  sh(path, "echo both > a.txt; git add a.txt; git branch -m renamed");
  expect(await pi.command("/gemini-worktree merge")).toContain("Merged");
  expect([box.read("a.txt"), box.read("new.txt")]).toEqual(["both\n", "fresh\n"]);
  expect(await pi.command("/gemini-worktree discard confirm")).toContain("Deleted the worktree");
});

test("merge neither overwrites an ignored file nor drops what was written in a submodule", async () => {
  const { box, pi, sh, path } = await openIsolated((box, sh) => {
    sh(
      box.project,
      "git init lib; git -C lib commit --allow-empty -m lib; echo local.cfg > .gitignore; git add .; git commit -m more",
    );
    write(join(box.project, "local.cfg"), "mine");
  });
  sh(path, "echo x > lib/new.c");
  expect(await pi.command("/gemini-worktree merge")).toContain(`${join(path, "lib")} is a repository of its own`);
  sh(path, "rm lib/new.c .gitignore; echo theirs > local.cfg");
  expect(await pi.command("/gemini-worktree merge")).toContain("would overwrite your untracked local.cfg");
  expect(box.read("local.cfg")).toBe("mine");
});

test("hooks that fail cost no worktree, and are never skipped", async () => {
  const { pi, sh, path } = await openIsolated((box) => {
    for (const hook of ["post-checkout", "commit-msg"])
      write(join(box.project, ".git/hooks", hook), "#!/bin/sh\necho No. >&2; exit 1", 0o755);
  });
  sh(path, "echo changed > a.txt");
  expect(await pi.command("/gemini-worktree merge")).toMatch(/Commit in .* by hand, then merge again.*No\./);
});

test("neither an edit, a fork elsewhere nor GIT_DIR leads a chat into the wrong tree (synthetic)", async () => {
  const { box, pi, fake, sh, path } = await openIsolated();
  const edit = (folder) => ({ tool: { name: "edit_file", args: { Path: join(folder, "a.txt") }, ask: true } });
  fake.configure({ turns: [{ when: "edit$", steps: [edit(path), edit(box.project)] }] });
  await pi.ask("edit");
  expect(fake.log().flatMap(({ permission }) => permission ?? [])).toEqual(["allow", "deny"]);

  fake.configure({ turns: [{ when: "unasked$", steps: [{ tool: { ...edit(box.project).tool, ask: false } }] }] });
  expect((await pi.ask("unasked")).errorMessage).toContain("ran edit_file without asking");

  const other = join(box.root, "other");
  sh(box.root, "git clone project other");
  const { sessionFile } = await pi.request("get_state");
  await runPi(box, "hello", { model: AGY_MODEL, cwd: other, args: ["--fork", sessionFile] });
  expect(fake.received("session/new").at(-1).cwd).toMatch(/worktrees\/other-/);

  const { stderr } = await runPi(box, "hello", { model: AGY_MODEL, env: { GIT_DIR: join(box.project, ".git") } });
  expect(stderr).toContain("GIT_DIR would point git back at your own files");
});

/** A direct chat in a repository with one commit. */
async function openDirect(settings: object = { isolation: "worktree" }) {
  const box = await sandbox({ settings, script: obey, files: { "a.txt": "base\n", "keys/id": "PRIVATE" } });
  const commit = "git init; git add .; git -c user.name=Test -c user.email=test@example.com commit -m base";
  execaSync("sh", ["-c", commit], { cwd: box.project, env: box.env, extendEnv: false });
  return { box, pi: startPi(box) };
}

test("a session keeps its worktree under any model and setting, and on resume, until it leaves", async () => {
  const { box, pi: first } = await openDirect();
  await first.ask(order("write", { path: "@types/a.d.ts", content: "x" }));
  const [{ worktree }] = first.entries("gemini-worktree");
  expect(existsSync(join(worktree.path, "@types/a.d.ts"))).toBe(true);
  write(box.settingsFile, { isolation: "none" });
  await first.ask(order("bash", { command: "echo ours >> a.txt" }));
  await first.request("set_model", { provider: "google", modelId: "gemini-3.8-flash" });
  await first.ask(order("bash", { command: "echo switched >> a.txt" }));
  await first.quit();

  const pi = startPi(box, { model: null, args: ["-c"] });
  expect(await pi.ask(order("bash", { command: "echo resumed >> a.txt" }))).toMatchObject({ provider: "google" });
  expect(box.api.chats.at(-1).system).toContain(worktree.path);
  expect((await pi.ask(order("write", { path: join(box.project, "a.txt"), content: "" }))).text).toContain("outside");
  expect([box.read("a.txt"), box.read(join(worktree.path, "a.txt"))]).toEqual([
    "base\n",
    "base\nours\nswitched\nresumed\n",
  ]);

  await pi.command("/gemini-worktree leave");
  await pi.ask(order("write", { path: "a.txt", content: "in place" }));
  expect(box.read("a.txt")).toBe("in place");
});

test("the setting moves a chat under way only when it is set in that chat", async () => {
  const { box, pi } = await openDirect({});
  await pi.ask("hello");
  write(box.settingsFile, { isolation: "worktree" });
  await pi.ask("hello");
  expect(pi.entries("gemini-worktree")).toEqual([]);
  await pi.command("/gemini-config set isolation none");
  await pi.command("/gemini-config set isolation worktree");
  await pi.ask(order("write", { path: "a.txt", content: "changed" }));
  expect([box.read("a.txt"), await pi.command("/gemini-worktree diff")]).toEqual([
    "base\n",
    expect.stringContaining("+changed"),
  ]);
});

test("the tools read the worktree, where denied paths hold too, and discard says what would be lost", async () => {
  const { box, pi } = await openDirect();
  const gemini = {
    permissionPolicy: { filesystemRead: true },
    chat: { permissionPolicy: {}, deniedPaths: [join(box.project, "keys")] },
  };
  write(box.settingsFile, { isolation: "worktree", providers: { "gemini-acp": gemini } });
  await pi.ask(order("write", { path: "a.txt", content: "IN-THE-WORKTREE\n" }));
  expect((await pi.ask(order("read", { path: "keys/id" }))).text).toContain("denied paths");

  const before = box.api.requests.length;
  await pi.command("/gemini-review");
  await expect.poll(() => JSON.stringify(box.api.requests.slice(before))).toContain("IN-THE-WORKTREE");

  const asked = pi.next(({ method }) => method === "confirm");
  expect(await pi.command("/gemini-worktree discard")).toBe("Nothing was deleted.");
  expect((await asked).message).toContain("Unmerged work would be lost in a.txt.");
});

test("in the TUI, Enter alone discards nothing", async () => {
  const { box, pi } = await openDirect();
  await pi.ask(order("write", { path: "a.txt", content: "changed" }));
  await pi.quit();
  const tui = await startTui(box, { args: ["-c"], columns: 80 });
  onTestFinished(async () => void (await tui.close()));
  await tui.type("/gemini-worktree discard");
  const screen = await tui.see("Yes, delete");
  expect(screen).toContain("Unmerged work would be lost in a.txt.");
  await tui.press("Enter");
  await tui.see("Nothing was deleted.");
});
