// Lets the soak read Pi's memory with nothing in it that V8 could give back.
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

export default function heap(pi) {
  setFlagsFromString("--expose-gc");
  pi.registerCommand("heap", {
    async handler(_args, ctx) {
      // An ordinary collection keeps its empty pages, which double the resident size of bare Pi too.
      runInNewContext("gc")({ type: "major", execution: "sync", flavor: "last-resort" });
      await sleep(1000);
      ctx.ui.notify(JSON.stringify(process.memoryUsage()));
    },
  });
}
