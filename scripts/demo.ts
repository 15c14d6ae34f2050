// Real Pi and real Gemini CLI fix a bug, with no account: the model is a script, served on loopback.
import { execa } from "execa";
import { chatSettings } from "../test/support/chat.ts";
import { type ApiRequest, callPart, type Reply, say } from "../test/support/gemini-api.ts";
import { piArgs } from "../test/support/pi.ts";
import { createSandbox } from "../test/support/sandbox.ts";

const TASK = "The test in this folder fails. Fix it.";
const SCRIPTED =
  "The model in this demo is scripted: Pi, Gemini CLI and the tools are real, and nothing reaches Google.";

const files = {
  "mean.js": "export const mean = (xs) => xs.reduce((a, b) => a + b) / (xs.length - 1);\n",
  "test.js":
    'import assert from "node:assert";\nimport { mean } from "./mean.js";\n\nassert.equal(mean([2, 4, 6]), 4);\nconsole.log("1 test passed");\n',
  "package.json": '{ "type": "module" }\n',
};

const step = (thought: string, tool: string, args: object): Reply => ({
  chunks: [[{ text: thought, thought: true }], [callPart(`mcp_pi_${tool}`, args)]],
  gapMs: 250,
});
const slowly = (text: string): Reply => ({ ...say(...text.split(/(?<= )/)), gapMs: 20 });

function script({ kind, prompt, results: [result] }: ApiRequest): Reply | undefined {
  if (kind !== "chat") return undefined;
  switch (result?.name) {
    case undefined:
      return prompt.endsWith(TASK)
        ? step("First, the code under test.", "read", { path: "mean.js" })
        : slowly(`${SCRIPTED} Try /gemini-config, or /quit.`);
    case "mcp_pi_read":
      return step("It divides by one too few.", "edit", {
        path: "mean.js",
        edits: [{ oldText: "(xs.length - 1)", newText: "xs.length" }],
      });
    case "mcp_pi_edit":
      return step("Now the test.", "bash", { command: "node test.js" });
    default: {
      const hasPassed = JSON.stringify(result.response).includes("1 test passed");
      return slowly(
        `${hasPassed ? "Fixed: `mean` divided by one too few. The test passes." : "The test still fails."}\n\n${SCRIPTED}`,
      );
    }
  }
}

// On a key, `auto` would leave the CLI out.
const settings = chatSettings({ tools: "pi" });
const box = await createSandbox({ files, script, settings, piSettings: { quietStartup: true } });
const isInteractive = Boolean(process.stdin.isTTY && process.stdout.isTTY);
const { TERM, COLORTERM } = process.env;
console.log(`A demo in a scratch home and folder, on a scripted model.\n> ${TASK}\n`);
// Ctrl+C is Pi's to handle. This process stays to clean up.
process.on("SIGINT", () => {});
const { exitCode } = await execa(process.execPath, [...piArgs({}), ...(isInteractive ? [] : ["-p"]), TASK], {
  cwd: box.project,
  env: { ...box.env, TERM, COLORTERM },
  extendEnv: false,
  stdio: [isInteractive ? "inherit" : "ignore", "inherit", "inherit"],
  reject: false,
});
if (!isInteractive) console.log(`\nmean.js is now: ${box.read("mean.js")}`);
await box.dispose();
process.exitCode = exitCode ?? 1;
