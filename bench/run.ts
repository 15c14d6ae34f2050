// Prints what this package costs over bare Pi. docs/performance.md has the method. Name groups to run only those.
// Exits with 1 if a limit is missed or a group fails, and with 2 if a group is unknown.
import { availableParallelism, cpus } from "node:os";
import { execaNode, sendMessage } from "execa";
import { setup as buildIfStale } from "../test/support/build.ts";
import { isMissed, type Row } from "./measure.ts";
import { table } from "./table.ts";

/** The file that exports each group. Only the group's own process loads it, so a broken file spoils no other. */
const GROUPS = {
  conversation: () => import("./chat.ts"),
  search: () => import("./tasks.ts"),
  reads: () => import("./pages.ts"),
  addresses: () => import("./pages.ts"),
  office: () => import("./office.ts"),
  packing: () => import("./packing.ts"),
  review: () => import("./review.ts"),
  printMode: () => import("./chat.ts"),
  hosts: () => import("./hosts.ts"),
  coldStart: () => import("./chat.ts"),
  recovery: () => import("./chat.ts"),
  longHistory: () => import("./chat.ts"),
  antigravity: () => import("./antigravity.ts"),
  supports: () => import("./pages.ts"),
  limits: () => import("./tasks.ts"),
  upload: () => import("./upload.ts"),
  recall: () => import("./tasks.ts"),
  store: () => import("./store.ts"),
  pages: () => import("./pages.ts"),
};
/** This only catches hangs. */
const GROUP_LIMIT_MS = 600_000;

const wanted = process.argv.slice(2);
const unknown = wanted.filter((group) => !Object.hasOwn(GROUPS, group));
if (unknown.length > 0) {
  console.error(`There is no group ${unknown.join(" or ")}. The groups are ${Object.keys(GROUPS).join(", ")}.`);
  process.exit(2);
}

/**
 * Prints a group's table, and resolves to what went wrong in it. It runs in a process of its own, since the memory that one
 * group leaves behind would slow the next one's starts of git, and show as a stall.
 */
async function runGroup(group: string): Promise<string[]> {
  const { ipcOutput, timedOut, durationMs } = await execaNode(import.meta.filename, [group], {
    stdout: "inherit",
    stderr: "inherit",
    reject: false,
    timeout: GROUP_LIMIT_MS,
  });
  const [rows] = ipcOutput as Row[][];
  const failure = `${group} ${timedOut ? "did not finish" : "failed"}`;
  console.log(`\n${rows ? table(group, rows) : failure}\n(${Math.round(durationMs / 1000)} s)`);
  if (!rows) return [failure];
  return rows.filter(isMissed).map(({ name, mode }) => `${group}: ${name}${mode ? `, in ${mode} mode` : ""}`);
}

if (process.send) {
  const [group] = wanted;
  await sendMessage(await (await GROUPS[group]())[group]());
  process.exit();
}

await buildIfStale();
console.log(`${availableParallelism()} cores of ${cpus()[0].model}, Node ${process.versions.node}`);
const problems: string[] = [];
for (const group of wanted.length > 0 ? wanted : Object.keys(GROUPS)) problems.push(...(await runGroup(group)));
if (problems.length > 0) {
  console.error(`\nFailed, or missed its limit:\n${problems.map((problem) => `- ${problem}`).join("\n")}`);
  process.exitCode = 1;
}
