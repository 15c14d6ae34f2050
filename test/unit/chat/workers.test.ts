import { expect, test } from "vitest";
import { Pool, Worker } from "../../../src/backends/workers.ts";
import { BANNED, FailureError } from "../../../src/core/failure.ts";

/** A pool whose workers each serve `maxPromptSessions` requests. The test decides how each request ends. */
function poolOf(maxPromptSessions: number) {
  const runtime: any = { settings: { current: { maxPromptSessions, idleTtlMs: 1000 } } };
  const pool = new Pool();
  const workers: IdleWorker[] = [];
  const requests: PromiseWithResolvers<void>[] = [];

  class IdleWorker extends Worker {
    readonly closed = new Promise((resolve) => this.lifetime.signal.addEventListener("abort", resolve));

    protected perform(): Promise<void> {
      requests.push(Promise.withResolvers());
      return requests.at(-1).promise;
    }
  }

  function run(fingerprint = "first key") {
    const job: any = {
      runtime,
      account: { name: "a" },
      toolRequest: { content: [] },
      signal: new AbortController().signal,
    };
    const start = (): Worker => {
      workers.push(new IdleWorker(runtime));
      return workers.at(-1);
    };
    const ended = pool.run(job, { fingerprint, start }).catch(() => {});
    const request = requests.at(-1);
    return (error?: Error) => {
      if (error) request.reject(error);
      else request.resolve();
      return ended;
    };
  }
  return { pool, run, inService: () => workers.map(({ isRetired }) => !isRetired) };
}

test("a worker that has served its share is replaced ahead of the next request", async () => {
  const { run, inService } = poolOf(1);
  await run()();
  expect(inService()).toEqual([false, true]);
});

test.for([1, 10])("no worker is kept or started on a banned account, at %i requests each", async (limit) => {
  const { run, inService } = poolOf(limit);
  await run()(new FailureError(BANNED));
  expect(inService()).toEqual([false]);
});

test("a request that ends after shutdown starts no worker", async () => {
  const { pool, run, inService } = poolOf(1);
  const finish = run();
  await pool.close();
  await finish();
  expect(inService()).toEqual([false]);
});

test("a request that outlasts a change of key starts no worker on the old one", async () => {
  const { run, inService } = poolOf(1);
  const finish = run("first key");
  await run("second key")();
  await finish();
  expect(inService()).toEqual([false, false, true]);
});
