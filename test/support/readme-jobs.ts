// The project and the scripted model behind the README's three jobs. The README's test and the demo share them.
import { call, dailyQuota, grounded, type Script, say } from "./gemini-api.ts";
import { repositoryIn } from "./repository.ts";
import type { Sandbox } from "./sandbox.ts";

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

/** Has no reply to any other prompt. */
const script: Script = ({ kind, prompt, results, key }) => {
  if (kind === "search")
    return grounded([["No. WAL needs shared memory, on one host.", "https://sqlite.org/wal.html"]], ["SQLite WAL NFS"]);
  if (prompt.includes("try to refute")) return say(JSON.stringify({ verdicts: [verdict] }));
  if (prompt.includes("Review this")) return say(JSON.stringify({ findings: [finding], validation: [] }));
  if (results.length > 0) return undefined;
  if (prompt.includes("NFS")) return call("gemini_search", { query: "SQLite WAL over NFS" });
  if (!prompt.includes("cart.js")) return undefined;
  return key === "first-key" ? dailyQuota() : say("It adds up the prices in a cart.");
};

const entries = [
  { name: "personal", env: { GEMINI_API_KEY: "first-key" } },
  { name: "work", env: { GEMINI_API_KEY: "second-key" } },
];

export const OPTIONS = {
  script,
  settings: { providers: { accounts: { entries }, "gemini-acp": { permissionPolicy: { filesystemRead: true } } } },
  piSettings: { quietStartup: true },
};

/** Leaves an uncommitted change with a bug in it. */
export function plantBug(box: Sandbox): void {
  const { commit, save } = repositoryIn(box);
  commit({ "cart.js": total(0) });
  save({ "cart.js": total(1) });
}
