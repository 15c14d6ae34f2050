// Prints what this package costs over bare Pi. docs/performance.md has the method. Name groups to run only those.
import { availableParallelism, cpus } from "node:os";
import { antigravity } from "./antigravity.ts";
import { conversation, longHistory, printMode, recovery } from "./chat.ts";
import { limits, recall, search } from "./tasks.ts";

const GROUPS = { conversation, printMode, recovery, longHistory, search, recall, limits, antigravity };
const wanted = process.argv.slice(2);

console.log(`${availableParallelism()} cores of ${cpus()[0].model}, Node ${process.versions.node}\n`);
console.log("| | Measured | Target | From |\n|---|---|---|---|");
for (const [group, measure] of Object.entries(GROUPS)) {
  if (wanted.length > 0 && !wanted.includes(group)) continue;
  for (const { name, value, unit, atMost, detail = "" } of await measure()) {
    const target = atMost === undefined ? "" : `${atMost}${unit}${value > atMost ? ", missed" : ""}`;
    console.log(
      `| ${name} | ${unit === "x" ? value.toFixed(2) : Number(value.toPrecision(3))}${unit} | ${target} | ${detail} |`,
    );
  }
}
