// The shell's longer jobs, and what it shows at a terminal.
import { expect, test } from "vitest";
import { EXECUTABLE, runShell } from "../support/executable.ts";
import { sandbox } from "../support/fixtures.ts";
import { call, say, unfinished } from "../support/gemini-api.ts";
import { finishedTask } from "../support/interactions-api.ts";

const ON_KEY = { settings: { routes: ["api"] } };
const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
);

/** `script` gives the command a terminal. */
const atTerminal = (box, line: string) =>
  runShell(box, ["-qec", line.replace("pi-gemini", `'${EXECUTABLE}'`), "/dev/null"], {
    executable: "script",
    stdin: "pipe",
  });

/** Resolves to what the command has printed, once that holds `text`. */
const until = (command, text: string) =>
  new Promise<string>((resolve, reject) => {
    let seen = "";
    command.stdout.on("data", (chunk) => {
      seen += chunk;
      if (seen.includes(text)) resolve(seen);
    });
    command.then(() => reject(new Error(`It ended without showing ${text}:\n${seen}`)));
  });

test("ask sends files and pictures, explores, and is followed up by a short id", async () => {
  const box = await sandbox({ ...ON_KEY, files: { "src/a.js": "let tide = 1;\n", "dot.png": PNG } });
  const run = (...args: string[]) => runShell(box, ["ask", "--allow-read", ...args]);
  const { responseId } = JSON.parse((await run("What is it?", "--path", "src", "--path", "dot.png", "--json")).stdout);
  expect(JSON.stringify(box.api.requests[0].body)).toMatch(/^(?=.*let tide)(?=.*image\/png)/s);

  expect(await run("And then?", "--follow-up", responseId.slice(0, 8))).toMatchObject({ exitCode: 0 });
  expect(box.api.requests[1].history).toMatch(/let tide.*And then\?/s);

  const { stderr } = await runShell(box, ["search", "tides", "--follow-up", responseId]);
  expect([stderr.includes("filesystemRead"), stderr.includes("--allow-read")]).toEqual([true, false]);

  box.api.script = ({ results }) => (results.length ? say("In a.js.") : call("read_file", { path: "src/a.js" }));
  expect((await run("Where is the tide?", "--explore")).stdout).toMatch(/^In a\.js\..*Opened: src\/a\.js/s);
});

test("every form of ask has a dry run, and exploring takes a pipe", async () => {
  const box = await sandbox({ ...ON_KEY, files: { "a.txt": "A" } });
  for (const args of [["--path=a.txt"], ["Why?", "--explore"]]) {
    const { stdout } = await runShell(box, ["ask", "--dry-run", ...args]);
    expect(stdout).toMatch(/nothing was sent.*about \$0\.\d+.* a\.txt/s);
  }
  expect(box.api.requests).toEqual([]);
  await runShell(box, ["ask", "Why?", "--explore", "--allow-read"], { input: "The log." });
  expect(box.api.requests[0].prompt).toMatch(/Why\?.*The log\./s);
});

test("what would be ignored or misread is refused, and nothing is sent", async () => {
  const box = await sandbox({ ...ON_KEY, files: { "a.txt": "A", "b.txt": "B" } });
  const cases: [args: string[], says: RegExp][] = [
    [["ask", "Why?", "--path", "a.txt", "b.txt"], /b\.txt has no --path/],
    [["ask", "Why?", "--explore", "--schema", "{}"], /--schema cannot go with/],
    [["review", "--path", ""], /is empty/],
    [["deep-research", "Why?", "--id", "3f9a1c2e"], /Give one of/],
    [["research"], /Give a question/],
  ];
  for (const [args, says] of cases) {
    expect(await runShell(box, args)).toMatchObject({ exitCode: 2, stdout: "", stderr: expect.stringMatching(says) });
  }
  expect(box.api.requests).toEqual([]);
});

