import { statSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { EXECUTABLE, runShell } from "../support/executable.ts";
import { installFake } from "../support/fake-agent.ts";
import { sandbox } from "../support/fixtures.ts";
import { say, unfinished } from "../support/gemini-api.ts";
import { LOOPBACK_ALLOWED, serve } from "../toolbox/tools/support.ts";

const ON_KEY = { settings: { routes: ["api"] } };

test("search prints the answer on stdout and its origin on stderr, and takes its query from stdin", async () => {
  const box = await sandbox();
  const { stdout, stderr, exitCode } = await runShell(box, ["search", "high", "tides"]);
  expect(stdout).toMatch(/^A scripted fact\.\[1\].*https:\/\/facts\.example\/scripted/s);
  expect(stdout).not.toContain("responseId");
  expect([exitCode, stderr]).toEqual([0, expect.stringMatching(/route: api.*responseId/s)]);
  expect(statSync(join(box.home, ".pi/gemini-acp")).mode & 0o777).toBe(0o700);

  const again = await runShell(box, ["search", "--json"], { input: Buffer.from("\ufeffhigh tides\r\n", "utf16le") });
  expect(JSON.parse(again.stdout)).toMatchObject({ status: "ok", data: { answer: "A scripted fact.[1]" } });
  expect(box.api.requests).toHaveLength(1);
});

test("ask sends what is piped in, prints a long answer whole, and extracts JSON", async () => {
  const long = "word ".repeat(50_000).trim();
  const box = await sandbox({ ...ON_KEY, script: () => say(long) });
  expect((await runShell(box, ["ask", "Why?"], { input: "The build log." })).stdout).toBe(long);
  expect(box.api.requests[0].prompt).toMatch(/Why\?.*The build log\./s);

  box.api.script = () => say('{"year": 1815}');
  const { stdout } = await runShell(box, ["ask", "--schema", '{"type":"object"}'], { input: "Born in 1815." });
  expect(JSON.parse(stdout)).toEqual({ year: 1815 });
});

test("no terminal escape is printed, and --json keeps one as a JSON escape", async () => {
  const answer = String.raw`{"answer": "a\u001b[2Jb\u009b2Jc\u202ed"}`;
  const box = await sandbox({ ...ON_KEY, script: () => say(answer) });
  const extract = async (...flags: string[]) =>
    (await runShell(box, ["ask", "--schema", '{"type":"object"}', ...flags], { input: "Text." })).stdout;
  const [readable, json] = await Promise.all([extract(), extract("--json")]);
  expect(readable + json).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
  expect(JSON.parse(json).data.extracted).toEqual(JSON.parse(answer));
});

test("read prints a long page whole and nothing else, with no key", async () => {
  const box = await sandbox({ settings: LOOPBACK_ALLOWED, env: { GEMINI_API_KEY: undefined } });
  const html = `${"<p>Tides turn twice a day.".repeat(5000)}<p>The last line.`;
  const { url } = await serve((_, response) => response.setHeader("content-type", "text/html").end(html));
  const { stdout, stderr, exitCode } = await runShell(box, ["read"], { input: `${url}\r\n` });
  expect([exitCode, stdout.trimEnd()]).toEqual([0, `${"Tides turn twice a day.\n\n".repeat(5000)}The last line.`]);
  expect(stderr).toContain("Sources:");
  expect(JSON.parse((await runShell(box, ["read", url, "--json"])).stdout).text).toContain("The last line.");
});

test("review sends uncommitted work only with consent, and a piped diff without", async () => {
  const box = await sandbox({
    ...ON_KEY,
    script: () => say('{"findings": []}'),
    files: { "new.js": "let secret = 1;\n" },
  });
  await execa("git", ["init", "--quiet"], { cwd: box.project });
  const refused = await runShell(box, ["review"]);
  expect([refused.exitCode, refused.stderr, box.api.requests]).toEqual([
    1,
    expect.stringContaining("filesystemRead"),
    [],
  ]);

  await runShell(box, ["review"], { input: "--- a/x\n+++ b/x\n@@ -0,0 +1 @@\n+piped();\n" });
  expect(box.api.requests[0].history).toMatch(/^(?!.*secret).*piped\(\)/s);

  // `script` gives the command a terminal, where it asks. The first choice is "this once".
  const atTerminal = runShell(box, ["-qec", `'${EXECUTABLE}' review`, "/dev/null"], {
    executable: "script",
    stdin: "pipe",
  });
  for await (const text of atTerminal.readable())
    if (String(text).includes("Choose 1 to")) atTerminal.stdin.write("1\n");
  expect([(await atTerminal).exitCode, box.api.requests[1].history]).toEqual([0, expect.stringContaining("secret")]);
});

test("Ctrl+D at the question about billing a key cancels the command, and saves no answer", async () => {
  const box = await sandbox({
    signIn: "code-assist",
    account: "turned-away",
    settings: {},
    env: { GEMINI_API_KEY: "stray" },
  });
  const atTerminal = runShell(box, ["-qec", `'${EXECUTABLE}' search tides`, "/dev/null"], {
    executable: "script",
    stdin: "pipe",
  });
  for await (const text of atTerminal.readable()) if (String(text).includes("[y/N]")) atTerminal.stdin.write("\x04");
  expect((await atTerminal).stdout).toMatch(/Use your Gemini API key\?.*cancelled/is);
  expect([box.read(box.settingsFile), box.api.requests]).toEqual(["{}", []]);
});

test("a wrong command line or input exits with 2, says why on stderr and sends nothing", async () => {
  const box = await sandbox(ON_KEY);
  const cases: [args: string[], says: RegExp, input?: string][] = [
    [[], /Usage: pi-gemini <command>/],
    [["serch"], /unknown command 'serch'.*Did you mean search/s],
    [["review", "HEAD", "src"], /--path/],
    [["ask", "--schema", "schema.json"], /takes a JSON object/, "Born in 1815."],
    [["search"], /Give a query/],
    [["search", "tides", "--recent"], /--recent.*search --help/s],
    [["search", "tides", "--recency", "decade"], /recency.*"month","year"\]\.$/],
    [["ask", "What is this?"], /not text/, "PNG\0\0"],
    [["ask", "What is this?"], /over 10 MB/, "x".repeat(11 * 2 ** 20)],
  ];
  for (const [args, says, input] of cases) {
    const { stdout, stderr, exitCode } = await runShell(box, args, { input });
    expect([args, exitCode, stdout, stderr]).toEqual([args, 2, "", expect.stringMatching(says)]);
  }
  expect(box.api.requests).toEqual([]);
  expect(await runShell(box, ["search", "--help"])).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/--recency <period>/),
  });
});

