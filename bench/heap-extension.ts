// Lets the soak read Pi's memory after a full collection.
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

export default function heap(pi) {
  setFlagsFromString("--expose-gc");
  pi.registerCommand("heap", {
    handler(_args, ctx) {
      runInNewContext("gc")();
      ctx.ui.notify(JSON.stringify(process.memoryUsage()));
    },
  });
}
