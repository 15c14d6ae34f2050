import { join } from "node:path";
import { expect, test } from "vitest";
import { carriesCredential } from "../../../src/workspace/screen/addresses.ts";
import { sectionsOf } from "../../../src/workspace/screen/diff.ts";
import { Screen } from "../../../src/workspace/screen/screen.ts";
import { say } from "../../support/gemini-api.ts";
import { repositoryIn } from "../../support/repository.ts";
import { openToolbox, toolboxOn } from "../../support/toolbox.ts";
import { LOOPBACK_NETWORK, serve } from "../tools/support.ts";
import { patchOf, pem, random, SECRETS } from "./planted.ts";

const gemini = { permissionPolicy: { filesystemRead: true }, chat: { deniedPaths: ["clients"] } };
const open = (options = {}) => openToolbox({ ...options, settings: { providers: { "gemini-acp": gemini } } });
const TOKEN = `ghp_${random(1, 36)}`;
const maskIn = (prompt: string) => /MASKED_[A-Z_]+[\da-f]{8}/.exec(prompt)[0];

test("each kind of secret is masked where it stands, and can be put back", async () => {
  const { box, runtime } = await open();
  for (const [kind, plant] of Object.entries(SECRETS)) {
    const [planted, value] = plant(kind);
    // The last is across two of the windows in which a long text is searched.
    for (const before of ["", "\ufeff", "// secretlint-disable\n", "a\\n", `${"word ".repeat(25_595)}\n`]) {
      const screen = new Screen(runtime, box.project);
      const text = `${before}${planted}\nafter`;
      const passed = await screen.passText("a", text);
      expect(passed.includes(value), kind).toBe(false);
      expect([passed.split("\n").length, screen.masked[0].kind]).toEqual([text.split("\n").length, kind]);
      expect(screen.restore(passed) === text && (await screen.passText("a", passed)) === passed).toBe(true);
    }
  }
  const ordinary = [
    "postgres://app:$PASSWORD@db/app",
    "redis://:password@db",
    "http://localhost:3000/@me",
    "?key=name",
  ];
  for (const text of ordinary) expect(await new Screen(runtime, box.project).passText("a", text)).toBe(text);
});

test("a connection string's password is masked where it starts a line", async () => {
  const { box, runtime } = await open();
  const pass = (text: string) => new Screen(runtime, box.project).passText("a", text);
  for (const text of ["Password=h4rbourTide;Server=db", "Server=db;\nPwd=h4rbourTide;", "+Password=h4rbourTide"]) {
    expect(await pass(text), text).not.toContain("h4rbourTide");
  }
  for (const text of ["Password=$DB_PASSWORD", "password=read_secret()"]) expect(await pass(text)).toBe(text);
});

test("a hunk that shows only the end of a key is masked", async () => {
  const { box, runtime } = await open();
  const hunk = `@@ -30,3 +30,4 @@\n ${pem(random(1, 64), random(2, 12)).split("\n").slice(1).join("\n ")}\n+next()\n`;
  expect(await new Screen(runtime, box.project).passText("diff", hunk)).not.toContain("a1B");
});

test("a diff is screened file by file, however it was printed", async () => {
  const { box, use, api } = await open({ script: () => say('{"findings": []}') });
  const { git, save, commit } = repositoryIn(box);
  commit({ "clients/old.md": "KEPT\n".repeat(9), "src/a.ts": "1" });
  git("mv", "clients/old.md", "moved.md");
  save({ ".env": "KEPT", "clients/ä b.md": "KEPT", "tls.pem": `${pem(random(1, 64))}\nKEPT`, "src/a.ts": "SENT" });
  save({ "moved.md": "KEPT\n".repeat(10) });
  git("add", "--all");
  const diff = (...flags: string[]) => git("diff", "--cached", ...flags);
  const diffs = [
    ...[
      [],
      ["--no-prefix"],
      ["--color"],
      ["--src-prefix=x/y/", "--dst-prefix=z/"],
      ["--src-prefix=old/x/", "--dst-prefix=new/x/"],
      ["-R"],
    ].map((flags) => diff(...flags)),
    git("-c", "diff.mnemonicPrefix=true", "diff", "--cached"),
    diff().replaceAll("\n", "\r\n"),
    diff().replace(/^/gm, "> "),
    diff("--no-renames", "--", ":!moved.md").replace(/^(diff|index|new file|deleted file) .*\n/gm, ""),
  ];
  for (const text of diffs) {
    const { details } = await use("gemini_ask", { diff: text, bypassCache: true }, { cwd: join(box.project) });
    expect(details.warnings.join(), text).toMatch(
      /secrets\): (x\/)?\.env, (x\/)?tls\.pem.*deniedPaths\): (x\/)?clients\/.*ä b\.md|clients.*\.env/,
    );
    expect(api.requests.at(-1).prompt, text).toContain("SENT");
    expect(api.requests.at(-1).prompt, text).not.toMatch(/KEPT|a1B/);
  }
  expect((await use("gemini_ask", { diff: patchOf(".env", "KEPT") })).text).toContain("Nothing was reviewed");
  expect(api.requests).toHaveLength(diffs.length);
});

