import { existsSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ReviewCommand } from "../../../src/hosts/pi/tools/review-command.ts";
import { say } from "../../support/gemini-api.ts";
import { repositoryIn } from "../../support/repository.ts";
import { openToolbox } from "../../support/toolbox.ts";
import { PNG } from "./support.ts";

const KEY = `-----BEGIN PRIVATE KEY-----\n${"MadeUpForThisTest".repeat(4)}\n`;
const lines = (last: string): string => `FAR\n${"filler\n".repeat(20)}${last}\n`;
const finding = (fields: object) => ({ severity: "important", line: 1, problem: "Wrong.", fix: "Mend it.", ...fields });

async function openRepository(...findings: object[]) {
  const gemini = { permissionPolicy: { filesystemRead: true }, chat: { deniedPaths: ["clients"] } };
  const script = () => say(JSON.stringify({ findings: findings.map(finding) }));
  const opened = await openToolbox({ script, settings: { cacheEnabled: false, providers: { "gemini-acp": gemini } } });
  const review = async (args: object, caller = {}) => {
    const before = opened.api.requests.length;
    const result = await opened.use("gemini_ask", { task: "code_review", ...args }, caller);
    return { ...result, prompt: opened.api.requests[before]?.prompt };
  };
  return { ...opened, ...repositoryIn(opened.box), review };
}

test("each kind of change is sent with its files whole, as they are after it", async () => {
  const { git, save, commit, review } = await openRepository();
  save({ "a.ts": lines("FIRST") });
  expect((await review({ git: "working" })).prompt).toContain("22|+FIRST");
  commit();
  git("switch", "--create", "topic");
  commit({ "a.ts": lines("SECOND") });
  git("switch", "main");
  commit({ "main.ts": "MAIN" });
  git("switch", "topic");
  expect((await review({ git: "working" })).text).toContain("No file differs");
  save({ "a.ts": lines("STAGED") });
  git("add", "a.ts");
  save({ "a.ts": lines("WORKING"), "new.ts": "UNTRACKED" });
  const seen = async (args: object) => (await review(args)).prompt.match(/^\d*\|.[A-Z]+$/gm).join(" ");
  expect(await seen({ git: "working" })).toBe("1| FAR |-SECOND 22|+WORKING 1|+UNTRACKED");
  expect(await seen({ git: "working", paths: ["new.ts"] })).toBe("1|+UNTRACKED");
  expect((await review({ git: "working", paths: ["typo.ts"] })).text).toContain(
    "No file differs in the uncommitted changes among typo.ts",
  );
  expect(await seen({ git: "Staged" })).toBe("1| FAR |-SECOND 22|+STAGED");
  expect(await seen({ git: "HEAD" })).toBe("1| FAR |-FIRST 22|+SECOND");
  expect(await seen({ git: "HEAD~1" })).toBe("1|+FAR 22|+FIRST");
  expect(await seen({ git: "main..." })).toBe("1| FAR |-FIRST 22|+SECOND");
  expect(await seen({ git: "main..topic" })).toBe("1| FAR |-FIRST 22|+SECOND |-MAIN");
});

test("what may not be sent stays out of the diff too, whether changed, deleted or renamed", async () => {
  const { box, git, commit, review } = await openRepository();
  const kept = (name: string) => `KEPT ${name}\n`.repeat(9);
  commit({
    ".env": kept("env"),
    "clients/a": kept("a"),
    "clients/b": kept("b"),
    "key.md": KEY,
    link: "KEPT",
    "ö d.ts": "1",
  });
  git("mv", "clients/a", "moved.md");
  git("rm", ".env");
  rmSync(join(box.project, "link"));
  symlinkSync("key.md", join(box.project, "link"));
  commit({ "clients/b": "KEPT", "key.md": "KEPT", "logo.png": PNG, "ö d.ts": "SENT" });
  const { prompt, details } = await review({ git: "HEAD" });
  expect(prompt).toMatch(/File ö d\.ts.*1\|\+SENT/s);
  expect(prompt).not.toMatch(/KEPT|MadeUp/);
  expect(details.warnings.sort()).toEqual([
    "Left out (binary): logo.png.",
    "Left out (links): link.",
    "Left out (secrets): .env, key.md.",
    "Left out (under deniedPaths): clients/b, moved.md.",
  ]);
});

test("a password file stays out when the change deletes it, renames it or blanks it", async () => {
  const { git, commit, review } = await openRepository();
  commit({ "db_password.txt": "KEPT-1\n", "mail_password.txt": "KEPT-2\n", "token.txt": "KEPT-3\n", "a.ts": "1" });
  git("rm", "db_password.txt");
  git("mv", "mail_password.txt", "mail.txt");
  commit({ "token.txt": "Ask the team for it.\n", "a.ts": "SENT" });
  const { prompt, details } = await review({ git: "HEAD" });
  expect(prompt).not.toContain("KEPT");
  expect(details.warnings).toEqual(["Left out (secrets): db_password.txt, mail.txt, token.txt."]);
});

test("a path beside git that names no changed file is reported", async () => {
  const { git, commit, review } = await openRepository();
  commit({ "old.ts": "1", "spec.md": "Unchanged" });
  git("mv", "old.ts", "new.ts");
  const { details } = await review({ git: "working", paths: ["old.ts", "new.ts", "spec.md", "typo.ts"] });
  expect(details.warnings).toEqual(["Left out (not in the change): spec.md, typo.ts."]);
});

