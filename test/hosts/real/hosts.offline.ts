// Real hosts, each installed by the manual's own lines, and judged by what its model was shown.
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { INSTRUCTIONS } from "../../../src/hosts/mcp/guidance.ts";
import { obey, order } from "../../support/chat.ts";
import { connectMcp } from "../../support/executable.ts";
import { grounded, type Script, say } from "../../support/gemini-api.ts";
import { installLines } from "../../support/manual.ts";
import { repositoryIn } from "../../support/repository.ts";
import { write } from "../../support/sandbox.ts";
import { type Step, startModel } from "./model.ts";
import { type User, userWithCommand } from "./user.ts";

if (Object.keys(networkInterfaces()).join() !== "lo") throw new Error("Run this through npm run test:hosts.");

interface Host {
  name: string;
  /** Points the host at the stand-in for its model, turns off what calls home, and installs pi-gemini. */
  install(user: User, modelUrl: string): Promise<void>;
  turn: string;
  /** What else its first request must hold. */
  offers: string[];
}

const HOSTS: Host[] = [
  {
    name: "Claude Code",
    async install({ box, inClone }, modelUrl) {
      Object.assign(box.env, {
        ANTHROPIC_BASE_URL: modelUrl,
        ANTHROPIC_API_KEY: "dummy",
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
        DISABLE_AUTOUPDATER: "1",
      });
      await inClone("claude plugin validate --strict . && claude plugin validate --strict plugin");
      await inClone(installLines("Claude Code"));
    },
    turn: "claude --print Hello --allowedTools mcp__plugin_pi-gemini_gemini",
    offers: ["pi-gemini:review", "pi-gemini:research", "pi-gemini:read"],
  },
  {
    name: "Codex",
    async install({ box, inClone }, modelUrl) {
      const config = [
        'model_provider = "local"',
        "check_for_update_on_startup = false",
        "analytics.enabled = false",
        `model_providers.local = { name = "local", base_url = "${modelUrl}/v1", wire_api = "responses" }`,
      ];
      write(join(box.home, ".codex/config.toml"), `${config.join("\n")}\n`);
      await inClone(installLines("Codex"));
    },
    turn: "codex exec Hello",
    offers: ["pi-gemini:review", "pi-gemini:research", "pi-gemini:read"],
  },
  {
    name: "OpenCode",
    async install({ box }, modelUrl) {
      for (const what of ["MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"]) {
        box.env[`OPENCODE_DISABLE_${what}`] = "1";
      }
      const anthropic = { options: { baseURL: `${modelUrl}/v1`, apiKey: "dummy" }, models: { local: {} } };
      const own = { model: "anthropic/local", provider: { anthropic }, share: "disabled" };
      write(join(box.home, ".config/opencode/opencode.json"), { ...own, ...JSON.parse(installLines("OpenCode")) });
    },
    turn: "opencode run Hello",
    offers: [],
  },
];

const CLAIMS = Array.from({ length: 16 }, (_, index): [string, string] => [
  `Tide number ${index} is raised by the pull of the moon and the sun together, and reaches its height about fifty minutes later on each day.`,
  `https://tides${index % 8}.example/tables`,
]);
const LONG_ANSWER = Array.from(
  { length: 900 },
  (_, index) => `Line ${index} says "tide", which is 潮 in Japanese, and is long enough to count.`,
).join("\n");
const FINDING = {
  severity: "blocker",
  file: "a.js",
  line: 1,
  quote: "eval(input);",
  problem: "It runs its input.",
  fix: "Parse it.",
};

const script: Script = (request) => {
  if (request.history.includes("eval(input)")) return say(JSON.stringify({ findings: [FINDING], validation: [] }));
  return request.prompt.includes("at length") ? say(LONG_ANSWER) : grounded(CLAIMS);
};

const SEARCH = { tool: "gemini_search", args: { query: "tides", maxResults: 8, bypassCache: true } };
const LONG_ASK = { tool: "gemini_ask", args: { prompt: "Answer at length." } };
const REVIEW = { tool: "gemini_review", args: { git: "working", depth: "quick" } };

test.for(HOSTS)("$name shows its model our guidance, and each result once and whole", async (host) => {
  const user = await userWithCommand({ script });
  const { commit, save } = repositoryIn(user.box);
  commit({ "a.js": "parse(input);\n" });
  save({ "a.js": "eval(input);\n" });
  const runNamedCommand = () => user.run(/`(pi-gemini .+?)`/.exec(model.shown.at(-1))?.[1] ?? "true");
  const steps: Step[] = [SEARCH, LONG_ASK, REVIEW, { ...REVIEW, before: runNamedCommand }];
  const model = await startModel(steps);
  await host.install(user, model.url);
  expect(await user.run(host.turn)).toContain("Finished.");

  for (const words of [INSTRUCTIONS.slice(0, INSTRUCTIONS.indexOf(". ")), ...host.offers]) {
    expect(model.opening.includes(words), words).toBe(true);
  }
  const [search, long, refused, review] = model.shown;
  expect(search).toContain("https://tides7.example/tables");
  const lines = [...long.matchAll(/Line (\d+) says/g)].map(([, number]) => Number(number));
  expect([lines.length > 300, lines]).toEqual([true, [...lines.keys()]]);
  expect(long).toContain("more characters: gemini_results");
  expect(refused).toMatch(/needs the filesystemRead permission.*`pi-gemini permissions tools filesystemRead on`/);
  expect(review).toContain("It runs its input.");
  expect(model.shown.join("\n")).not.toMatch(/\bPi\b|\/gemini-config|\/login/);

  const { client, use } = await connectMcp(user.box);
  onTestFinished(() => client.close());
  for (const [index, { tool, args }] of [SEARCH, LONG_ASK].entries()) {
    const [shown, ours] = [model.shown[index].length, (await use(tool, args)).text.length];
    console.log(`${host.name} showed ${shown} characters for ${ours} from ${tool}.`);
    expect(shown / ours).toBeLessThan(1.1);
    expect(shown / ours).toBeGreaterThan(0.99);
  }
});

test("Gemini CLI installs the extension, lists its skills, and passes an exported key to it", async () => {
  const env = { GEMINI_CLI_TRUST_WORKSPACE: "true", GEMINI_CLI_NO_RELAUNCH: "true" };
  const { box, run, inClone } = await userWithCommand({
    script: (request) => (request.kind === "search" ? grounded(CLAIMS) : obey(request)),
    env,
  });
  await inClone(installLines("Gemini CLI"), { input: "y\n" });
  const prompt = order("mcp_pi-gemini_gemini_search", { query: "tides" });
  const answer = await run(`gemini --model gemini-3.8-flash --approval-mode yolo --prompt '${prompt}'`);
  expect(answer).toContain("https://tides0.example/tables");
  expect(JSON.stringify(box.api.chats[0].body)).toContain("Have Gemini review uncommitted work");
});
