import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { analyze } from "../../../src/features/analyze/run.ts";
import { write } from "../../support/sandbox.ts";
import { openToolFixture, PNG } from "./support.ts";

const KEY = `-----BEGIN RSA PRIVATE KEY-----\n${"MadeUpForThisTest".repeat(4)}`;

test("text, PDFs and images go inline, and the cache follows their contents", async () => {
  const files = { ".github/ci.yml": "\ufeffon: push", "..notes.pdf": "%PDF-1.7 …", "shot.dat": PNG };
  const fixture = await openToolFixture({ files });
  const run = () => analyze(fixture.call(), { paths: Object.keys(files) });
  expect((await run()).data.files.map(({ mimeType }) => mimeType)).toEqual([
    "text/plain",
    "application/pdf",
    "image/png",
  ]);
  expect(fixture.prompts()[0]).toContain("```\non: push\n```");
  expect(fixture.toolRequests[0].content.at(-2)).toEqual({
    type: "image",
    mimeType: "image/png",
    data: PNG.toString("base64"),
  });
  expect((await run()).reused?.source).toBe("cache");
  write(join(fixture.box.project, ".github/ci.yml"), "on: pull");
  expect((await run()).reused).toBeUndefined();
});

test("a leading @ is part of the name if such a file exists", async () => {
  const fixture = await openToolFixture({
    files: { "@types/a.ts": "SCOPED", "types/a.ts": "PLAIN", "b.ts": "MENTIONED" },
  });
  await analyze(fixture.call(), { paths: ["@types/a.ts", "@b.ts"] });
  expect(fixture.prompts()[0].match(/SCOPED|PLAIN|MENTIONED/g)).toEqual(["SCOPED", "MENTIONED"]);
});

