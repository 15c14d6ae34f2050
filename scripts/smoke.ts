// Checks both back ends with the real programs and your real account. It makes a few small model calls.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { piArgs } from "../test/support/pi.ts";

const folder = mkdtempSync(join(tmpdir(), "pi-gemini-smoke-"));
const word = `word${Math.floor(Math.random() * 1e6)}`;
writeFileSync(join(folder, "word.txt"), word);

const runPi = (model: string, prompt: string) =>
  execa(process.execPath, [...piArgs({ model, args: ["--no-session", "--no-extensions"] }), "-p", prompt], {
    cwd: folder,
    env: { PI_GEMINI_ACP_NO_PREWARM: "1" },
    stdin: "ignore",
    all: true,
    reject: false,
    timeout: 60_000,
  });

async function check(model: string): Promise<string> {
  const { stdout, all, timedOut } = await runPi(model, "Read word.txt with a tool, and reply with its contents only.");
  if (stdout.includes(word)) return `passed   ${model} read a file and answered.`;
  if (all.includes("was not found (looked for")) return `skipped  ${model}: its program is not installed.`;
  if (all.includes("On a personal Google sign-in")) {
    return `skipped  ${model}: a personal sign-in takes no scripted prompt. Try it by hand: npm start -- --model ${model}`;
  }
  return `FAILED   ${model}: ${timedOut ? "no answer in a minute" : all}`;
}

const [status, ...results] = await Promise.all([
  runPi("gemini-acp/gemini-3.8-flash", "/gemini-config status"),
  check("gemini-acp/gemini-3.8-flash"),
  check("antigravity/gemini-3.8-flash"),
]);
rmSync(folder, { recursive: true });
console.log(`${status.all}\n\n${results.join("\n")}`);
process.exitCode = results.some((line) => line.startsWith("FAILED")) ? 1 : 0;
