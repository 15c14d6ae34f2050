// The program that each process of runtime/processes/converters.ts runs. Its one argument is its host's process id.

import { Worker } from "node:worker_threads";
import { messageOf } from "../../core/failure.ts";
import { MEBIBYTE } from "../../core/numbers.ts";
import { packagePath } from "../../runtime/package-files.ts";
import {
  type ConverterReply,
  type ConverterRequest,
  MAX_MEMORY_MB,
  SPENT,
} from "../../runtime/processes/converter-process.ts";

/** A process that has grown past this is replaced, so that one file's memory is not held against the next. */
const MAX_REUSED_BYTES = (MAX_MEMORY_MB / 2) * MEBIBYTE;

/** The modules whose functions may be called here, by the name that `Converters.open` is given. */
const MODULES: Record<string, () => Promise<object>> = {
  "delete-rows": () => import("../../archive/delete-rows.ts"),
  office: () => import("../../documents/office/convert.ts"),
  pages: () => import("../../web/contents.ts"),
  quotes: () => import("../../citations/quotes.ts"),
  vacuum: () => import("../../runtime/store/vacuum.ts"),
};

async function answer({ module, call }: ConverterRequest): Promise<unknown> {
  const functions = (await MODULES[module]?.()) as Record<string, (...args: unknown[]) => unknown> | undefined;
  if (!call) return undefined;
  const run = functions?.[call.name];
  if (!run) throw new Error(`The converter has no ${call.name} in ${module}.`);
  return run(...call.args);
}

const workerData = { hostPid: Number(process.argv[2]), maxBytes: MAX_MEMORY_MB * MEBIBYTE };
new Worker(packagePath("src/hosts/converter/watchdog.mjs"), { workerData }).unref();

let isSpent = false;
process.once(SPENT, () => {
  isSpent = true;
});
process.on("message", async (request: ConverterRequest) => {
  const reply = await answer(request).then(
    (value): ConverterReply => ({ value, isSpent: isSpent || process.memoryUsage.rss() > MAX_REUSED_BYTES }),
    (error): ConverterReply => ({ error: messageOf(error) }),
  );
  if (request.call) process.send?.(reply);
});
process.on("disconnect", () => process.exit());