test("spending is priced without Pi, and a limit stops the next command", async () => {
  const usage = { promptTokenCount: 1e6, candidatesTokenCount: 0, totalTokenCount: 1e6 };
  const settings = {
    routes: ["api"],
    spendLimits: { daily: 2.9 },
    providers: { "gemini-acp": { model: "gemini-flash-latest" } },
  };
  const box = await sandbox({ settings, script: () => ({ ...say("Yes."), usage }) });
  const codes = [];
  // Each costs $1.50, where a model with no price would count as $20.
  for (const question of ["One?", "Two?", "Three?"]) {
    const { exitCode, stderr } = await runShell(box, ["ask", question]);
    codes.push(exitCode === 0 ? 0 : [exitCode, /spendLimits\.daily/.test(stderr)]);
  }
  expect(codes).toEqual([0, 0, [1, true]]);
});

test("a personal Antigravity sign-in is sent nothing, and status exits with 3", async () => {
  const box = await sandbox({ settings: { routes: ["agy"] }, env: { GEMINI_API_KEY: undefined } });
  const fake = installFake(box, { flavour: "agy", login: "personal" });
  const { exitCode, stdout } = await runShell(box, ["search", "tides", "--json"]);
  expect([exitCode, JSON.parse(stdout).status, fake.prompts()]).toEqual([1, "error", []]);
  expect(await runShell(box, ["status"])).toMatchObject({ exitCode: 3, stdout: expect.stringMatching(/^Not ready/) });
});

test("Ctrl+C cancels the request and exits with 130", async () => {
  const box = await sandbox({ ...ON_KEY, script: () => unfinished("hang", "Half") });
  const command = runShell(box, ["ask", "Why?"]);
  await expect.poll(() => box.api.requests).toHaveLength(1);
  command.kill("SIGINT");
  expect(await command).toMatchObject({ exitCode: 130, stdout: "" });
});

test("a CSV from Excel on Windows is read from a pipe, and the guess is named", async () => {
  const box = await sandbox({ settings: { routes: ["api"] } });
  const input = Buffer.from("name;fee\r\nM\xfcller;49 \x80\r\n", "latin1");
  const { stderr } = await runShell(box, ["ask", "Who pays?"], { input });
  expect(box.api.requests[0].prompt).toContain("Müller;49 €");
  expect(stderr).toContain("Read as windows-1252");
});