test("screenshots are found as Pi pastes them and as macOS names them, and mode is not put to text", async () => {
  const fixture = await openToolFixture({ files: { "Shot 9.41\u202fAM.png": PNG, "a.ts": "text" } });
  vi.stubEnv("TMPDIR", fixture.box.root);
  onTestFinished(() => void vi.unstubAllEnvs());
  const [pasted, link] = [1, 2].map(() => join(fixture.box.root, `pi-clipboard-${crypto.randomUUID()}.png`));
  symlinkSync(write(pasted, PNG), link);
  expect((await analyze(fixture.call(), { paths: [pasted, "Shot 9.41 AM.png"] })).data.files).toHaveLength(2);
  await expect(analyze(fixture.call(), { paths: [link] })).rejects.toThrow("outside the working folder");
  await expect(analyze(fixture.call(), { paths: ["a.ts"], mode: "detailed" })).rejects.toThrow("mode is not used");
  await analyze(fixture.call(), { paths: ["a.ts"], instructions: "Find bugs" });
  expect(fixture.prompts().at(-1)).toMatch(/```\n\nFind bugs$/);
});

test("a file needs permission, and a base64 image does not", async () => {
  const fixture = await openToolFixture({ files: { "a.png": PNG } });
  const denied = fixture.call({ mayRead: async () => false });
  await expect(analyze(denied, { paths: ["a.png"] })).rejects.toMatchObject({
    code: "GEMINI_ACP_PERMISSION_POLICY_DENIED",
  });
  const { data } = await analyze(denied, { imageDataBase64: `data:image/png;base64,${PNG.toString("base64")}` });
  expect(data).toMatchObject({ mode: "caption", files: [{ mimeType: "image/png", sizeBytes: PNG.length }] });
});

test("what must not be sent is refused with its reason", async () => {
  const secrets = [".env", "app/.env.local", "prod.env", "id_ed25519", "tls.KEY", "credentials.json", ".git/config"];
  const ordinary = [".env.example", "src/secrets.ts", "id_rsa.pub", "docs/passwords.md", "keyboard.json"];
  const fixture = await openToolFixture({
    settings: { providers: { "gemini-acp": { chat: { deniedPaths: ["private"] } } } },
    files: {
      ...Object.fromEntries([...secrets, ...ordinary, "private/plan.md"].map((name) => [name, "text"])),
      "key.md": KEY,
      "project.json": JSON.stringify({ private_key: KEY }),
      "values.yml": `key: |\r\n  ${KEY.replace("\n", "\r\n  ")}`,
      "joined.js": `const key = "${KEY.replace("\n", '\\n" +\n  "')}";`,
      ".env.example": 'KEY="-----BEGIN PRIVATE KEY-----\\nYOUR_KEY_HERE\\n-----END PRIVATE KEY-----"',
      "keyboard.json": '{ "header": "-----BEGIN PRIVATE KEY-----" }',
      "nul.txt": "a\0b",
      "big.txt": "x".repeat(4_000_000),
      "huge.pdf": "%PDF-".padEnd(50 * 1024 * 1024 + 1),
    },
  });
  const { project, root } = fixture.box;
  symlinkSync(write(join(root, "outside.txt"), "text"), join(project, "leaves.txt"));
  symlinkSync(join(project, ".env"), join(project, "innocent.txt"));
  const refusals: [object, string][] = [
    ...[...secrets, "innocent.txt"].map((path) => [{ paths: [path] }, "looks like a secret"]),
    [{ paths: ["../outside.txt"] }, "outside the working folder"],
    [{ paths: ["leaves.txt"] }, "outside the working folder"],
    [{ paths: ["outside.txt"], cwd: root }, "outside the working folder"],
    [{ paths: ["private/plan.md"] }, "deniedPaths"],
    [{ paths: ["key.md"] }, "looks like a secret"],
    [{ paths: ["@.env"] }, "looks like a secret"],
    [{ paths: ["~/.gemini/settings.json"] }, "deniedPaths"],
    [{ paths: ["https://a.example/page"] }, "gemini_read"],
    [{ paths: ["nothing.md"] }, "does not exist"],
    [{ paths: ["nul.txt"] }, "NUL bytes"],
    [{ paths: ["big.txt"] }, "about 1,143,000 tokens"],
    [{ paths: ["huge.pdf"] }, "50 MiB"],
    [{ imageDataBase64: "not base64!" }, "must be base64"],
    [{}, "is required"],
  ];
  for (const [args, reason] of refusals) await expect(analyze(fixture.call(), args)).rejects.toThrow(reason);
  expect(fixture.toolRequests).toEqual([]);
  expect((await analyze(fixture.call(), { paths: ordinary })).data.files).toHaveLength(5);
  expect(fixture.prompts()[0]).not.toContain("MASKED");
  await analyze(fixture.call(), { paths: ["project.json", "values.yml", "joined.js"] });
  expect(fixture.prompts()[1].match(/MASKED_PRIVATE_KEY/g)).toHaveLength(3);
});

test("a path that Pi's read opens is opened, and an empty file does not fail the call", async () => {
  const files = { "d\u2019accord.md": "ONE", "cafe\u0301.md": "TWO", "my notes.md": "THREE", "__init__.py": "" };
  const fixture = await openToolFixture({ files });
  const paths = ["d'accord.md", "caf\u00e9.md", "my\u00a0notes.md", "__init__.py"];
  const { notes } = await analyze(fixture.call(), { paths });
  expect(fixture.prompts()[0].match(/ONE|TWO|THREE/g)).toEqual(["ONE", "TWO", "THREE"]);
  expect(notes).toEqual([{ kind: "left-out", message: "Left out (empty): __init__.py." }]);
  expect((await analyze(fixture.call(), { paths: ["__init__.py"] })).text).toContain("Nothing was sent");
  expect(fixture.toolRequests).toHaveLength(1);
});

test("text is the same however it was saved", async () => {
  const text = "10\n20 Verträge\n";
  const wide = Buffer.from(`\ufeff${text}`, "utf16le");
  const forms = [text, `\ufeff${text}`, text.replaceAll("\n", "\r\n"), text.replaceAll("\n", "\r"), wide];
  const fixture = await openToolFixture();
  for (const form of [...forms, Buffer.from(wide).swap16()]) {
    write(join(fixture.box.project, "a.txt"), form);
    await analyze(fixture.call(), { paths: ["a.txt"], bypassCache: true });
  }
  expect([...new Set(fixture.prompts())]).toEqual([expect.stringContaining(text)]);
});

test("a phone's HEIC or HEIF photo goes as an image", async () => {
  const files = { "a.heic": "\0\0\0\x18ftypheic", "b.heif": "\0\0\0\x18ftypmif1" };
  const { data } = await analyze((await openToolFixture({ files })).call(), { paths: Object.keys(files) });
  expect(data.files.map(({ mimeType }) => mimeType)).toEqual(["image/heic", "image/heif"]);
});
