// The docs show each call with its real output. To write the outputs afresh, run this file with `--update`.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { TOOL_NAMES } from "../../src/features/tools.ts";
import { fenced } from "../../src/toolbox/gemini.ts";
import { call, grounded, type Script, say } from "../support/gemini-api.ts";
import { repositoryIn } from "../support/repository.ts";
import { PACKAGE } from "../support/sandbox.ts";
import { PNG } from "../toolbox/tools/support.ts";
import { openTools } from "./support.ts";

const pathOf = (page: string): string => join(PACKAGE, "docs", page);
const read = (page: string): string => readFileSync(pathOf(page), "utf8");
const everyPage = readdirSync(pathOf("."))
  .filter((name) => name.endsWith(".md"))
  .map(read)
  .join("\n");

const CALL = /```json (gemini_\w+)\n(.*?)\n```\n\n/gs;
const CALL_AND_OUTPUT = new RegExp(`(${CALL.source})(\`{3,})text\n.*?^\\4$`, "gms");
const ID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/g;

const total = (start: number) => `export function total(prices: number[]): number {
  let sum = 0;
  for (let i = ${start}; i < prices.length; i++) sum += prices[i];
  return sum;
}
`;
const findings = [
  ["blocker", "for (let i = 1; i < prices.length; i++)", "The first price is skipped.", "Start at 0."],
  ["optional", "sum.toFixed(2)", "The total becomes a string.", "Round where it is shown."],
].map(([severity, quote, problem, fix]) => ({ severity, file: "src/cart.ts", line: 4, quote, problem, fix }));

/** The first whose words are in the prompt answers it. */
const ANSWERS = {
  Transcribe: "Error: connect ECONNREFUSED 127.0.0.1:5432",
  "Ada Lovelace": '{"born": 1815}',
  "two machines": "No. SQLite's locks are not safe across machines, so use a database server.",
  "job queue": "Yes, if each transaction is short.",
  "try to refute": JSON.stringify({
    verdicts: [{ id: 1, verdict: "confirmed", reason: "Nothing else adds prices[0]." }],
  }),
  "Review this": JSON.stringify({ findings, validation: ["Test a cart with one item."] }),
  "Which price": "From the second: `src/cart.ts:4` `let i = 1`",
  "Where is the total": "In `total`, in src/cart.ts.",
};
const script: Script = ({ kind, prompt, body, tools, results }) => {
  if (tools.includes("read_file") && results.length === 0) return call("read_file", { path: "src/cart.ts" });
  const asked = prompt || body.contents[0].parts.at(-1).text;
  return kind === "search"
    ? grounded(
        [["No. WAL needs shared memory, so every process must be on one host.", "https://sqlite.org/wal.html"]],
        ["SQLite WAL NFS"],
      )
    : say(Object.entries(ANSWERS).find(([words]) => asked.includes(words))?.[1] ?? "");
};

test("the docs call every tool", () => {
  expect(new Set([...everyPage.matchAll(/```json (gemini_\w+)/g)].map(([, tool]) => tool))).toEqual(
    new Set(TOOL_NAMES),
  );
});

test("each call in the docs gives the output shown, and a codemode script gets the data", async () => {
  const { use, box } = await openTools({
    args: ["--tools", "+codemode"],
    settings: { override: true, providers: { "gemini-acp": { permissionPolicy: { filesystemRead: true } } } },
    script,
  });
  const { commit, save } = repositoryIn(box);
  commit({
    ".gitignore": "vendor/\n",
    "screenshot.png": PNG,
    "src/cart.ts": total(0),
    "src/cart.test.ts": "total([]);",
  });
  save({ "src/cart.ts": total(1), ".env": "KEY=1", "vendor/charts.js": "draw();\n".repeat(500_000) });

  const ids: string[] = [];
  const shownId = (id: string): string => {
    if (!ids.includes(id)) ids.push(id);
    return `00000000-0000-4000-8000-${String(ids.indexOf(id) + 1).padStart(12, "0")}`;
  };
  const realId = (shown: string): string => ids[Number(shown.slice(-12)) - 1];

  for (const page of ["tools.md", "review.md", "files.md"]) {
    const outputs: string[] = [];
    for (const [, tool, args] of read(page).matchAll(CALL)) {
      const { text } = await use(tool, JSON.parse(args.replace(ID, realId)));
      outputs.push(
        text
          .replace(ID, shownId)
          .replace(/tokens: \d+, cost: \$[\d.]+/, () => "tokens: 1200, cost: $0.02")
          .replace(new URL(box.api.url).host, "127.0.0.1:8080")
          .replace(/\d{4}-\d\d-\d\d/g, "2026-12-01"),
      );
    }
    const rewritten = read(page).replace(
      CALL_AND_OUTPUT,
      (_, call) => call + fenced(outputs.shift()).replace("\n", "text\n"),
    );
    expect(outputs, `calls in ${page} with no output`).toEqual([]);
    await expect(rewritten).toMatchFileSnapshot(pathOf(page));
  }
  const code = 'return (await tools.gemini_search({ query: "q" })).data.results.map(({ url }) => "got " + url);';
  expect((await use("codemode", { code })).text).toContain("got https://sqlite.org/wal.html");
});
