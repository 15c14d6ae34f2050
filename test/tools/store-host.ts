// A host for store.test.ts. It searches through the toolbox, and prints each result's id as it gets it.
import { writeSync } from "node:fs";
import { createRouter, createRuntime } from "../../src/app.ts";
import { searchTool } from "../../src/features/search/definition.ts";
import { Toolbox } from "../../src/toolbox/toolbox.ts";

const [name, count, ending] = process.argv.slice(2);
const runtime = createRuntime(process.env, console.error);
const router = await createRouter(runtime, () => 20);
const toolbox = new Toolbox({ runtime, router: async () => router, warn: console.error });

for (let index = 0; index < Number(count); index++) {
  const caller = { cwd: process.cwd(), sessionId: name };
  const { details } = await toolbox.run(searchTool, { query: `${name} question ${index}` }, caller);
  writeSync(1, `${details.responseId}\n`);
}
if (ending === "in-mid-write") {
  await runtime.store.whenUnlocked(() =>
    runtime.store.use((db) => {
      // The smallest cache makes SQLite write these uncommitted pages to the file.
      db.exec("PRAGMA cache_size = 1; BEGIN IMMEDIATE; DELETE FROM spend; DELETE FROM results");
      db.prepare("INSERT INTO facts VALUES ('unfinished', ?, 0)").run("0".repeat(500_000));
      writeSync(1, "writing\n");
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
    }),
  );
}
await router.close();
runtime.store.close();
