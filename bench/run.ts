// Prints what this package costs over bare Pi. docs/performance.md has the method. Name groups to run only those.
// Exits with 1 if a limit is missed, and with 2 if a group is unknown.
import { availableParallelism, cpus } from "node:os";
import { execaNode, sendMessage } from "execa";
import { antigravity } from "./antigravity.ts";
import { coldStart, conversation, longHistory, printMode, recovery } from "./chat.ts";
import { hosts } from "./hosts.ts";
import { isMissed } from "./measure.ts";
import { office } from "./office.ts";
import { packing } from "./packing.ts";
import { addresses, pages, reads, supports } from "./pages.ts";
import { review } from "./review.ts";
import { store } from "./store.ts";
import { table } from "./table.ts";
import { limits, recall, search } from "./tasks.ts";
import { upload } from "./upload.ts";

const GROUPS = {
  conversation,
  coldStart,
  printMode,
  recovery,
  longHistory,
  search,
  recall,
  store,
  addresses,
  reads,
  pages,
  supports,
  packing,
  review,
  office,
  upload,
  limits,
  antigravity,
  hosts,
};
const wanted = process.argv.slice(2);
const unknown = wanted.filter((group) => !Object.hasOwn(GROUPS, group));
if (unknown.length > 0) {
  console.error(`There is no group ${unknown.join(" or ")}. The groups are ${Object.keys(GROUPS).join(", ")}.`);
  process.exit(2);
}

async function runGroup(group: string): Promise<string[]> {
  const rows = await GROUPS[group]();
  console.log(`\n${table(group, rows)}`);
  return rows.filter(isMissed).map(({ name, mode }) => (mode ? `${name}, in ${mode} mode` : name));
}

/** The memory that one group leaves behind would slow the next one's starts of git, and show as a stall. */
async function runInOwnProcess(group: string): Promise<string[]> {
  const { ipcOutput } = await execaNode(import.meta.filename, [group], { stdout: "inherit", stderr: "inherit" });
  return ipcOutput as string[];
}

if (process.send) {
  for (const name of await runGroup(wanted[0])) await sendMessage(name);
} else {
  console.log(`${availableParallelism()} cores of ${cpus()[0].model}, Node ${process.versions.node}`);
  const missed: string[] = [];
  for (const group of wanted.length > 0 ? wanted : Object.keys(GROUPS)) missed.push(...(await runInOwnProcess(group)));
  if (missed.length > 0) {
    console.error(`\nMissed its limit:\n${missed.map((name) => `- ${name}`).join("\n")}`);
    process.exitCode = 1;
  }
}
