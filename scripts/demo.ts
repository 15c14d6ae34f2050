// The README's jobs, with no account. The package and Pi are real, and the model is a script that is served on loopback.
import { join } from "node:path";
import { execa } from "execa";
import { type Script, say } from "../test/support/gemini-api.ts";
import { piArgs } from "../test/support/pi.ts";
import { OPTIONS, plantBug } from "../test/support/readme-jobs.ts";
import { createSandbox, PACKAGE } from "../test/support/sandbox.ts";

const QUESTION = "Does SQLite's WAL work over NFS?";
const SCRIPTED = "The model in this demo is scripted, and nothing reaches Google.";

const script: Script = async (request) =>
  (await OPTIONS.script(request)) ?? say(`${SCRIPTED} Try /gemini-review or /gemini-config, and /quit to leave.`);

const box = await createSandbox({ ...OPTIONS, script });
const { TERM, COLORTERM } = process.env;
const node = execa({ cwd: box.project, env: { ...box.env, TERM, COLORTERM }, extendEnv: false });

async function showInPi(): Promise<void> {
  // Ctrl+C is Pi's to handle. This process stays to clean up.
  process.on("SIGINT", () => {});
  await node(process.execPath, [...piArgs({ model: "google/gemini-3.8-flash" }), QUESTION], { stdio: "inherit" });
}

async function showInShell(): Promise<void> {
  const executable = join(PACKAGE, "bin/pi-gemini.cjs");
  for (const [command, ...words] of [["search", QUESTION], ["review"]]) {
    console.log(["\n$ pi-gemini", command, ...words.map((word) => `"${word}"`)].join(" "));
    await node(process.execPath, [executable, command, ...words], { stdio: ["ignore", "inherit", "inherit"] });
  }
}

try {
  console.log(`${SCRIPTED} It runs in a scratch home and project.`);
  plantBug(box);
  await (process.stdin.isTTY && process.stdout.isTTY ? showInPi() : showInShell());
} finally {
  await box.dispose();
}
