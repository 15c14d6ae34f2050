import { once } from "node:events";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { execa } from "execa";
import { expect, onTestFinished, test, vi } from "vitest";
import { Converters } from "../../src/runtime/processes/converters.ts";
import { sandbox } from "../support/fixtures.ts";
import { inflatingPdf, pdfOf } from "../support/pdf.ts";
import { PACKAGE } from "../support/sandbox.ts";

async function pool() {
  const box = await sandbox();
  const converters = new Converters(box.env);
  onTestFinished(() => converters.close());
  const quotes = (limits?) => converters.open("quotes", limits);
  const check = (limits?) => quotes(limits).run("checkQuotes", "Tides turn twice.", ["tides turn"]);
  return { box, converters, quotes, check, pids: () => box.processes(/converter/).map(({ pid }) => pid) };
}

test("thirty calls share two processes, which start on first use and end when idle", async () => {
  const { check, pids } = await pool();
  expect(pids()).toEqual([]);
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  expect(await Promise.all(Array.from({ length: 30 }, () => check()))).toEqual(Array(30).fill(["found"]));
  const started = pids();
  await check();
  expect([started.length, pids()]).toEqual([2, started]);
  vi.runOnlyPendingTimers();
  vi.useRealTimers();
  await expect.poll(pids, { timeout: 30_000 }).toEqual([]);
});

test("a crash, a throw, a deadline and a cancellation each fail one call, and the next call works", async () => {
  const { quotes, check, pids } = await pool();
  await check();
  const [pid] = pids();
  const crashing = check();
  process.kill(pid, "SIGTERM");
  await expect(crashing).rejects.toThrow("The converter crashed (signal SIGTERM).");
  await expect(check({ deadlineMs: 1 })).rejects.toThrow("It took more than 0.001 s");
  const cancel = new AbortController();
  const cancelled = check({ signal: cancel.signal });
  cancel.abort(new Error("Cancelled."));
  await expect(cancelled).rejects.toThrow("Cancelled.");
  await expect(quotes().run("missing")).rejects.toThrow("has no missing in quotes");
  expect(await check()).toEqual(["found"]);
});

test("a process that has run anydoc's WebAssembly gets no further call", async () => {
  const { converters, check, pids } = await pool();
  const office = converters.open("office");
  const convert = (name) => office.run("textOfOfficeFile", join(import.meta.dirname, "media/samples", name));
  await convert("lease.docx");
  const [used] = pids();
  expect((await convert("lease.doc")).text).toContain("Lease");
  expect(await check()).toEqual(["found"]);
  await expect.poll(pids, { timeout: 30_000 }).toEqual([expect.toSatisfy((pid) => pid !== used)]);
});

test("a file that needs too much memory outside the JavaScript heap fails alone", async () => {
  const { converters } = await pool();
  // On a busy machine the usual deadline could come first.
  const pages = converters.open("pages", { deadlineMs: 600_000 });
  const convert = (body) => pages.run("contentsOf", { url: "https://site.example/", chunks: [body] });
  const [inflating, ordinary] = await Promise.allSettled([convert(inflatingPdf()), convert(pdfOf("Tides turn."))]);
  expect(inflating.reason.message).toContain("more than 512 MB of memory");
  expect(ordinary.value).toEqual({ outcome: "read", markdown: "Tides turn." });
});

test("a busy process ends when its host is killed", async () => {
  const { box, pids } = await pool();
  const script = `
    import { Converters } from "${pathToFileURL(join(PACKAGE, "src/runtime/processes/converters.ts"))}";
    import { DatabaseSync } from "node:sqlite";
    new DatabaseSync("rows.db").exec("CREATE TABLE results AS SELECT 1 AS id, 'a' AS response_id");
    const rows = new Converters(process.env).open("delete-rows");
    const run = (condition) => rows.run("deleteRowsAt", process.cwd() + "/rows.db", { condition, values: [], limit: 1 });
    await run("false");
    run("(WITH RECURSIVE endless AS (SELECT 1 UNION ALL SELECT 1 FROM endless) SELECT count(*) FROM endless)");
    setImmediate(() => console.log("busy"));`;
  const options = { cwd: box.project, env: box.env, extendEnv: false, input: script, reject: false };
  const host = execa(process.execPath, ["--input-type=module"], options);
  await once(host.stdout, "data");
  expect(pids()).toHaveLength(1);
  host.kill("SIGKILL");
  await expect.poll(pids, { timeout: 30_000 }).toEqual([]);
});