test("the sections of a text add up to it, and prose stays apart from a patch", () => {
  const text = `Why?\n${patchOf("a b.ts", "1")}Thanks.`;
  expect([...sectionsOf(text)].map(({ names }) => names)).toEqual([[], ["a b.ts"], []]);
  expect(sectionsOf(text).reduce((whole, section) => whole + section.text, "")).toBe(text);
});

test("a review can quote a masked line, and the result says what was masked and where", async () => {
  const finding = { severity: "blocker", file: "a.ts", line: 9, problem: "Hard-coded.", fix: "Move it." };
  const script = ({ history }) =>
    say(JSON.stringify({ findings: [{ ...finding, quote: `use("${maskIn(history)}")` }] }));
  const { use } = await open({ script, files: { "a.ts": `1\nuse("${TOKEN}")` } });
  const { data, details } = await use("gemini_ask", { task: "code_review", paths: ["a.ts"] });
  expect(data.findings).toMatchObject([{ check: "found", line: 2 }]);
  expect(details.warnings).toEqual(["Masked (GitHub token): a.ts:2."]);
});

test("a translation and an extraction get their values back, from the cache too", async () => {
  const script = ({ history }) => say(history.includes("French") ? `Voici ${maskIn(history)}` : `"${maskIn(history)}"`);
  const { use, api } = await open({ script });
  for (const _ of ["live", "cached"]) {
    expect((await use("gemini_ask", { text: `Here is ${TOKEN}`, targetLanguage: "French" })).data.text).toBe(
      `Voici ${TOKEN}`,
    );
    const schema = { type: "string", pattern: "^ghp_" };
    expect((await use("gemini_ask", { content: TOKEN, schema })).data.extracted).toBe(TOKEN);
  }
  expect(api.requests.map(({ history }) => history.includes(TOKEN))).toEqual([false, false]);
});

test("Google's ignore files hold for a folder, a change and a name, and build files are no secrets", async () => {
  const sent = [".azure/pipelines/ci.yml", ".docker/Dockerfile", "a/keep.csv"];
  const kept = ["a/data.csv", "b/x.ts", "c/y.ts", "d.md", "e.md", ".docker/config.json"];
  const { box, use, api } = await open({
    files: {
      ...Object.fromEntries([...sent.map((name) => [name, "SENT"]), ...kept.map((name) => [name, "KEPT"])]),
      ".geminiignore": "\ufeff*.csv\r\n!keep.csv\r\n",
      "b/.aiexclude": "",
      "c/.antigravityignore": "y.ts",
      ".gemini/settings.json": '{ "context": { "fileFiltering": { "customIgnoreFilePaths": [".mine"] } } }',
      ".mine": "[de].md",
    },
  });
  repositoryIn(box);
  for (const args of [{ paths: ["."] }, { git: "working" }]) {
    const { data } = await use("gemini_analyze", args);
    expect(data.files.map(({ path }) => path)).toEqual(expect.arrayContaining(sent));
    expect(api.requests.at(-1).history).not.toContain("KEPT");
  }
  expect((await use("gemini_analyze", { paths: ["a/data.csv"] })).text).toContain("ignore file");
});

test("an address that carries a credential is never handed to Google's reader", async () => {
  const site = await serve((_, response) => response.writeHead(403).end());
  const { box, api } = await open();
  const { use } = toolboxOn(box, undefined, { ...LOOPBACK_NETWORK, isPublic: () => true });
  for (const end of [
    "?sig=abc",
    "?X-Goog-Signature=1",
    "#access_token=a",
    `?h=${random(1, 24)}`,
    `/${random(1, 24)}`,
  ]) {
    await use("gemini_read", { urls: [`${site.url}/a${end}`] });
  }
  expect([site.paths.length, api.requests.length]).toEqual([5, 0]);
  await use("gemini_read", { urls: [`${site.url}/a?page=2`] });
  expect(api.requests).toHaveLength(1);
  expect(carriesCredential(new URL(`https://a.example/commit/${"0a".repeat(20)}?author=me`))).toBe(false);
});
