// The many ways in which people write a secret, and the ordinary text that looks like one.
import { realpathSync } from "node:fs";
import { join } from "node:path";
import { lintSource } from "@secretlint/core";
import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import { expect, test } from "vitest";
import { Screen } from "../../../src/workspace/screen/screen.ts";
import { documentOf, workbookOf } from "../../support/office.ts";
import { pdfOf } from "../../support/pdf.ts";
import { repositoryIn } from "../../support/repository.ts";
import { write } from "../../support/sandbox.ts";
import { openToolbox } from "../../support/toolbox.ts";
import { LOOPBACK_ALLOWED, serve } from "../tools/support.ts";
import { pem, random } from "./planted.ts";

const providers = { "gemini-acp": { permissionPolicy: { filesystemRead: true } } };
const open = (options = {}) => openToolbox({ ...options, settings: { ...LOOPBACK_ALLOWED, providers } });
/** Each starts with `a1B`. */
const secret = (length: number) => random(length, length);

async function openScreen() {
  const { box, runtime } = await open();
  const screen = new Screen(runtime, box.project);
  const isWithheld = async (path: string, text: string) => {
    const real = join(realpathSync(box.project), path);
    return "withheld" in (await screen.pass({ file: { path, absolute: join(box.project, path), real }, text }));
  };
  return { passed: (text: string) => screen.passText("a", text), isWithheld };
}

test("a secret is masked however its program writes it", async () => {
  const { passed } = await openScreen();
  for (const text of [
    `AWS_SECRET_KEY=${secret(40)}`,
    `aws configure set aws_secret_access_key ${secret(40)}`,
    `os.environ["AWS_SECRET_ACCESS_KEY"] = "${secret(40)}"`,
    `- name: AWS_SECRET_ACCESS_KEY\n  value: ${secret(40)}`,
    `aws_session_token = ${secret(200)}`,
    `whsec_${secret(32)}`,
    `"refresh_token": "1//0g${secret(90)}"`,
    `git clone https://${secret(40)}@git.example/a/b`,
    `curl -H "Authorization: Bearer ${secret(40)}"`,
    `Authorization: Basic ${secret(24)}`,
    `postgres://app:${secret(6)}/${secret(7)}@db/app`,
    `"postgres:\\/\\/app:${secret(12)}@db\\/app"`,
    ...["$", "$x!", "[", "{", "<", "x\\n", "x\\t"].map((start) => `https://app:${start}${secret(9)}@db.test/app`),
    `"Server=db;Password=$${secret(9)}"`,
    ...["/db?host=/run", "{host}", "%s", '" + host'].map((host) => `"postgres://app:${secret(12)}@${host}`),
    `smtp://me@mail.test:${secret(12)}@mail.test:587`,
    `amqps://app:${secret(6)}'s@queue`,
    `mssql://app:x/${secret(9)}@db`,
    `jdbc:sqlserver://db;user=app;password=${secret(12)};`,
    `jdbc:oracle:thin:app/${secret(12)}@db:1521`,
    `app:${secret(12)}@tcp(db:3306)/app`,
    `host=db user=app password=${secret(12)} dbname=app`,
    `"Password=${secret(6)}$${secret(7)};Server=db"`,
  ]) {
    expect(await passed(text)).not.toContain("a1B");
  }
  expect(await passed(`tls.key: ${btoa(pem(secret(64)))}`)).toMatch(/^tls\.key: MASKED_\w+$/);
});

test("what secretlint's rules for addresses and private keys report is masked, and its host and lines are kept", async () => {
  const { passed } = await openScreen();
  const schemes = ["https", "postgres", "postgresql", "mysql", "jdbc:mysql", "mongodb", "mongodb+srv"];
  const key = pem(`MII${secret(61)}`, secret(64), secret(20));
  const config = { rules: rules.map((rule) => ({ id: rule.meta.id, rule })) };
  for (const content of [...schemes.map((scheme) => `${scheme}://app:${secret(14)}@db.test/app`), key]) {
    const source = { content, filePath: "a.txt", contentType: "text" as const };
    expect((await lintSource({ source, options: { config } })).messages, content).not.toEqual([]);
    const lines = (await passed(content)).split("\n");
    expect(lines.join()).not.toContain("a1B");
    expect([lines.length, lines.at(-1).slice(-12)]).toEqual([content.split("\n").length, content.slice(-12)]);
  }
});

