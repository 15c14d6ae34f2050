import { readFileSync } from "node:fs";
import { join } from "node:path";
import SARIF_SCHEMA from "@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json" with { type: "json" };
import { execa } from "execa";
import { Value } from "typebox/value";
import { expect, test } from "vitest";
import { whichCommand } from "which-command";
import { parse } from "yaml";
import { EXECUTABLE, runShell } from "../support/executable.ts";
import { sandbox } from "../support/fixtures.ts";
import { refuse, say } from "../support/gemini-api.ts";
import { codeBlocksIn, readPage } from "../support/manual.ts";
import { repositoryIn } from "../support/repository.ts";
import { PACKAGE, write } from "../support/sandbox.ts";
import { finds, isVerifier, judges } from "../toolbox/review/support.ts";

const ACTION = readFileSync(join(PACKAGE, "action.yml"), "utf8");
const FILE = "src/a, b.ts";
const FAULT = {
  file: FILE,
  quote: "fault();",
  problem: "100% {wrong}\n::stop-commands::x\r##[error]y ![](https://example.com/p) <!--",
};

async function openBranch(script) {
  const box = await sandbox({ script, settings: { routes: ["api"] } });
  const repository = repositoryIn(box);
  repository.commit({ [FILE]: "one();\ngone();\n" });
  repository.git("switch", "--create", "topic");
  repository.commit({ [FILE]: "one();\nfault();\n" });
  const review = (args: string[], options = {}) => runShell(box, ["review", "--allow-read", ...args], options);
  return { box, ...repository, review };
}

test("the gate exits 5 on a finding that stands, 0 on one that was refuted, and 3 on a partial review", async () => {
  const { box, review } = await openBranch(() => finds(FAULT));
  const exitOf = async (failOn: string, ...args: string[]) =>
    (await review(["--fail-on", failOn, "--fresh", ...args])).exitCode;
  expect([await exitOf("important", "--depth=quick"), await exitOf("blocker", "--depth=quick")]).toEqual([5, 0]);
  const refutation = { id: 1, verdict: "refuted", reason: "Guarded.", file: FILE, quote: "one();" };
  box.api.script = (request) => (isVerifier(request) ? judges(refutation) : finds(FAULT));
  expect(await exitOf("important")).toBe(0);
  box.api.script = () => say("It looks fine.");
  expect(await exitOf("blocker")).toBe(3);
  expect((await runShell(box, ["review"])).stderr).toContain("--allow-read");
});

test("the gate does not pass a review whose verifier failed, a picture alone or an empty change", async () => {
  const { commit, review } = await openBranch((request) => (isVerifier(request) ? refuse(400, "No.") : finds(FAULT)));
  const gate = (failOn = "blocker") => review(["HEAD", "--fail-on", failOn, "--format=github"]);
  expect([(await gate()).exitCode, (await gate("important")).exitCode]).toEqual([3, 5]);
  commit({ "logo.png": Buffer.from([137, 0, 0]) });
  expect(await gate()).toMatchObject({
    exitCode: 3,
    stdout: expect.stringMatching(/::warning .*Nothing was reviewed/),
  });
  commit();
  expect((await gate()).exitCode).toBe(3);
});

test("broken settings are not put down to --allow-read, and a named change does not wait for stdin", async () => {
  const { box, review } = await openBranch(() => finds());
  write(join(box.home, ".pi/gemini-acp/config/settings.json"), "{ broken");
  const { stderr } = await review(["HEAD"], { stdin: "pipe", input: undefined });
  expect([stderr.includes("Until the settings are fixed"), stderr.includes("--allow-read")]).toEqual([true, false]);
});

test("a dry run needs no consent, lists what would go and what would not, and sends nothing", async () => {
  const { box, save } = await openBranch(() => finds());
  const token = `ghp_${"a1B2c3".repeat(6)}`;
  save({ "b.ts": `const token = "${token}";\n`, ".env": "KEY=1" });
  const { stdout, exitCode } = await runShell(box, ["review", "--dry-run"]);
  expect([exitCode, stdout]).toEqual([
    0,
    expect.stringMatching(
      /nothing was sent.*about \$0\.\d+.* b\.ts.*\(secrets\): \.env.*Masked \(GitHub token\): b\.ts:1/s,
    ),
  ]);
  const asked = await runShell(box, ["ask", "Why?", "--dry-run"], { input: token });
  expect(asked.stdout).toMatch(/nothing was sent.*about \$0\.\d+.*Masked \(GitHub token\)/s);
  expect(box.api.requests).toEqual([]);
});

