// The README opens with three jobs. Each is typed into the real TUI, and what it shows must be on the screen.
import { mkdtempSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { sandbox } from "./support/fixtures.ts";
import { call, dailyQuota, grounded, type Script, say } from "./support/gemini-api.ts";
import { repositoryIn } from "./support/repository.ts";
import { PACKAGE } from "./support/sandbox.ts";
import { startTui } from "./support/tui.ts";

const jobs = [...readFileSync(join(PACKAGE, "README.md"), "utf8").matchAll(/```text\n> (.*?)\n(.*?)\n```/gs)].map(
  ([, typed, output]) => ({ typed, shown: output.split("\n").map((line) => line.replace(/…$/, "").trim()) }),
);

const total = (start: number) => `export function total(prices) {
  let sum = 0;
  for (let i = ${start}; i < prices.length; i++) sum += prices[i];
  return sum;
}
`;
const finding = {
  severity: "blocker",
  file: "cart.js",
  line: 3,
  quote: "for (let i = 1; i < prices.length; i++)",
  problem: "The first price is skipped.",
  fix: "Start at 0.",
};
const verdict = { id: 1, verdict: "confirmed", reason: "Nothing else adds prices[0]." };

const script: Script = ({ kind, prompt, results, key }) => {
  if (kind === "search")
    return grounded([["No. WAL needs shared memory, on one host.", "https://sqlite.org/wal.html"]], ["SQLite WAL NFS"]);
  if (prompt.includes("try to refute")) return say(JSON.stringify({ verdicts: [verdict] }));
  if (prompt.includes("Review this")) return say(JSON.stringify({ findings: [finding], validation: [] }));
  if (results.length > 0) return say("No.");
  if (prompt.includes("NFS")) return call("gemini_search", { query: "SQLite WAL over NFS" });
  return key === "first-key" ? dailyQuota() : say("It adds up the prices in a cart.");
};

test("the README's jobs show what it says they show", async () => {
  const entries = [
    { name: "personal", env: { GEMINI_API_KEY: "first-key" } },
    { name: "work", env: { GEMINI_API_KEY: "second-key" } },
  ];
  const providers = { accounts: { entries }, "gemini-acp": { permissionPolicy: { filesystemRead: true } } };
  const box = await sandbox({
    script,
    settings: { providers },
    piSettings: { quietStartup: true },
  });
  const { commit, save } = repositoryIn(box);
  commit({ "cart.js": total(0) });
  save({ "cart.js": total(1) });

  const [search, review, chat] = jobs;
  const sessions = { "google/gemini-3.8-flash": [search, review], "gemini-acp/gemini-3.8-flash": [chat] };
  for (const [model, jobsOnModel] of Object.entries(sessions)) {
    // Each terminal has a tmux server of its own.
    const root = mkdtempSync(join(box.root, "terminal-"));
    const tui = await startTui({ ...box, root }, { model, columns: 140, rows: 80 });
    onTestFinished(tui.close);
    for (const { typed, shown } of jobsOnModel) {
      await tui.type(typed);
      const screen = await tui.see(shown.at(-1));
      // The last digit of a price changes on the date that Google has announced.
      const rounded = (text: string) => text.replace(/(~\$0\.\d{3})\d/g, "$1");
      for (const line of shown) expect(rounded(screen)).toContain(rounded(line));
    }
  }
});