test.for(["!old/a.ts", "!new/a.ts", "!old", "!new"])("%s beside git excludes a renamed file", async (exclusion) => {
  const { git, save, commit, review } = await openRepository();
  commit({ "old/a.ts": lines("KEPT"), "b.ts": "1" });
  git("mv", "old", "new");
  save({ "b.ts": "SENT" });
  const { prompt } = await review({ git: "working", paths: [exclusion] });
  expect(prompt.match(/KEPT|SENT/g)).toEqual(["SENT"]);
});

test("a person who says no to sending the files gets a notice from the command, and no error", async () => {
  const { box, api, toolbox, runtime } = await openToolbox({ files: { "a.ts": "NEW" } });
  repositoryIn(box);
  const said = Promise.withResolvers();
  const host = { runtime, onClose() {}, context() {}, say: (...notice) => said.resolve(notice) };
  const sessionManager = { getSessionId: () => "session", getEntries: () => [] };
  const ctx = {
    cwd: box.project,
    hasUI: true,
    sessionManager,
    ui: { select: async () => "No", confirm: async () => false },
  };
  await new ReviewCommand(host, toolbox).run("", ctx);
  expect([await said.promise, api.requests]).toEqual([["The review was not started, and nothing was sent."], []]);
});

test("git is given no option of the caller's, and the user's settings do not change what is read", async () => {
  const { box, git, save, commit, review } = await openRepository();
  commit({ "app/a.ts": "OLD\n", "lib/b.ts": "OLD\n" });
  const made = join(box.project, "made");
  for (const name of [`--output=${made}`, `HEAD..--output=${made}`, "^HEAD", "nowhere"]) {
    expect((await review({ git: name })).text).toMatch(/INVALID_PARAMETER: git takes "working"/);
  }
  expect(existsSync(made)).toBe(false);
  expect((await review({ git: "working" }, { cwd: box.home })).details.error.code).toBe("GEMINI_GIT_FAILED");
  for (const setting of ["color.ui always", "diff.noprefix true", "diff.external false"])
    git("config", ...setting.split(" "));
  save({ "app/a.ts": "NEW\r\n", "lib/b.ts": "OTHER\n" });
  const { prompt, details } = await review({ git: "working" }, { cwd: join(box.project, "app") });
  expect(prompt).toMatch(/File a\.ts.*\|-OLD\n1\|\+NEW\n/s);
  expect(details.warnings).toEqual(["Left out (outside the working folder): ../lib/b.ts."]);
});

test("cwd picks a repository within the working folder, and none outside it", async () => {
  const { box, use, save } = await openRepository();
  save({ "a.ts": "NEW" });
  const args = { git: "working", cwd: box.project };
  expect((await use("gemini_analyze", args, { cwd: box.root })).data.files).toMatchObject([{ path: "a.ts" }]);
  expect((await use("gemini_analyze", args, { cwd: box.home })).text).toContain("not a folder within");
});

test("each quotation is checked against its file, its line is corrected, and one that fails is marked", async () => {
  const { commit, review } = await openRepository(
    { file: "a.ts", line: 9, quote: "if (a = 1) {\n run();" },
    { file: "b/a.ts", line: 4, quote: "5|  run();", severity: "optional" },
    { file: "a.ts", quote: "check();", severity: "blocker" },
    { file: "a.ts", quote: "eval(input)" },
    { file: "other.ts", quote: "run();" },
    { file: "a.ts", quote: " " },
  );
  commit({ "a.ts": "start();\ncheck();\n" });
  commit({ "a.ts": "start();\r\nif (a = 1) {\r\n\trun();\r\n}\r\nrun();\r\n" });
  const { data, text } = await review({ git: "HEAD" });
  expect(data.findings.map(({ severity, file, line, check }) => `${severity} ${file}:${line} ${check}`)).toEqual([
    "blocker a.ts:2 removed",
    "important a.ts:2 found",
    "important a.ts:1 not found",
    "important other.ts:1 not found",
    "important a.ts:1 not found",
    "optional a.ts:3 found",
  ]);
  expect(text.match(/^## .*/gm)).toEqual(["## Blockers", "## Important", "## Optional", "## Validation"]);
  expect(text.match(/unverified/g)).toHaveLength(3);
});

test("pasted code and diffs are checked too, and a reply in prose is kept and said to be unchecked", async () => {
  const { api, review } = await openRepository({ file: "x.ts", quote: "+let b;" });
  const diff = "--- a/x.ts\n+++ b/x.ts\n@@ -40,1 +40,2 @@\n let a;\n+let b;\n";
  expect((await review({ diff })).data.findings).toMatchObject([{ line: 41, check: "found" }]);
  expect((await review({ code: "\nlet b;" })).data.findings).toMatchObject([{ line: 2, check: "found" }]);
  api.script = () => say("It looks wrong.");
  expect((await review({ code: "let b;" })).text).toMatch(/^Partly reviewed.*none was checked.*It looks wrong\./s);
  expect(api.requests).toHaveLength(3);
});

test("a follow-up keeps to the commits that were reviewed, and fails once uncommitted work has gone", async () => {
  const { save, commit, review } = await openRepository();
  commit({ "a.ts": "FIRST" });
  save({ "b.ts": "SECOND" });
  const [ofCommit, ofWork] = [await review({ git: "HEAD" }), await review({ git: "working" })];
  commit();
  const followUp = ({ details }) => review({ followUp: details.responseId, prompt: "Why?" });
  expect((await followUp(ofCommit)).prompt.match(/FIRST|SECOND/g)).toEqual(["FIRST"]);
  expect((await followUp(ofWork)).text).toContain("name that commit");
});