test("a pipe is narrowed by --path, and is said to be unread beside a named change", async () => {
  const { box, review } = await openBranch(() => finds());
  const input = "--- a/x\n+++ b/x\n@@ -0,0 +1 @@\n+piped();\n";
  await review(["--path", "x"], { input });
  expect(box.api.requests[0].prompt).toContain("+piped();");
  expect((await review(["HEAD"], { input })).stderr).toContain("stdin was not read");
  const script = ["-c", `true | '${EXECUTABLE}' review --dry-run`];
  expect((await runShell(box, script, { executable: "sh" })).stderr).toContain("stdin was empty");
});

test("SARIF fits its schema, names files from the top of the repository, and marks a review that failed", async () => {
  const inSrc = { ...FAULT, file: "a, b.ts" };
  const { box, review } = await openBranch(() =>
    finds(inSrc, { ...inSrc, quote: "gone();" }, { ...FAULT, file: "/etc/x", quote: "?", line: -1 }),
  );
  const sarif = async (...args: string[]) =>
    JSON.parse((await review(["--format=sarif", ...args], { cwd: join(box.project, "src") })).stdout);
  const [log, failed] = [await sarif("--depth=quick"), await sarif("nowhere")];
  for (const each of [log, failed]) expect(Value.Errors(SARIF_SCHEMA, each)).toEqual([]);
  expect(
    Value.Check(SARIF_SCHEMA, {
      ...log,
      runs: [{ ...log.runs[0], results: [{ message: { text: "" }, level: "bad" }] }],
    }),
  ).toBe(false);
  const artifactLocation = { uri: "src/a%2C%20b.ts" };
  expect(log.runs[0].results.map(({ locations }) => locations[0]?.physicalLocation)).toEqual([
    { artifactLocation, region: { startLine: 2, snippet: { text: "fault();" } } },
    { artifactLocation },
    undefined,
  ]);
  expect([failed.runs[0].invocations[0].executionSuccessful, failed.runs[0].results]).toEqual([false, undefined]);
});

test.for([["full"], ["shallow"]])(
  "the action annotates a pull request and writes its summary, in a %s clone",
  async ([kind]) => {
    const { box, git, commit } = await openBranch(() => finds({ ...FAULT, severity: "blocker" }));
    git("switch", "main");
    commit({ "theirs.ts": "THEIRS" });
    // As on GitHub, the checkout is of the pull request merged into its base.
    git("switch", "--create", "merged");
    git("merge", "--no-edit", "topic");
    const [cwd, summary] = [join(box.root, "checkout"), join(box.root, "summary.md")];
    git("clone", ...(kind === "shallow" ? ["--depth=1"] : []), `file://${box.project}`, cwd);

    const { inputs, runs } = parse(ACTION);
    const given = {
      "api-key": box.env.GEMINI_API_KEY,
      base: git("rev-parse", "main"),
      head: git("rev-parse", "topic"),
      depth: "quick",
      prompt: "$(false) 'x",
      paths: "src\n!gen\n",
    };
    const step = runs.steps.at(-1);
    const filledIn = (text: string) =>
      text.replace(/\$\{\{ inputs\.(\S+) \}\}/, (_, name) => given[name] ?? inputs[name].default);
    const variables = Object.fromEntries(Object.entries(step.env).map(([name, text]) => [name, filledIn(text)]));
    const env = { ...variables, GITHUB_ACTION_PATH: PACKAGE, GITHUB_STEP_SUMMARY: summary };
    const { all, stdout, exitCode } = await runShell(box, ["-c", step.run], {
      executable: "bash",
      cwd,
      env: { ...box.env, ...env },
      all: true,
    });

    expect([exitCode, all.match(/^\s*::\S+|##\[/gm)]).toEqual([5, ["::notice", "::error"]]);
    expect(stdout).toContain(
      "::error file=src/a%2C b.ts,line=2,title=Gemini review%3A blocker::100%25 {wrong}%0A::stop",
    );
    expect(box.read(summary)).toMatch(/1 commit, 1 file.*## Blockers.*a, b\.ts:2/s);
    expect(box.read(summary)).not.toMatch(/!\[|<!--/);
    expect(box.api.requests[0].prompt).toContain("$(false) 'x");
    expect(box.api.requests[0].prompt).not.toContain("THEIRS");
  },
);

test("actionlint accepts the action, with the workflow that the manual gives", async ({ skip }) => {
  skip(!(await whichCommand("actionlint")), "actionlint is not installed. .ci/run installs it.");
  const box = await sandbox();
  repositoryIn(box);
  const { text } = codeBlocksIn(readPage("docs/review.md")).find(({ lang }) => lang === "yaml");
  write(join(box.project, ".pi-gemini/action.yml"), ACTION);
  const lint = (workflow: string) => {
    write(join(box.project, ".github/workflows/review.yml"), `${workflow}\n`);
    return execa("actionlint", { cwd: box.project, reject: false });
  };
  expect(await lint(text)).toMatchObject({ exitCode: 0, stdout: "" });
  expect((await lint(text.replace("fail-on:", "fails-on:"))).stdout).toContain('input "fails-on" is not defined');
});
