// The store under load, in this process, whose event loop stands for Pi's.
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { totalSpend } from "../src/accounts/ledger.ts";
import { createRouter, createRuntime } from "../src/app.ts";
import { resultPath, resultsFolder } from "../src/archive/results.ts";
import { DAY_MS } from "../src/core/time.ts";
import { searchTool } from "../src/features/search/definition.ts";
import { sweep } from "../src/features/upkeep/sweep.ts";
import { Toolbox } from "../src/toolbox/toolbox.ts";
import { fillStore } from "./fill-store.ts";
import { inSandbox, LINEAR, type Row, ratio, stall, timedWithStall } from "./measure.ts";

const SEARCHES = 20;

const whileLocked = (): Promise<Row[]> =>
  inSandbox({ settings: { routes: ["api"], spendLimits: { daily: 100 } } }, async (box) => {
    const runtime = createRuntime(box.env, console.warn, box.home);
    const router = await createRouter(runtime, () => 20);
    const toolbox = new Toolbox({ runtime, router: async () => router, warn: console.warn });
    const search = async (query: string) => {
      const { isError, content } = await toolbox.run(searchTool, { query }, { cwd: box.project, sessionId: "bench" });
      if (isError) throw new Error(content[0].text);
    };
    await search("warm up");
    const other = new DatabaseSync(runtime.store.path);
    other.exec("BEGIN IMMEDIATE");
    const { stallMs } = await timedWithStall(async () => {
      const swept = sweep(runtime);
      for (let index = 0; index < SEARCHES; index++) await search(`query ${index}`);
      await sleep(2000);
      other.close();
      await swept;
    });
    const unrecorded = SEARCHES + 1 - totalSpend(runtime.store, {})[0].searches;
    await router.close();
    runtime.close();
    return [
      stall("Longest stall, searching and sweeping while state.db is locked", stallMs),
      {
        name: "Its searches missing from the spend, or counted twice",
        value: Math.abs(unrecorded),
        unit: "",
        atMost: 0,
      },
    ];
  });

const sweepOf = (count: number) =>
  inSandbox({}, async (box) => {
    const runtime = createRuntime({}, console.warn, box.home);
    mkdirSync(resultsFolder(runtime), { recursive: true });
    for (const row of fillStore(runtime, count))
      writeFileSync(resultPath(runtime, row.responseId), JSON.stringify(row));
    // Old results are on the disk, where deleting them costs more than it does in the page cache.
    await execa("sync", ["--file-system", runtime.root]);
    const measured = await timedWithStall(() => sweep(runtime, Date.now() + 365 * DAY_MS));
    if (readdirSync(resultsFolder(runtime)).length > 0) throw new Error("The sweep left results.");
    runtime.close();
    return measured;
  });

export async function store(): Promise<Row[]> {
  const locked = await whileLocked();
  const [small, large] = [await sweepOf(10_000), await sweepOf(100_000)];
  return [
    ...locked,
    stall("Longest stall, sweeping 10,000 expired results", small.stallMs),
    stall("Longest stall, sweeping 100,000", large.stallMs),
    ratio("Sweeping 100,000 results over 10,000", large.ms, small.ms, "ms", LINEAR),
  ];
}