test("ordinary text is left as it is", async () => {
  const { passed } = await openScreen();
  for (const text of [
    "http://localhost:8080?email=a@b.example",
    "uses: docker://alpine:3.21@sha256:0a1b",
    "git+ssh://git@git.example:team/tool.git@v1",
    "['http://localhost:80','a@b.example']",
    "http://[::1]:80?to=a@b.example",
    "https://a.example/?key=user_profile_2024&session=2024-fall-term",
    "https://a.example/?key=YOUR_API_KEY_1",
    "https://oauth2:TOKEN@git.example",
    ...["$S3_PW", "$dbPass", "$db->password", "$env:DB_PASS", "$(pw)", "{pw1}", "<pw1>"].map(
      (pw) => `mysql://a:${pw}@db`,
    ),
    '"http://localhost:8080\\nadmin@b.example"',
    '"Server=db;Password={settings["db"]}"',
    '"postgres://"+user+":"+password+"@db"',
    "connect(host=host, password=password_of(user))",
    "Authorization: Bearer $ACCESS_TOKEN, or Bearer authentication-scheme",
    `tls.crt: ${btoa(`-----BEGIN CERTIFICATE-----\n${secret(64)}`)}`,
  ]) {
    expect(await passed(text)).toBe(text);
  }
});

test("a withheld file stays out of a diff of words, and of a patch that Codex wrote", async () => {
  const { passed } = await openScreen();
  const ofWords = "diff --git a/.env b/.env\n--- a/.env\n+++ b/.env\n@@ -1,2 +1,2 @@\n[-KEPT-]\nKEPT\n{+KEPT+}\n";
  const byCodex = (heading: string) => `*** Begin Patch\n${heading}\n+KEPT\n*** Add File: a.ts\n+SENT\n*** End Patch\n`;
  for (const text of [
    `${ofWords}diff --git a/a.ts b/a.ts\n--- a/a.ts\n+++ b/a.ts\n@@ -1 +1 @@\n{+SENT+}\n`,
    byCodex("*** Add File: .env"),
    byCodex("*** Update File: .env\n*** Move to: b.txt\n@@"),
  ]) {
    expect((await passed(text)).match(/KEPT|SENT/g), text).toEqual(["SENT"]);
  }
});

test("a file is withheld only if it is itself a secret", async () => {
  const { isWithheld } = await openScreen();
  for (const path of [".dev.vars", ".env~", "_netrc", ".my.cnf", "terraform.tfstate.backup", "prod.tfvars.json"]) {
    expect(await isWithheld(path, "a = b"), path).toBe(true);
  }
  for (const [path, text] of [
    ...[".env.dist", ".env.d.ts", "example.env", ".dev.vars.example"].map((path) => [path, "A="]),
    [".github/workflows/auth.yml", `uses: actions/checkout@${"8f4b".repeat(10)}\ntoken: \${{ secrets.A }}`],
    ["api/auth.yaml", "tokenUrl: /oauth/token\npasswordField: phrase"],
  ]) {
    expect(await isWithheld(path, text), path).toBe(false);
  }
});

test("the text of a PDF, an Office file or a page is masked, whatever Markdown makes of its marks", async () => {
  const text = `Use ghp_${secret(36)} or AIza${secret(15)}-_${secret(18)} at postgres://app:x*_${secret(9)}_@db`;
  const files = {
    "a.docx": documentOf(`<body><p><r><t>${text}</t></r></p></body>`),
    "b.xlsx": workbookOf(`<row r="1"><c r="A1" t="inlineStr"><is><t>${text}</t></is></c></row>`),
  };
  const served = { ...files, "c.pdf": pdfOf(`Use ghp_${secret(36)}`), "d.html": `<!doctype html><p>${text}` };
  const site = await serve(({ url }, response) => response.end(served[url.slice(1)]));
  const { use, api } = await open({ files });
  for (const name of Object.keys(files)) await use("gemini_analyze", { paths: [name] });
  for (const name of Object.keys(served)) await use("gemini_read", { urls: [`${site.url}/${name}`], question: "Why?" });
  const sent = api.requests.map(({ history }) => /Use MASKED.*/.exec(history)?.[0]);
  expect(sent).toEqual(Array(6).fill(expect.stringMatching(/^(?!.*a1B)/)));
});

test("an ignore file that was never committed holds in a worktree", async () => {
  const { box, use, api } = await open();
  const { git, commit } = repositoryIn(box);
  commit({ "a.ts": "SENT", "data/b.csv": "KEPT" });
  write(join(box.project, ".geminiignore"), "/data/");
  const cwd = join(box.root, "worktree");
  git("worktree", "add", cwd);
  await use("gemini_analyze", { paths: ["."] }, { cwd });
  expect(api.requests.at(-1).history.match(/KEPT|SENT/g)).toEqual(["SENT"]);
});
