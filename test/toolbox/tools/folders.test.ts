import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { repositoryIn } from "../../support/repository.ts";
import { write } from "../../support/sandbox.ts";
import { openToolbox } from "../../support/toolbox.ts";
import { PNG } from "./support.ts";

const KEY = `-----BEGIN PRIVATE KEY-----\n${"MadeUpForThisTest".repeat(4)}`;

async function openProject(files: Record<string, string | Buffer>, deniedPaths: string[] = []) {
  const gemini = { permissionPolicy: { filesystemRead: true }, chat: { deniedPaths } };
  const opened = await openToolbox({ files, settings: { providers: { "gemini-acp": gemini } } });
  const analyze = (args: object, caller = {}) => opened.use("gemini_analyze", args, caller);
  const sent = async (...paths: string[]) => (await analyze({ paths })).data.files.map(({ path }) => path);
  return { ...opened, analyze, sent };
}

test.each(["a repository", "a plain folder"])("of %s, what may be sent is, and the rest is named", async (kind) => {
  const { box, api, analyze } = await openProject(
    {
      ".gitignore": "dist/\n*.log\n",
      "src/a.ts": "SENT",
      "src/.gitignore": "made.ts",
      "src/made.ts": "KEPT",
      "src/empty.py": "",
      "dist/a.js": "KEPT",
      "debug.log": "KEPT",
      ".env": "KEPT",
      "deploy.txt": `${KEY}\nKEPT`,
      "clients/acme.md": "KEPT",
      "logo.png": PNG,
      "old.txt": Buffer.from("Verträge", "latin1"),
    },
    ["clients"],
  );
  symlinkSync(write(join(box.root, "outside.txt"), "KEPT"), join(box.project, "link.txt"));
  if (kind === "a repository") repositoryIn(box).commit();
  const { data, details } = await analyze({ paths: ["."], instructions: "Explain." });
  expect(data.files.map(({ path }) => path)).toEqual([".gitignore", "old.txt", "src/.gitignore", "src/a.ts"]);
  expect(api.requests[0].prompt).toMatch(/SENT.*Explain\./s);
  expect(api.requests[0].history).not.toContain("KEPT");
  expect(details.warnings.sort()).toEqual([
    "Left out (binary): logo.png.",
    "Left out (empty): src/empty.py.",
    "Left out (ignored by git): debug.log, dist/, src/made.ts.",
    "Left out (links): link.txt.",
    "Left out (secrets): .env, deploy.txt.",
    "Left out (under deniedPaths): clients/acme.md.",
    "old.txt: Read as windows-1252, which is a guess, since no encoding is named.",
  ]);
});

test("globs select and exclude, and a name beats a wildcard and an ignore rule", async () => {
  const names = ["a.ts", "src/b.ts", "src/b.test.ts", "src/c.js", "app/[id]/page.ts", "app/i/page.ts", "dist/x/d.js"];
  const files = {
    ...Object.fromEntries(names.map((name) => [name, "text"])),
    ".gitignore": "dist",
    "shots/1.png": PNG,
  };
  const { box, sent, analyze } = await openProject(files);
  repositoryIn(box).commit();
  expect(await sent("*.ts")).toEqual(["a.ts"]);
  expect(await sent("src/**/*.{ts,js}", "!**/*.test.ts", "src/c.js")).toEqual(["src/c.js", "src/b.ts"]);
  expect(await sent("app", "!app/i")).toEqual(["app/[id]/page.ts"]);
  expect(await sent("app/[id]/*.ts")).toEqual(["app/[id]/page.ts"]);
  expect(await sent("dist/x")).toEqual(["dist/x/d.js"]);
  expect(await sent("shots/*.png")).toEqual(["shots/1.png"]);
  expect((await analyze({ paths: ["**/d.js"] })).text).toContain("matches no file that git does not ignore");
  expect((await analyze({ paths: [".git"] })).text).toContain("looks like a secret");
});

test("past the window nothing is sent, and the error gives the size and the largest folders", async () => {
  const megabyte = "text ".repeat(200_000);
  const files = { "src/small/a": megabyte, "src/big/a": megabyte, "src/big/b": megabyte, "src/big/c": megabyte };
  const { api, analyze } = await openProject({ ...files, "src/video.bin": Buffer.alloc(5_000_000) });
  expect((await analyze({ paths: ["src"] })).text).toMatch(
    /about 1,143,000 tokens.*at most 1,048,576.*largest parts are src\/big \(858,000\), src\/small \(286,000\)\..*"!src\/big"/,
  );
  expect(api.requests).toEqual([]);
  expect((await analyze({ paths: ["src/big"] })).details.status).toBe("ok");
});

test("a file is a secret by what it holds, unless its only purpose is to hold one", async () => {
  const ordinary = {
    "reset-password.json": '{ "password": "Password", "forgotPassword": "Forgot your password?" }',
    "locales/auth.json": '{ "password": "パスワード入力", "token": "{{token}}" }',
    "mail/reset-password.txt": "Follow this link to choose a new password.",
    "ca.pem": `-----BEGIN CERTIFICATE-----\n${"A".repeat(64)}`,
  };
  const secrets = {
    "db-password.json": '{ "password": "hunter2" }',
    "auth.yml": "token: abc123def\n",
    "db_password.txt": "hunter2",
    "auth.json": '{ "git.example": "made1up2for3this4test5" }',
    "db-credentials.yml": "url: postgres://app:hunter@db.example/app",
    "tls.pem": KEY,
    "config/secrets.yml": "a: b",
  };
  const { sent, analyze } = await openProject({ ...ordinary, ...secrets });
  expect((await sent(".")).sort()).toEqual(Object.keys(ordinary).sort());
  expect(await sent(...Object.keys(ordinary))).toEqual(Object.keys(ordinary));
  for (const path of Object.keys(secrets)) expect((await analyze({ path })).text, path).toContain("so it is not sent");
});

test("a file outside the project is asked about each time, and a secret there is not even offered", async () => {
  const { box, api, analyze } = await openProject({});
  const [notes, key] = ["notes/a.md", ".kube/staging"].map((name) => write(join(box.home, name), "OUTSIDE"));
  const questions: string[] = [];
  const answering = (answer: boolean) => ({
    confirm: async (_: string, text: string) => questions.push(text) && answer,
  });
  for (const caller of [{}, answering(false)]) {
    expect((await analyze({ paths: [notes] }, caller)).text).toContain("the user has not agreed");
  }
  expect((await analyze({ paths: [key] }, answering(true))).text).toContain("looks like a secret");
  expect(api.requests).toEqual([]);
  for (const path of [notes, "~/notes"]) expect((await analyze({ path }, answering(true))).data.fileCount).toBe(1);
  expect(questions).toEqual(Array(3).fill(expect.stringContaining(join(box.home, "notes"))));
});
