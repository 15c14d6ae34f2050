// Chats that 0.1.0 stored, with the fake agy. In the samples, Pi's system prompt is emptied, and $PROJECT, $HOME and
// $SETUP stand for the paths of that run and the digest that covered them.
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { execaSync } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { AGY_MODEL, AGY_ON_KEY, installFake } from "../support/fake-agent.ts";
import { sandbox } from "../support/fixtures.ts";
import { startPi } from "../support/pi.ts";
import { type Sandbox, write } from "../support/sandbox.ts";
import { startTui } from "../support/tui.ts";

const CONVERSATION = "stored-conversation";

const stored = (name: string) => readFileSync(join(import.meta.dirname, "version-1", name), "utf8");

function restoreSession(box: Sandbox, sample: string): string {
  const text = stored(`${sample}/session.jsonl`).replaceAll("$PROJECT", box.project).replaceAll("$HOME", box.home);
  // Emptying the system prompt also took the tools that Pi had recorded there, and restores from it.
  const tools = ["read", "bash", "edit", "write"].map((name) => ({ name, description: "", parameters: {} }));
  const withTools = text.replace('"sections":{}', `"sections":{},"toolsAdded":${JSON.stringify(tools)}`);
  return write(join(box.root, `${crypto.randomUUID()}.jsonl`), withTools);
}

/** A store in version 1, whose facts are those of the sample. */
function restoreStore(box: Sandbox, sample: string, setup: string): void {
  mkdirSync(join(box.home, ".pi/gemini-acp"), { recursive: true });
  const db = new DatabaseSync(join(box.home, ".pi/gemini-acp/state.db"));
  db.exec(`${stored("state.sql")}
    DELETE FROM facts;
    ${stored(`${sample}/facts.sql`).replace("$SETUP", setup)}
    UPDATE facts SET saved_at = ${Date.now()};`);
  db.close();
}

test("a thin chat goes on in the same agy conversation, and asks nothing", async () => {
  const box = await sandbox();
  const fake = installFake(box, { flavour: "agy", turns: [{ when: "more", steps: [{ say: "Second answer." }] }] });
  mkdirSync(join(box.home, ".gemini/antigravity-cli/brain", CONVERSATION), { recursive: true });
  // Spelled out as 0.1.0 computed it, so that a change to our own digest cannot follow into the sample.
  const setup = createHash("sha256").update(`["personal",${JSON.stringify(box.project)}]`);
  restoreStore(box, "agy-thin-chat", setup.digest("hex"));

  const tui = await startTui(box, { model: null, args: ["--session", restoreSession(box, "agy-thin-chat")] });
  onTestFinished(async () => void (await tui.close()));
  await tui.type("more words");
  expect(await tui.see("Second answer.")).not.toMatch(/has not seen|could not resume/);
  expect(fake.received("session/prompt")).toMatchObject([
    { sessionId: CONVERSATION, prompt: [{ type: "text", text: "more words" }] },
  ]);
});

test("a chat on a key resumes its agy conversation under the same setup, and is rebuilt whole under another", async () => {
  const box = await sandbox({ settings: AGY_ON_KEY });
  const fake = installFake(box, { flavour: "agy" });
  mkdirSync(join(box.home, ".pi/gemini-acp/antigravity/api-key/brain", CONVERSATION), { recursive: true });
  restoreStore(box, "agy-on-key", "another setup");
  const pi = startPi(box, { model: null, args: ["--session", restoreSession(box, "agy-on-key")] });
  await pi.ask("more words");
  expect(fake.received("session/resume")).toEqual([]);
  expect(JSON.stringify(fake.received("session/prompt"))).toMatch(/first words.*Fake answer.*more words/);

  // On a key the setup covers our instructions and denied paths, which a release may change. So borrow today's.
  const db = new DatabaseSync(join(box.home, ".pi/gemini-acp/state.db"), { timeout: 30_000 });
  db.prepare(
    `UPDATE facts SET value = json_set(value, '$.setup', (SELECT value ->> 'setup' FROM facts WHERE name = ?))
    WHERE name = ?`,
  ).run(`checkpoint:${fake.received("session/prompt")[0].sessionId}`, `checkpoint:${CONVERSATION}`);
  db.close();
  await pi.request("switch_session", { sessionPath: restoreSession(box, "agy-on-key") });
  await pi.ask("other words");
  expect(fake.received("session/prompt")[1]).toMatchObject({
    sessionId: CONVERSATION,
    prompt: [{ type: "text", text: "other words" }],
  });
});

test("a chat finds its worktree, works in it and merges it", async () => {
  const box = await sandbox({ settings: { ...AGY_ON_KEY, isolation: "worktree" }, files: { "a.txt": "base\n" } });
  const fake = installFake(box, { flavour: "agy" });
  const git = (...args: string[]) => execaSync("git", args, { cwd: box.project, env: box.env, extendEnv: false });
  const path = join(box.home, ".pi/gemini-acp/worktrees/project-bf8a410c");
  write(join(box.home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n");
  git("init");
  git("add", ".");
  git("commit", "-m", "base");
  git("worktree", "add", "-b", "pi-gemini/bf8a410c", path);
  write(join(path, "a.txt"), "earlier work\n");

  const pi = startPi(box, { model: AGY_MODEL, args: ["--session", restoreSession(box, "worktree")] });
  expect((await pi.ask("more words")).text).toBe("Fake answer.");
  expect(fake.received("session/new").at(-1).cwd).toBe(path);
  expect(await pi.command("/gemini-worktree merge")).toContain("Merged");
  expect(box.read("a.txt")).toBe("earlier work\n");
  expect(await pi.command("/gemini-worktree discard confirm")).toContain("Deleted the worktree");
});

test("a chat keeps the tool mode and the permissions that were set for it, as 0.3.0 stores them", async () => {
  const box = await sandbox();
  const pi = startPi(box, { args: ["--session", restoreSession(box, "controls")] });
  expect(await pi.command("/gemini-session")).toMatch(/tools +direct \(this.*Write +off \(this.*terminal +ask \(this/s);
  await pi.command("/gemini-session permissions webFetch off");
  const { data } = JSON.parse(stored("controls/session.jsonl").split("\n")[1]);
  expect(pi.entries("gemini-session")).toEqual([{ ...data, policy: { ...data.policy, webFetch: false } }]);
});