test("research prints a report with its sources", async () => {
  const box = await sandbox(ON_KEY);
  const { stdout, exitCode } = await runShell(box, ["research", "high", "tides", "--exclude", "spam.example"]);
  expect([exitCode, stdout]).toEqual([0, expect.stringContaining("https://facts.example/scripted")]);
  expect(box.api.requests[0].prompt).toMatch(/high tides.*spam\.example|spam\.example.*high tides/s);
});

test("deep-research leaves a job running, and waits for its report by id", async () => {
  const box = await sandbox({ settings: { routes: ["api"], deepResearch: { monthlyBudget: 50 } } });
  const started = await runShell(box, ["deep-research", "Why tides?", "--no-wait"]);
  const [, id] = /^Job (\w+) is running.*pi-gemini deep-research --id \1$/s.exec(started.stdout);
  expect(started.stderr).not.toContain("conversation");

  const waiting = runShell(box, ["deep-research", "--id", id]);
  waiting.stderr.once("data", () =>
    Object.assign(box.api.interactions.tasks[0], finishedTask([["The moon pulls.", "https://moon.example/a"]])),
  );
  expect(await waiting).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/^The moon pulls.*moon\.example/s),
  });
  expect(box.api.interactions.tasks).toHaveLength(1);
});

test("at a terminal ask shows its answer as it comes, masked and with no escape", async () => {
  const script = () => unfinished("hang", "The key is a-long-secr", "et-key and \x1b", "[2J\nhigh water ");
  const box = await sandbox({ ...ON_KEY, script, env: { GEMINI_API_KEY: "a-long-secret-key" } });
  const command = atTerminal(box, "pi-gemini ask Why");
  expect(await until(command, "high water")).toMatch(/The key is •+ and \r\nhigh water$/);
  command.stdin.write("\x03");
  await command;
});

test("an answer that breaks off is marked before the next, and a pipe gets only the whole one", async () => {
  const box = await sandbox(ON_KEY);
  box.api.script = () =>
    box.api.requests.length % 2 ? { ...unfinished("cut", "Half an answer "), gapMs: 100 } : say("A whole ", "one.");
  const { stdout } = await atTerminal(box, "pi-gemini ask Why");
  expect(stdout).toMatch(/Half an answer\r\n\[The answer above broke off.*A whole one\.\r\n.*responseId/s);
  expect(stdout.match(/A whole/g)).toHaveLength(1);

  await atTerminal(box, "pi-gemini ask Why | cat > piped");
  expect([box.read("piped"), box.api.requests.length]).toEqual(["A whole one.\n", 4]);
});

test("at a terminal, waiting for stdin says so", async () => {
  const box = await sandbox(ON_KEY);
  const command = atTerminal(box, "head -n 1 | pi-gemini ask Why");
  await until(command, "Waiting for stdin");
  command.stdin.write("The log.\n");
  expect((await command).stdout).toContain("Scripted answer.");
});

test("GOOGLE_API_KEY is named in the error for a missing key, and setup offers it", async () => {
  const env = { GEMINI_API_KEY: undefined, GOOGLE_API_KEY: "sdk-key" };
  const box = await sandbox({ geminiSettings: { security: {} }, env });
  expect((await runShell(box, ["ask", "Why?"])).stderr).toContain("the one in GOOGLE_API_KEY, run pi-gemini setup");
  expect(box.api.requests).toEqual([]);

  const setup = atTerminal(box, "pi-gemini setup");
  expect(await until(setup, "Choose 1 to")).toContain("2. Use the key in GOOGLE_API_KEY");
  setup.stdin.write("2\n");
  expect((await setup).stdout).toContain("It works.");
  expect(box.api.requests[0].key).toBe("sdk-key");
});

test("status tells who pays and what is installed, as it does in Pi", async () => {
  const box = await sandbox({ ...ON_KEY, env: { PATH: process.execPath.replace(/\/node$/, "") } });
  const { stdout } = await runShell(box, ["status"]);
  expect(stdout).toMatch(
    /^Ready.*1\. api.*Gemini API: ready.*Who pays.*Antigravity \(agy\): not installed.*Settings:/s,
  );
});
